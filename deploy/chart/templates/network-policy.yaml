{{- if .Values.networkPolicy.enabled }}
{{- range list "farrier-agent" "farrier-controller" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ . }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "farrier.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "farrier.labels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $.Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - {protocol: TCP, port: 8080}
        {{- $dashboard := $.Values.dashboard.listen }}
        {{- if and (eq . "farrier-controller") $dashboard (not (regexMatch "^(127\\.|localhost:|\\[::1\\]:)" $dashboard)) }}
        - {protocol: TCP, port: {{ splitList ":" $dashboard | last }}}
        {{- end }}
      {{- with $.Values.networkPolicy.from }}
      from: {{ toJson . }}
      {{- end }}
  {{- with $.Values.networkPolicy.egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
