{{/* At most 40 characters, which leaves room for the suffixes of Jobs. A longer name keeps a hash of the rest. */}}
{{- define "hyperfed.fullname" -}}
{{- $name := .Values.fullnameOverride | default (contains "hyperfed" .Release.Name | ternary .Release.Name (printf "%s-hyperfed" .Release.Name)) | replace "." "-" -}}
{{- /* A Service's name starts with a letter. */ -}}
{{- $name = regexReplaceAll "^([0-9])" $name "r${1}" -}}
{{- if gt (len $name) 40 -}}
{{- printf "%s-%s" (trunc 33 $name | trimAll "-") (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{- define "hyperfed.secretName" -}}
{{- .Values.certificates.secretName | default (printf "%s-tls" (include "hyperfed.fullname" .)) -}}
{{- end }}

{{- define "hyperfed.controllerName" -}}
{{- include "hyperfed.fullname" . }}-controller-manager
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "hyperfed.selector" -}}
app.kubernetes.io/name: hyperfed
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "hyperfed.labels" -}}
{{ include "hyperfed.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* (list $ COMPONENT NAME): the metadata of an object in the release's namespace. */}}
{{- define "hyperfed.metadata" -}}
name: {{ last . | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "hyperfed.labels" (initial .) | nindent 2 }}
{{- end }}

{{/* (list $ COMPONENT SETTINGS): a pod template's metadata. */}}
{{- define "hyperfed.podMetadata" -}}
labels:
  {{- merge (include "hyperfed.labels" (initial .) | fromYaml) (first .).Values.podLabels | toYaml | nindent 2 }}
{{- with (last .).podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* (list $ SETTINGS): what every pod's spec has. */}}
{{- define "hyperfed.podSettings" -}}
{{- $values := (first .).Values -}}
{{- $settings := dict "securityContext" $values.podSecurityContext "imagePullSecrets" $values.imagePullSecrets -}}
{{- range $key, $value := merge $settings (pick (last .) "priorityClassName" "nodeSelector" "tolerations" "affinity") }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
enableServiceLinks: false
{{- end }}

{{/* (list $ COMPONENT SETTINGS): a Deployment's topologySpreadConstraints. */}}
{{- define "hyperfed.spread" -}}
{{- with (last .).topologySpreadConstraints }}
{{ toYaml . }}
{{- else }}
- maxSkew: 1
  topologyKey: kubernetes.io/hostname
  whenUnsatisfiable: ScheduleAnyway
  matchLabelKeys: [pod-template-hash]
  labelSelector:
    matchLabels:
      {{- include "hyperfed.selector" (initial .) | nindent 6 }}
{{- end }}
{{- end }}

{{/* (list $ ROLE SETTINGS): a container, up to its first arguments. */}}
{{- define "hyperfed.container" -}}
{{- $ := first . -}}
{{- $image := $.Values.image -}}
name: {{ index . 1 }}
{{- if $image.digest }}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
image: {{ printf "%s:%s" $image.repository ($image.tag | default $.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  {{- toYaml $.Values.securityContext | nindent 2 }}
resources:
  {{- toYaml (last .).resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
command: [/hyperfed/{{ index . 1 }}]
args:
  - --log-format={{ $.Values.log.format }}
  - --v={{ $.Values.log.verbosity }}
{{- end }}

{{/*
A ServiceAccount and its rights.
(dict "root" $ "component" C "name" N "rules" [...] "clusterRules" [...] "annotations" {...})
*/}}
{{- define "hyperfed.account" -}}
{{- $namespace := .root.Release.Namespace -}}
{{- $metadata := include "hyperfed.metadata" (list .root .component .name) | fromYaml -}}
{{- with .annotations }}{{ $_ := set $metadata "annotations" . }}{{ end -}}
{{- $clusterMetadata := merge (dict "name" (printf "%s:%s" $namespace .name)) (omit $metadata "namespace") }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $metadata | nindent 2 }}
{{- range $kind, $role := dict "Role" (list $metadata .rules) "ClusterRole" (list $clusterMetadata .clusterRules) }}
{{- if last $role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- first $role | toYaml | nindent 2 }}
rules:
  {{- last $role | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- first $role | toYaml | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ (first $role).name | quote }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ $namespace | quote }}, name: {{ $metadata.name | quote }}}
{{- end }}
{{- end }}
{{- end }}
