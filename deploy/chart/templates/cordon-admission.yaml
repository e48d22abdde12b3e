{{- if and .Values.controller.admissionPolicy (include "farrier.changesNodes" .) }}
# NVIDIA's driver manager uncordons its node whenever the driver starts, whoever cordoned it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: farrier-cordon
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        operations: [UPDATE]
        scope: "*"
  matchConditions:
    - name: uncordons
      expression: oldObject.?spec.?unschedulable.orValue(false) && !object.?spec.?unschedulable.orValue(false)
  validations:
    - expression: '!object.metadata.?annotations[?"farrier.dev/stand-in"].orValue("").endsWith("Cordon")'
      message: >-
        this node is out of service, and its cordon keeps jobs off while Farrier lets DaemonSets start or
        has Slinky drain it;
        Farrier will uncordon it; if Farrier is down, first remove Farrier's taints and the annotation
        farrier.dev/stand-in
      reason: Forbidden
    - expression: >-
        !object.metadata.?annotations[?"farrier.dev/keep-cordon"].hasValue() ||
        !request.userInfo.username.matches("^system:serviceaccount:[^:]+:nvidia-")
      message: a person cordoned this node, so NVIDIA's driver manager may not uncordon it while Farrier has it out of service
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: farrier-cordon
  labels: {{- include "farrier.labels" "farrier-controller" | nindent 4 }}
spec:
  policyName: farrier-cordon
  validationActions: [Deny]
{{- end }}
