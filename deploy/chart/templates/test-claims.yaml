{{- if and (include "farrier.runsTests" .) (.Capabilities.APIVersions.Has "resource.k8s.io/v1") }}
{{- range $vendor, $class := .Values.controller.deviceClasses }}
---
# For a test's pod on a node that offers its GPUs by DRA alone.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: farrier-test-{{ $vendor }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly: {deviceClassName: {{ $class | quote }}, allocationMode: All}
{{- end }}
{{- end }}
