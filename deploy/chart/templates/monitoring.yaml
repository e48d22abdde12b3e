{{- $enabled := toString .Values.monitoring.enabled }}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1")) }}
{{- $labels := merge (include "farrier.labels" "farrier" | fromYaml) .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: farrier
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "runbook_url: " (print "runbook_url: " .Values.monitoring.runbookBaseUrl) | nindent 2 }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: farrier
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [farrier-agent, farrier-controller]}
  podMetricsEndpoints:
    - port: http
      # The series' own namespace, pod and node name what they are about, not who reports it.
      honorLabels: true
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
