# The chart does not bind these roles. Bind them to the people who run `farrier`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: farrier-viewer
  labels: {{- include "farrier.labels" "farrier" | nindent 4 }}
rules:
  - apiGroups: [farrier.dev]
    resources: [fleetpolicies, powerbudgets, fleetstates, nodereports, gpunodes, remediations, gputests, fabrictests, gpurecords, jobrecords, maintenances, reportmonths]
    verbs: [get, list, watch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [farrier-controller], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: farrier-approver
  labels: {{- include "farrier.labels" "farrier" | nindent 4 }}
rules:
  - apiGroups: [farrier.dev]
    resources: [fleetpolicies, powerbudgets, fleetstates, nodereports, gpunodes, remediations, gputests, fabrictests, gpurecords, jobrecords, maintenances, reportmonths]
    verbs: [get, list, watch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [farrier-controller], verbs: [get, list]}
  - {apiGroups: [farrier.dev], resources: [remediations], verbs: [patch]}
---
# An approver can approve, resume and abort a repair. An operator can also run the other commands.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: farrier-operator
  labels: {{- include "farrier.labels" "farrier" | nindent 4 }}
rules:
  - apiGroups: [farrier.dev]
    resources: [fleetpolicies, powerbudgets, fleetstates, nodereports, gpunodes, remediations, gputests, fabrictests, gpurecords, jobrecords, maintenances, reportmonths]
    verbs: [get, list, watch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [farrier-controller], verbs: [get, list]}
  - {apiGroups: [farrier.dev], resources: [remediations, gpunodes], verbs: [patch]}
  - {apiGroups: [farrier.dev], resources: [fleetstates], verbs: [create, patch]}
  - {apiGroups: [farrier.dev], resources: [gputests, fabrictests], verbs: [create, delete]}
  - {apiGroups: [farrier.dev], resources: [gpurecords], verbs: [create, update]}
  {{- if include "farrier.isOn" (list .Values.maintenance true) }}
  - {apiGroups: [farrier.dev], resources: [maintenances], verbs: [create, patch, delete]}
  {{- end }}
