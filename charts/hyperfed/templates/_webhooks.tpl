{{/* The generated webhooks of the kinds that are on, as {validating: [...], mutating: [...]}. No list is empty. */}}
{{- define "hyperfed.webhooks" -}}
{{- $all := dict -}}
{{- range $document := .Files.Get "generated/webhooks.yaml" | splitList "\n---\n" | rest -}}
{{- $configuration := fromYaml $document -}}
{{- $phase := trimSuffix "WebhookConfiguration" $configuration.kind | lower -}}
{{- range $configuration.webhooks -}}
{{- if get $.Values.webhook.kinds (splitList "." .name | first) -}}
{{- if hasPrefix "federatedobject." .name -}}
{{- $rule := first .rules -}}
{{- $_ := set $rule "apiGroups" (concat $rule.apiGroups $.Values.controllerManager.extraFederatedGroups | uniq) -}}
{{- end -}}
{{- $_ := set $all $phase (append (get $all $phase | default list) .) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* The job kinds that are on, as {managed: [...], unmanaged: [...]} by whether Kueue's rules apply to them. */}}
{{- define "hyperfed.jobKinds" -}}
{{- $kinds := dict "managed" list "unmanaged" list -}}
{{- range (include "hyperfed.webhooks" . | fromYaml).mutating -}}
{{- if hasPrefix "/mutate-" .clientConfig.service.path -}}
{{- $framework := printf "%s/%s" (first (first .rules).apiGroups) (splitList "." .name | first) -}}
{{- $key := has $framework $.Values.webhook.frameworks | ternary "managed" "unmanaged" -}}
{{- $_ := set $kinds $key (append (get $kinds $key) $framework) -}}
{{- end -}}
{{- end -}}
{{- toYaml $kinds -}}
{{- end }}

{{/* Every job kind, on or off, as a sorted list of PLURAL.GROUP. */}}
{{- define "hyperfed.jobTypes" -}}
{{- $types := list -}}
{{- range .Files.Get "generated/webhooks.yaml" | splitList "\n---\n" | rest -}}
{{- range (fromYaml .).webhooks -}}
{{- if hasPrefix "/mutate-" .clientConfig.service.path -}}
{{- $rule := first .rules -}}
{{- $types = append $types (printf "%s.%s" (first $rule.resources) (first $rule.apiGroups)) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- sortAlpha $types | toYaml -}}
{{- end }}
