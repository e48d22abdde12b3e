apiVersion: apps/v1
kind: Deployment
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  # A new release that refuses to start, as it does with old CRDs, leaves the old one running.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "farrier.labels" "farrier-controller" | nindent 6 }}
  template:
    metadata:
      labels: {{ include "farrier.podLabels" (list "farrier-controller" .Values.controller) }}
      {{- with .Values.controller.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: farrier-controller
      {{- include "farrier.unprivilegedPod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "farrier.labels" "farrier-controller" | nindent 14 }}
      containers:
        - name: controller
          {{- include "farrier.unprivilegedContainer" . | nindent 10 }}
          command: [farrier-controller]
          args:
            - --namespace={{ .Release.Namespace }}
            - --leader-elect
            - --listen=:8080
            {{- with include "farrier.disabled" . }}
            - --disable={{ . }}
            {{- end }}
            {{- with .Values.dashboard.listen }}
            - --dashboard={{ . }}
            {{- end }}
            - --own-image={{ include "farrier.image" . }}
            {{- range .Values.imagePullSecrets }}
            - --image-pull-secret={{ .name }}
            {{- end }}
            {{- range .Values.controller.soperator }}
            - {{ printf "--soperator=%s/%s%s" .namespace .name (empty .url | ternary "" (print "=" .url)) | quote }}
            {{- end }}
            {{- with .Values.controller.testImage }}
            - --test-image={{ . }}
            {{- end }}
            {{- with .Values.controller.testImageRegistry }}
            - --test-image-registry={{ . }}
            {{- end }}
            {{- with .Values.controller.testRuntimeClass }}
            - --test-runtime-class={{ . }}
            {{- end }}
          {{- if or .Values.controller.webhookSecret .Values.controller.extraEnv }}
          env:
            {{- with .Values.controller.webhookSecret }}
            - name: FARRIER_WEBHOOK_URL
              valueFrom:
                secretKeyRef: {name: {{ . | quote }}, key: url}
            {{- end }}
            {{- range .Values.controller.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          {{- include "farrier.probes" . | nindent 10 }}
          {{- with .Values.controller.extraVolumeMounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
      {{- with .Values.controller.extraVolumes }}
      volumes: {{ toJson . }}
      {{- end }}
{{- if gt (int .Values.controller.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "farrier.labels" "farrier-controller" | nindent 6 }}
{{- end }}
---
# kube-scheduler calls its extender through this Service. Every replica answers.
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
