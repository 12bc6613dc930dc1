base:
  kind: FederatedTypeConfig
  metadata: {name: pods}
  spec:
    propagation: Disabled
    targetType: {version: v1, kind: Pod, pluralName: pods, scope: Namespaced}
    federatedType: {group: example.com, version: v1, kind: FederatedPod, pluralName: federatedpods, scope: Namespaced}
fields: {S: spec.statusType}
cases:
  the name follows the target: {new: {spec: {targetType: {group: apps}}}, causes: [Invalid metadata.name]}
  an empty status type:
    new: {spec: {statusType: {}, statusCollection: "", propagation: "on"}}
    causes: [Required $S.group, Required $S.version, Required $S.kind, Required $S.pluralName, Required $S.scope, Required spec.statusCollection, NotSupported spec.propagation]
  a malformed status type:
    new: {spec: {statusType: {group: local, version: 1v, kind: A_b, pluralName: As, scope: Global}}}
    causes: [Invalid $S.group, Invalid $S.version, Invalid $S.kind, Invalid $S.pluralName, NotSupported $S.scope]
  status is ignored, whatever it is: {new: {status: 1}}
  a status write is judged on status alone:
    old: {spec: 1}
    status: true
    new: {status: {observedGeneration: -1, statusController: Paused}}
    causes: [Invalid status.observedGeneration, Required status.propagationController, NotSupported status.statusController]
---
base: {kind: KubeFedCluster, metadata: {name: a}, spec: {apiEndpoint: "[2001:db8::7]:6443", secretRef: {name: a}}}
fields: {URL: spec.apiEndpoint, TLS: spec.disabledTLSValidations, C: "status.conditions[0]"}
cases:
  nothing: {new: {spec: null}, causes: [Required $URL, Required spec.secretRef.name]}
  a bare host with a path: {new: {spec: {apiEndpoint: example.com/k8s}}, causes: [Invalid $URL]}
  another scheme and no such port: {new: {spec: {apiEndpoint: "ssh://example.com:65536"}}, causes: [NotSupported $URL, Invalid $URL]}
  a padded port: {new: {spec: {apiEndpoint: "HTTP://me@example.com:000000443/a?b"}}}
  a proxy with no scheme: {new: {spec: {proxyURL: "10.1.2.3:1080"}}, causes: [Invalid spec.proxyURL]}
  all validations and one more: {new: {spec: {disabledTLSValidations: ["*", Chain]}}, causes: [Invalid $TLS, "NotSupported $TLS[1]"]}
  base64 over two lines: {new: {spec: {caBundle: "YWJj\r\nZB=="}}}
  base64 without padding: {new: {spec: {caBundle: YQ}}, causes: [Invalid spec.caBundle]}
  a deleted cluster loses its finalizer:
    old: &deleted {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [a]}, spec: {apiEndpoint: ""}}
    new: {metadata: {finalizers: null}}
  any other update of it is judged: {old: *deleted, new: {}, causes: [Required $URL]}
  the end of time: {old: {}, status: true, new: {status: {conditions: [{type: Ready, status: "True", lastProbeTime: "9999-12-31T23:59:59Z"}]}}}
  taints are unknown here: {new: {spec: {taints: 1}}}
  an empty condition: {old: {}, status: true, new: {status: {conditions: [{}]}}, causes: [Required $C.type, Required $C.status, Required $C.lastProbeTime]}
  the zero time:
    old: {}
    status: true
    new: {status: {conditions: [{type: Offline, status: Maybe, lastProbeTime: "0001-01-01T00:00:00Z"}]}}
    causes: [NotSupported $C.status, Required $C.lastProbeTime]
---
base: {kind: FederatedCluster, metadata: {name: a}, spec: {apiEndpoint: example.com, secretRef: {name: a}}}
cases:
  one key with two effects: {new: {spec: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}}}
  faulty taints:
    new: {spec: {taints: [{}, {value: "-"}]}}
    causes: ["Invalid spec.taints[0].key", "Required spec.taints[0].effect", "Invalid spec.taints[1].key", "Invalid spec.taints[1].value", "Required spec.taints[1].effect", "Duplicate spec.taints[1]"]
---
base:
  kind: KubeFedConfig
  metadata: {name: kubefed}
  spec: &defaults
    scope: Cluster
    controllerDuration: {availableDelay: 20s, unavailableDelay: 1m0s, cacheSyncTimeout: 5m0s}
    leaderElect: {leaseDuration: 15s, renewDeadline: 10s, retryPeriod: 5s, resourceLock: configmaps}
    clusterHealthCheck: {period: 10s, timeout: 3s, failureThreshold: 3, successThreshold: 1}
    syncController: {maxConcurrentReconciles: 1, adoptResources: Enabled}
    statusController: {maxConcurrentReconciles: 1}
    featureGates:
      - &push {name: PushReconciler, configuration: Enabled}
      - &raw {name: RawResourceStatusCollection, configuration: Disabled}
      - &scheduler {name: SchedulerPreferences, configuration: Enabled}
