{{- define "hyperfed.webhookRules" -}}
{{- if (include "hyperfed.jobKinds" . | fromYaml).managed }}
- {apiGroups: [kueue.x-k8s.io], resources: [localqueues, clusterqueues, admissionchecks], verbs: [list, watch]}
{{- /* A selector on names alone is decided without reading Namespaces. */}}
{{- if regexReplaceAll `(^|,)\s*!?\s*kubernetes\.io/metadata\.name(\s*(!?=[^,]*|\s(not)?in\s*\([^)]*\)))?` .Values.webhook.managedJobsNamespaceSelector "" | trim }}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
{{- end }}
{{- /* The owners of jobs. The walk passes through these whether or not Kueue manages them. */}}
- {apiGroups: [""], resources: [pods], verbs: [get]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
- {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get]}
- {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [get]}
- {apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications], verbs: [get]}
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get]}
{{- range include "hyperfed.jobTypes" . | fromYamlArray }}
{{- $parts := splitn "." 2 . }}
- {apiGroups: [{{ $parts._1 }}], resources: [{{ $parts._0 }}], verbs: [get]}
{{- end }}
{{- range .Values.webhook.externalFrameworks }}
{{- $parts := splitn "." 3 . }}
{{- $plural := regexReplaceAll "(s|x|ch|sh)$" (regexReplaceAll "([^aeiou])y$" (lower $parts._0) "${1}ie") "${1}e" }}
- {apiGroups: [{{ quote $parts._2 }}], resources: [{{ $plural }}s], verbs: [get]}
{{- end }}
{{- end }}
{{- if .Values.webhook.kinds.federatedobject }}
- {apiGroups: [core.kubefed.io], resources: [federatedclusters, federatedtypeconfigs, kubefedclusters], verbs: [list, watch]}
- {apiGroups: [types.kubefed.io], resources: [federatednamespaces], verbs: [list, watch]}
{{- end }}
{{- with .Values.webhook.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- include "hyperfed.account" (dict "root" . "component" "webhook" "name" (include "hyperfed.fullname" .) "clusterRules" (include "hyperfed.webhookRules" . | fromYamlArray)) }}
{{- end }}
