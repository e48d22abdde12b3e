{{- if .Values.grafana.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: farrier-grafana
  namespace: {{ .Values.grafana.namespace | default .Release.Namespace | quote }}
  labels: {{ merge (include "farrier.labels" "farrier" | fromYaml) .Values.grafana.labels | toJson }}
data: {{- (.Files.Glob "files/grafana/*.json").AsConfig | nindent 2 }}
{{- end }}