fields: {E: spec.leaderElect, H: spec.clusterHealthCheck}
cases:
  absent sections: {new: {spec: {leaderElect: null, featureGates: null}}, causes: [Required $E, Required spec.featureGates]}
  faulty settings:
    new: {spec: {clusterHealthCheck: {period: 10, timeout: 0s, failureThreshold: 0, successThreshold: null}, leaderElect: {resourceLock: ""}}}
    causes: [Invalid $H.period, Invalid $H.timeout, Invalid $H.failureThreshold, Required $H.successThreshold, Required $E.resourceLock]
  timings at their bounds: {new: {spec: {leaderElect: {leaseDuration: 6s, renewDeadline: 6000ms}}}, causes: [Invalid $E.leaseDuration, Invalid $E.renewDeadline]}
  timings a nanosecond inside: {new: {spec: {leaderElect: {leaseDuration: 6s2ns, renewDeadline: 6s1ns, resourceLock: leases}}}}
  faulty gates:
    new: {spec: {featureGates: [{name: Teleport}, {name: Teleport}]}}
    causes: ["NotSupported spec.featureGates[0].name", "Required spec.featureGates[0].configuration", "Duplicate spec.featureGates[1].name"]
  an unknown scope: {new: {spec: {scope: World}}, causes: [NotSupported spec.scope]}
  the scope is fixed: {old: {}, new: {spec: {scope: Namespaced}}, causes: [Invalid spec.scope]}
  all but the scope is defaulted: {new: {spec: null}, sets: {spec: {<<: *defaults, scope: null}}}
  zero and empty stay: {new: {spec: {clusterHealthCheck: {period: "", failureThreshold: 0}}}, sets: {}}
  gates are completed and sorted, and nothing is lost:
    new: {spec: {featureGates: [*scheduler, &own {name: Quiet, note: [mine], unset: null}]}}
    sets: {spec: {featureGates: [*push, *own, *raw, *scheduler]}}
---
base: {kind: Cluster, metadata: {name: 1st}, spec: {syncMode: Pull}}
fields: {M: spec.resourceModels}
cases:
  a long name: {new: {metadata: {name: a23456789-123456789-123456789-123456789-123456789}}, causes: [Invalid metadata.name]}
  nothing: {new: {metadata: null, spec: null}, causes: [Required metadata.name, Required spec.syncMode]}
  a bare host: {new: {spec: {apiEndpoint: example.com}}, causes: [Invalid spec.apiEndpoint]}
  any scheme and port: {new: {spec: {apiEndpoint: "quic://example.com:99999/a?#"}}}
  faulty fields:
    new: {spec: {impersonatorSecretRef: {name: a}, proxyURL: a, provider: a b, region: "-", zones: ["", "."], taints: [{key: a}]}}
    causes: [Required spec.impersonatorSecretRef.namespace, Invalid spec.proxyURL, Invalid spec.provider, Invalid spec.region, "Invalid spec.zones[1]", "Required spec.taints[0].effect"]
  zone beside zones: {new: {spec: {zone: a, zones: ["."]}}, causes: [Invalid spec.zone]}
  grades meet by value, in any order:
    new: {spec: {resourceModels: [{grade: 9, ranges: [{name: memory, min: 1536Mi}]}, &low {grade: 2, ranges: [{name: memory, min: 9Ti, max: 1.5Gi}]}]}}
  a gap: {new: {spec: {resourceModels: [{grade: 9, ranges: [{name: memory, min: 1610612737}]}, *low]}}, causes: ["Invalid $M[0].ranges[0].min"]}
  another resource: {new: {spec: {resourceModels: [*low, {grade: 9, ranges: [{name: cpu}]}]}}, causes: ["Invalid $M[1].ranges[0].name"]}
  one grade twice: {new: {spec: {resourceModels: [*low, *low]}}, causes: ["Invalid $M[1].grade"]}
  fewer ranges: {new: {spec: {resourceModels: [*low, {grade: 3}]}}, causes: ["Invalid $M[1].ranges"]}
  an empty range: {new: {spec: {resourceModels: [{ranges: [{name: memory}]}, *low]}}, causes: ["Invalid $M[0].ranges[0].max"]}
  no quantities: {new: {spec: {resourceModels: [{ranges: [{min: true, max: 1GB}]}]}}, causes: ["Invalid $M[0].ranges[0].min", "Invalid $M[0].ranges[0].max"]}
---
base: {kind: ReplicaSchedulingPreference, metadata: {name: a}, spec: {targetKind: FederatedDeployment, totalReplicas: 0}}
fields: {A: "spec.clusters[a]", REST: "spec.clusters[*]"}
cases:
  nothing: {new: {spec: null}, causes: [Required spec.targetKind, Required spec.totalReplicas]}
  a plain kind: {new: {spec: {targetKind: Deployment}}, causes: [NotSupported spec.targetKind]}
  equal bounds: {new: {spec: {targetKind: FederatedReplicaSet, clusters: {a: {minReplicas: 2, maxReplicas: 2}, b: {}}}}}
  crossed bounds: {new: {spec: {clusters: {a: {minReplicas: 1, maxReplicas: 0}}}}, causes: [Invalid $A.minReplicas]}
  negative numbers:
    new: {spec: {totalReplicas: -1, clusters: {a: {minReplicas: -1, weight: -1}, "*": {minReplicas: 1, maxReplicas: -1}}}}
    causes: [Invalid spec.totalReplicas, Invalid $A.minReplicas, Invalid $A.weight, Invalid $REST.maxReplicas]
  a fraction: {new: {spec: {clusters: {a: {weight: 0.5}}}}, causes: [TypeInvalid $A.weight]}
