{{/* Names carry no release name: the objects are cluster-wide, so a cluster has one Farrier. */}}

{{- define "farrier.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* A drain leaves alone the pods in this namespace that have the part-of label. */}}
{{- define "farrier.labels" -}}
app.kubernetes.io/name: {{ . }}
app.kubernetes.io/part-of: farrier
{{- end }}

{{- define "farrier.probes" -}}
ports:
  - {name: http, containerPort: 8080}
livenessProbe:
  httpGet: {path: /healthz, port: http}
readinessProbe:
  httpGet: {path: /readyz, port: http}
{{- end }}

{{/* Takes kind (Role or ClusterRole), name, account, accountNamespace and, for a Role, namespace. */}}
{{- define "farrier.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . }}
  {{- end }}
  labels: {{- include "farrier.labels" .account | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .account }}, namespace: {{ .accountNamespace }}}
{{- end }}

{{- define "farrier.workflowRules" -}}
- {apiGroups: [argoproj.io], resources: [workflowtemplates], verbs: [get]}
- {apiGroups: [argoproj.io], resources: [workflows], verbs: [get, create, patch, delete]}
{{- end }}
