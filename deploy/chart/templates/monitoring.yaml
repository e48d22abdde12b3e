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
{{- if .Values.monitoring.serviceMonitor }}
apiVersion: v1
kind: Service
metadata:
  name: farrier-agent
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-agent" | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "farrier.labels" "farrier-agent" | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: {{ ternary "ServiceMonitor" "PodMonitor" .Values.monitoring.serviceMonitor }}
metadata:
  name: farrier
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [farrier-agent, farrier-controller]}
  {{ ternary "endpoints" "podMetricsEndpoints" .Values.monitoring.serviceMonitor }}:
    - port: http
      # Keep each series' namespace, pod and node labels. They name its subject, not the scraped
      # pod.
      honorLabels: true
      relabelings:
        # Only an agent is about the node that it runs on. OpenShift ignores honorLabels, so a label
        # node on the controller would replace that of each of its series.
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_node_name]
          regex: farrier-agent;(.+)
          targetLabel: node
{{- end }}
