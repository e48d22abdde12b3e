apiVersion: apps/v1
kind: Deployment
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels: {{- include "farrier.labels" "farrier-controller" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "farrier.labels" "farrier-controller" | nindent 8 }}
    spec:
      serviceAccountName: farrier-controller
      priorityClassName: system-cluster-critical
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.controller.nodeSelector }}
      tolerations:
        - {key: farrier.dev/unhealthy, operator: Exists, effect: NoSchedule}
        - {key: farrier.dev/intake, operator: Exists, effect: NoSchedule}
        - {key: farrier.dev/power-cap, operator: Exists, effect: NoSchedule}
        - {key: amd-gpu-unhealthy, operator: Exists, effect: NoSchedule}
        {{- range .Values.controller.tolerations }}
        - {{ toJson . }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ include "farrier.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [farrier-controller]
          args:
            - --namespace={{ .Release.Namespace }}
            - --leader-elect
            - --listen=:8080
            {{- with .Values.dashboard.listen }}
            - --dashboard={{ . }}
            {{- end }}
            - --own-image={{ include "farrier.image" . }}
            {{- range .Values.imagePullSecrets }}
            - --image-pull-secret={{ .name }}
            {{- end }}
            - --test-image={{ .Values.controller.testImage | default (include "farrier.image" .) }}
          {{- with .Values.controller.webhookSecret }}
          env:
            - name: FARRIER_WEBHOOK_URL
              valueFrom:
                secretKeyRef: {name: {{ . | quote }}, key: url}
          {{- end }}
          {{- include "farrier.probes" . | nindent 10 }}
          resources: {{ toJson .Values.controller.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# For kube-scheduler's extender. Every replica answers.
apiVersion: v1
kind: Service
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  selector: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
