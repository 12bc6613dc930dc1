# RayCluster and RayJob. The format is that of pods.yaml.
base:
  kind: RayCluster
  metadata: {name: serve}
  spec:
    headGroupSpec: {template: &pod {spec: {containers: [{name: ray, image: ray}]}}}
    workerGroupSpecs: [&gpus {groupName: gpus, replicas: 2, template: *pod}]
template: /spec/headGroupSpec/template
fields: {E: "$H.template.spec.containers[0].env", H: spec.headGroupSpec, W: spec.workerGroupSpecs}
cases:
  a long name: {new: {metadata: {name: a23456789-123456789-123456789-123456789-123456789-1234}}, finds: [ray/invalid-name metadata.name]}
  groups:
    new: {spec: {workerGroupSpecs: [*gpus, {groupName: gpus, minReplicas: 3, maxReplicas: 2, labels: {a: b c}, rayStartParams: {labels: ""}}]}}
    finds:
    - ray/duplicate-group $W[1]
    - ray/missing-container $W[1].template.spec.containers
    - ray/invalid-bounds $W[1].minReplicas
    - ray/invalid-start-params $W[1].labels[a]
    - ray/invalid-start-params $W[1].rayStartParams[labels]
  the operator adds volumes: {container: {volumeMounts: [{name: ray-logs, mountPath: /tmp/ray}]}, finds: []}
  the first autoscaler: {new: {spec: {workerGroupSpecs: &idle [{<<: *gpus, idleTimeoutSeconds: 0}]}}, finds: ["ray/needs-autoscaler-v2 $W[0].idleTimeoutSeconds"]}
  the second by a variable:
    new: {spec: {enableInTreeAutoscaling: true, workerGroupSpecs: *idle}}
    container: &v2 {env: [{name: RAY_enable_autoscaler_v2, value: "1"}]}
    finds: []
  that variable with no autoscaler: {container: *v2, finds: ["ray/invalid-autoscaling $E[0]"]}
  redis by a variable: {container: &redis {env: [{name: RAY_REDIS_ADDRESS}]}, finds: ["ray/invalid-fault-tolerance $E[0]"]}
  redis by the annotation: {new: {metadata: {annotations: {ray.io/ft-enabled: "True"}}}, container: *redis, finds: []}
  a token on a new Ray: {new: {spec: {authOptions: {mode: token}, rayVersion: " v2.100-gpu"}}, finds: []}
  a token on a nightly: {new: {spec: {authOptions: {mode: token}, rayVersion: nightly}}, finds: [ray/invalid-auth spec.rayVersion]}
  a service's cluster:
    new: {metadata: {labels: {ray.io/originated-from-crd: RayService}}, spec: {upgradeStrategy: {type: None}}}
    finds: [ray/owned-upgrade-strategy spec.upgradeStrategy]
  Kueue's rules outside a queue: {new: {spec: &unfit {enableInTreeAutoscaling: true, workerGroupSpecs: [{<<: *gpus, groupName: head}]}}, finds: []}
  and in one:
    new: {metadata: {labels: {k/queue-name: a}}, spec: *unfit}
    causes: [Invalid spec.enableInTreeAutoscaling, "Forbidden $W[0].groupName"]
  an elastic cluster without gates:
    new: &elastic {metadata: {labels: {k/queue-name: a}, annotations: {k/elastic-job: "true"}}, spec: {workerGroupSpecs: null}}
    causes: [Invalid $H.template.spec.schedulingGates]
  it is given them: {new: *elastic, sets: {spec: {suspend: true, headGroupSpec: {template: {spec: {schedulingGates: [{name: k/elastic-job}]}}}}}}
  Kueue lets any update of an unqueued cluster pass: {old: {}, new: {metadata: {labels: {k/priority-class: a}}}, finds: []}
---
base:
  kind: RayJob
  metadata: {name: tune}
  spec: {rayClusterSpec: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: ray}]}}}}}
fields: {D: spec.deletionStrategy.deletionRules}
cases:
  no cluster: {new: {spec: {rayClusterSpec: null}}, finds: [ray/missing-cluster spec.rayClusterSpec]}
  a queue needs a shutdown: {new: {metadata: &queued {labels: {k/queue-name: a}}}, causes: [Invalid spec.shutdownAfterJobFinishes]}
  a selected cluster:
    new: {spec: {rayClusterSpec: null, clusterSelector: &selector {ray.io/cluster: a}, backoffLimit: 1}}
    finds: [ray/invalid-submission spec.backoffLimit]
  Kueue would never resume such a job: {new: {metadata: *queued, spec: {rayClusterSpec: null, clusterSelector: *selector}}, sets: {}}
  limits and the environment:
    new: {spec: {activeDeadlineSeconds: 0, runtimeEnvYAML: "- pip"}}
    finds: [ray/invalid-limit spec.activeDeadlineSeconds, ray/invalid-runtime-env spec.runtimeEnvYAML]
  an environment with a directive: {new: {spec: {runtimeEnvYAML: "%YAML 1.1\n---\npip: [a]"}}, finds: []}
  the submitter is a Job:
    new: {spec: {submitterPodTemplate: {spec: {restartPolicy: Always, containers: [{name: a, image: a}]}}}}
    finds: [pod/wrong-restart-policy spec.submitterPodTemplate.spec.restartPolicy]
  deletion rules:
    new:
      spec:
        deletionStrategy:
          deletionRules:
          - {policy: DeleteSelf, condition: {jobStatus: FAILED}}
          - &workers {policy: DeleteWorkers, condition: {jobStatus: FAILED, ttlSeconds: 5}}
          - *workers
          - {policy: DeleteSelf, condition: {jobDeploymentStatus: Failed}}
    finds: ["ray/invalid-deletion $D[0].condition.ttlSeconds", "ray/invalid-deletion $D[2]"]
