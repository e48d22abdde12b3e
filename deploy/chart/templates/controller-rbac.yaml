{{- $subject := dict "account" "farrier-controller" "accountNamespace" .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: farrier-controller
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
rules:
  - {apiGroups: [farrier.dev], resources: [fleetpolicies, powerbudgets, maintenances], verbs: [list, watch]}
  # With no patch or update, the controller cannot end a pause or reset a breaker.
  - {apiGroups: [farrier.dev], resources: [fleetstates], verbs: [list, watch, create]}
  - {apiGroups: [farrier.dev], resources: [nodereports], verbs: [list, watch, delete]}
  - {apiGroups: [farrier.dev], resources: [gpunodes], verbs: [list, watch, create, patch, delete]}
  # With no patch or update, the controller cannot approve a repair that it has proposed.
  - {apiGroups: [farrier.dev], resources: [remediations, gputests, fabrictests], verbs: [list, watch, create, delete]}
  - {apiGroups: [farrier.dev], resources: [gputests], verbs: [get]}
  - {apiGroups: [farrier.dev], resources: [gpurecords], verbs: [get, create, update]}
  - {apiGroups: [farrier.dev], resources: [reportmonths, jobrecords], verbs: [list, watch, create, update, delete]}
  - apiGroups: [farrier.dev]
    resources: [fleetpolicies/status, powerbudgets/status, maintenances/status, fleetstates/status, gpunodes/status, remediations/status, gputests/status, fabrictests/status]
    verbs: [update]
  - {apiGroups: [farrier.dev], resources: [gpunodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  {{- if include "farrier.changesNodes" . }}
  - {apiGroups: [""], resources: [nodes, nodes/status], verbs: [patch]}
  # The controller checks which DaemonSets its taints keep off a node.
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  {{- end }}
  {{- if .Values.remediation.enabled }}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- if include "farrier.isOn" (list .Values.overrideDisruptionBudgets false) }}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  {{- end }}
  {{- if include "farrier.isOn" (list .Values.replace true) }}
  # Karpenter replaces a node whose Node is deleted.
  - {apiGroups: [""], resources: [nodes], verbs: [delete]}
  {{- end }}
  {{- end }}
  {{- if include "farrier.isOn" (list .Values.jobEvents true) }}
  # A pod that a fault has hit gets an Event, and so do its owners.
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [get]}
  {{- end }}
  {{- if .Values.idleChecks.enabled }}
  # An idle check stops when a job that is queued in Kueue or Volcano needs the node.
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch]}
  {{- end }}
---
{{ include "farrier.binding" (merge (dict "kind" "ClusterRole" "name" "farrier-controller") $subject) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: farrier-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
rules:
  {{- if include "farrier.runsTests" . }}
  - {apiGroups: [""], resources: [pods], verbs: [create, delete]}
  # A test's full report is in its pod's log.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
  {{- if or .Values.remediation.enabled .Values.power.enabled }}
  # Secrets have the logins of BMCs and of Prometheus.
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  {{- end }}
  {{- if .Values.remediation.enabled }}
  # ConfigMaps are read for mappingsFrom.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  {{- include "farrier.workflowRules" . | nindent 2 }}
  {{- if include "farrier.isOn" (list .Values.maintenance true) }}
  # A Maintenance with the action Run names a PodTemplate.
  - {apiGroups: [""], resources: [podtemplates], verbs: [get, list, watch]}
  {{- end }}
  {{- end }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [farrier-controller]
    verbs: [get, update, patch]
---
{{ include "farrier.binding" (merge (dict "kind" "Role" "name" "farrier-controller" "namespace" .Release.Namespace) $subject) }}
---
{{- range ternary .Values.controller.workflowNamespaces list .Values.remediation.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: farrier-workflows
  namespace: {{ . | quote }}
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
rules: {{- include "farrier.workflowRules" . | nindent 2 }}
---
{{ include "farrier.binding" (merge (dict "kind" "Role" "name" "farrier-workflows" "namespace" .) $subject) }}
---
{{- end }}
{{- if and .Values.remediation.enabled (include "farrier.isOn" (list .Values.replace true)) (dig "templates" false (.Values.replace | default dict)) }}
# Each medik8s remediator offers the rights to its own kinds in a ClusterRole with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: farrier-remediators
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.ext-remediation/aggregate-to-ext-remediation: "true"}
---
{{ include "farrier.binding" (merge (dict "kind" "ClusterRole" "name" "farrier-remediators") $subject) }}
---
{{- end }}
# Events about a Node belong in the namespace "default".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: farrier-events
  namespace: default
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
{{ include "farrier.binding" (merge (dict "kind" "Role" "name" "farrier-events" "namespace" "default") $subject) }}
