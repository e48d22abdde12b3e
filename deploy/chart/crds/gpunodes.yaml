apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpunodes.farrier.dev
spec:
  group: farrier.dev
  scope: Cluster
  names:
    kind: GpuNode
    plural: gpunodes
    singular: gpunode
    categories: [farrier]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: GPUs, type: integer, jsonPath: .status.gpus}
        - {name: Policy, type: string, jsonPath: .status.policy}
        - {name: Remediation, type: string, jsonPath: .status.remediation, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Reason, type: string, jsonPath: .status.reason}
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            The controller's record of one GPU node. It is named after the Node, and outlives it.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Written by the controller, for the agent.
              properties:
                orders:
                  type: array
                  description: >-
                    Each is carried out at most once, and only after the agent has checked it again.
                  maxItems: 8
                  items:
                    type: object
                    required: [id, action, nodeUid, bootId, expiresAt]
                    properties:
                      id:
                        type: string
                        description: Unique to the incident.
                      action:
                        type: string
                        description: What to do.
                        enum: [Reboot]
                      nodeUid:
                        type: string
                        description: The Node that it is for.
                      bootId:
                        type: string
                        description: The boot that it is for.
                      ownNamespace:
                        type: string
                        description: Where Farrier's own pods are, which a drain leaves.
                      approved:
                        type: boolean
                        description: Whether a person approved.
                      conditions:
                        type: array
                        description: If given, one of these node conditions must still be True.
                        items: {type: string}
                      expiresAt:
                        type: string
                        format: date-time
                        description: It is refused from this time on.
            status:
              type: object
              description: Written by the controller.
              properties:
                phase:
                  type: string
                  description: Where the node is in its life.
                  enum: [InService, Repairing, Quarantined]
                reason:
                  type: string
                  description: Why, or what it waits for.
                policy:
                  type: string
                  description: The FleetPolicy that wins the node.
                faultOverrides:
                  type: array
                  description: A copy of that policy's spec.faults, for the agent's metrics.
                  items:
                    type: object
                    properties:
                      code:
                        type: string
                        description: The fault's code.
                      action:
                        type: string
                        description: Replaces its action.
                        enum: [None, RestartApp, ResetGpu, Reboot, Inspect]
                      silence:
                        type: boolean
                        description: Hides it.
                gpus:
                  type: integer
                  description: The most GPUs that it has reported, all of which must pass a test.
                remediation:
                  type: string
                  description: Its latest Remediation.
                incidents:
                  type: integer
                  description: How many Remediations it has had.
                settledIncidents:
                  type: integer
                  description: The latest incident whose end is reflected here.
                quarantinedUid:
                  type: string
                  description: The Node that was tainted for the quarantine.
                dismissed:
                  type: array
                  description: Faults and conditions that a person overrode by removing the taint.
                  items: {type: string}
                reboots:
                  type: array
                  description: When recent repairs with a reboot ended.
                  items:
                    type: string
                    format: date-time
                releasedAt:
                  type: string
                  format: date-time
                  description: When a person last ended a quarantine.
                nodeDeletedAt:
                  type: string
                  format: date-time
                  description: Set while there is no Node of this name.
