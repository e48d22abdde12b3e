{{- range .Values.controller.soperator }}
{{- $name := print "farrier-soperator-" .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
rules:
  # This key signs the tokens for slurmrestd.
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ .name }}-rest-jwt-key], verbs: [get]}
  # A worker's pod shows its state in Slurm in an annotation.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
---
{{ include "farrier.binding" (dict "kind" "Role" "name" $name "namespace" .namespace "account" "farrier-controller" "accountNamespace" $.Release.Namespace) }}
{{- end }}
