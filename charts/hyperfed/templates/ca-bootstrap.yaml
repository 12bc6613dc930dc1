{{- /*
Three things run ca-bootstrap:
  before  a hook, so that the Secret exists before the pods need it. Its account is a hook too, and goes with it.
  after   a hook that fills caBundle. No pod's readiness depends on it.
  renew   a CronJob that renews, drops old roots and repairs.

Argo CD would run the second hook only once the whole Application is healthy, which an object that the webhook must
admit never is without caBundle. So Argo CD gets annotations of its own, which run that hook in wave 1 of the sync.
*/}}

{{- define "hyperfed.bootstrapRules" -}}
{{- $secret := include "hyperfed.secretName" . }}
{{- $certificates := .Values.certificates }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ quote $secret }}{{ if eq $certificates.issuer "self-signed" }}, "{{ $secret }}-ca"{{ end }}]
    verbs: [get, update]
clusterRules:
  {{- range $phase, $_ := include "hyperfed.webhooks" . | fromYaml }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [{{ $phase }}webhookconfigurations]
    resourceNames: [{{ include "hyperfed.fullname" $ | quote }}]
    verbs: [get, patch]
  {{- end }}
  {{- if eq $certificates.issuer "csr" }}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [create, get]}
  {{- if $certificates.csr.approve }}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/approval], verbs: [update]}
  - {apiGroups: [certificates.k8s.io], resources: [signers], resourceNames: [{{ quote $certificates.csr.signerName }}], verbs: [approve]}
  {{- end }}
  {{- end }}
{{- end }}

{{- /* (list $ ACCOUNT IS-BEFORE): a Job's spec. */}}
{{- define "hyperfed.bootstrapJob" -}}
{{- $ := first . -}}
{{- $name := include "hyperfed.fullname" $ -}}
{{- $certificates := $.Values.certificates -}}
{{- $settings := $certificates.job -}}
{{- $signerRoot := and (eq $certificates.issuer "csr") $certificates.csr.caConfigMap -}}
backoffLimit: 3
activeDeadlineSeconds: {{ add $settings.timeoutSeconds 300 }}
template:
  metadata:
    {{- include "hyperfed.podMetadata" (list $ "ca-bootstrap" $settings) | nindent 4 }}
  spec:
    {{- include "hyperfed.podSettings" (list $ $settings) | trim | nindent 4 }}
    serviceAccountName: {{ index . 1 | quote }}
    restartPolicy: Never
    containers:
      - {{ include "hyperfed.container" (list $ "ca-bootstrap" $settings) | indent 8 | trim }}
          - --namespace={{ $.Release.Namespace }}
          - --service={{ $name }}
          - --secret={{ include "hyperfed.secretName" $ }}
          {{- range $phase, $_ := include "hyperfed.webhooks" $ | fromYaml }}
          - --webhook-configuration={{ $phase }}/{{ $name }}
          {{- end }}
          - --allow-absent-configurations={{ last . }}
          - --timeout={{ $settings.timeoutSeconds }}s
          - --validity={{ $certificates.validity }}
          - --key-algorithm={{ $certificates.keyAlgorithm }}
          - --issuer={{ $certificates.issuer }}
          {{- if eq $certificates.issuer "csr" }}
          - --signer-name={{ $certificates.csr.signerName }}
          - --approve={{ $certificates.csr.approve }}
          {{- else }}
          - --ca-validity={{ $certificates.caValidity }}
          {{- end }}
          {{- range $settings.extraArgs }}
          - {{ quote . }}
          {{- end }}
          {{- if $signerRoot }}
          - --ca-file=/etc/hyperfed/signer/ca.crt
        volumeMounts:
          - {name: signer, mountPath: /etc/hyperfed/signer, readOnly: true}
    volumes:
      - name: signer
        configMap: {name: {{ quote $signerRoot }}}
          {{- end }}
{{- end }}

{{- if and .Values.webhook.enabled (has .Values.certificates.issuer (list "self-signed" "csr")) }}
{{- $name := include "hyperfed.fullname" . }}
{{- $account := merge (dict "root" . "component" "ca-bootstrap") (include "hyperfed.bootstrapRules" . | fromYaml) }}
{{- $cleanUp := dict "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation,HookSucceeded" }}
{{- $before := merge (dict "helm.sh/hook" "pre-install,pre-upgrade,pre-rollback" "argocd.argoproj.io/hook" "PreSync") $cleanUp }}
{{- $after := merge (dict "helm.sh/hook" "post-install,post-upgrade,post-rollback" "argocd.argoproj.io/hook" "Sync" "argocd.argoproj.io/sync-wave" "1") $cleanUp }}
{{- $certsName := printf "%s-certs" $name }}
{{- $hookAccountName := printf "%s-certs-hook" $name }}
{{- $labels := merge (include "hyperfed.labels" (list . "ca-bootstrap") | fromYaml) (.Values.certificates.job.labels | default dict) }}

{{- include "hyperfed.account" (merge (dict "name" $certsName) $account) }}
{{- include "hyperfed.account" (merge (dict "name" $hookAccountName "annotations" (merge (dict "helm.sh/hook-weight" "-1" "argocd.argoproj.io/sync-wave" "-1") $before)) $account) }}

{{- range $when, $hook := dict "before" (list $before $hookAccountName true) "after" (list $after $certsName false) }}
{{- $spec := include "hyperfed.bootstrapJob" (prepend (rest $hook) $) }}
{{- /* Without Helm, a Job runs again only under a new name, and its template cannot be changed under the old one. */}}
{{- $hash := printf "%s%s%s" $spec (include "hyperfed.webhooks" $) (toJson $labels) | sha256sum | trunc 8 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-certs-%s-%s" $name $when $hash | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
  annotations:
    {{- first $hook | toYaml | nindent 4 }}
spec:
  ttlSecondsAfterFinished: 600
  {{- $spec | nindent 2 }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "hyperfed.metadata" (list . "ca-bootstrap" $certsName) | nindent 2 }}
spec:
  schedule: {{ quote .Values.certificates.job.schedule }}
  {{- /* Under Forbid, a suspended Job would block every later run: it never reaches its deadline. Killing a run is safe. */}}
  concurrencyPolicy: Replace
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        {{- toYaml $labels | nindent 8 }}
    spec:
      {{- include "hyperfed.bootstrapJob" (list . $certsName false) | nindent 6 }}
{{- end }}
