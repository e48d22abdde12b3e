{{- if include "farrier.runsTests" . }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: farrier-idle-check
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
value: -2147483648
preemptionPolicy: Never
description: For Farrier's idle checks and fabric tests, which any other pod can preempt.
{{- end }}
