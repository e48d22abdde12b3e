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
  - {apiGroups: [farrier.dev], resources: [fleetpolicies], verbs: [list, watch]}
  - {apiGroups: [farrier.dev], resources: [nodereports], verbs: [list, watch, delete]}
  - {apiGroups: [farrier.dev], resources: [gpunodes], verbs: [list, watch, create, patch, delete]}
  # With no patch or update, the controller cannot approve a repair that it has proposed.
  - {apiGroups: [farrier.dev], resources: [remediations, gputests], verbs: [list, watch, create, delete]}
  - apiGroups: [farrier.dev]
    resources: [fleetpolicies/status, gpunodes/status, remediations/status, gputests/status]
    verbs: [update]
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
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
  - {apiGroups: [""], resources: [pods], verbs: [create, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [farrier-controller]
    verbs: [get, update, patch]
---
{{ include "farrier.binding" (merge (dict "kind" "Role" "name" "farrier-controller" "namespace" .Release.Namespace) $subject) }}
---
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
