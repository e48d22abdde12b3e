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
              description: The controller writes orders, and a person the rest.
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
                        description: Unique to the incident and the action.
                      action:
                        type: string
                        description: What to do.
                        enum: [Reboot, ResetGpu]
                      remediation:
                        type: string
                        description: The repair that it is for.
                      gpus:
                        type: array
                        description: The PCI addresses to reset.
                        items: {type: string}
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
                hold:
                  type: object
                  description: While set, Farrier leaves the node as it is. `farrier hold` sets it.
                  properties:
                    reason:
                      type: string
                      description: For whoever finds it so.
                      maxLength: 1024
                release:
                  type: string
                  description: >-
                    Names the Remediation whose node is to go back in service untested. `farrier
                    release` sets it.
                  maxLength: 253
                retry:
                  type: string
                  description: >-
                    Names the Remediation that ended in quarantine, after which another is to begin.
                    `farrier retry` sets it.
                  maxLength: 253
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
                  description: Faults and conditions that a person overrode.
                  items: {type: string}
                excused:
                  type: array
                  description: Hangs that were blamed on a job.
                  items: {type: string}
                hangs:
                  type: array
                  description: The jobs that were on the node at a recent hang.
                  items:
                    type: object
                    properties:
                      job:
                        type: string
                        description: namespace/name.
                      time:
                        type: string
                        format: date-time
                        description: When the GPU hung.
                      blamed:
                        type: boolean
                        description: It has hung GPUs on enough other nodes.
                history:
                  type: array
                  description: Its last hundred repairs, oldest first.
                  items:
                    type: object
                    properties:
                      remediation:
                        type: string
                        description: Which may have expired.
                      endedAt:
                        type: string
                        format: date-time
                        description: When it ended, or while it is open when it came to its latest remedy.
                      outcome:
                        type: string
                        description: Its last phase; or Open from its first remedy on, or Deleted.
                      causes:
                        type: array
                        description: The fault codes and conditions.
                        items: {type: string}
                      serials:
                        type: array
                        description: Of the GPUs at fault.
                        items: {type: string}
                      rung:
                        type: string
                        description: The highest that it tried.
                        enum: [None, Reset, Reboot, PowerCycle]
                      counts:
                        type: boolean
                        description: Towards the ladder and the recoveryPolicy.
                quarantinedHardware:
                  type: object
                  description: What was put in quarantine.
                  properties:
                    nodeUid:
                      type: string
                      description: The Node.
                    serials:
                      type: object
                      description: By PCI address.
                      additionalProperties: {type: string}
                driverUpgrade:
                  type: object
                  description: Set during a vendor operator's upgrade, and for two minutes after.
                  properties:
                    since:
                      type: string
                      format: date-time
                      description: When it was first seen.
                    endedAt:
                      type: string
                      format: date-time
                      description: When it was seen to end.
                attention:
                  type: string
                  description: The reason of the Event that called a person, while one is needed.
                releasedAt:
                  type: string
                  format: date-time
                  description: When a person last ended a quarantine.
                nodeDeletedAt:
                  type: string
                  format: date-time
                  description: Set while there is no Node of this name.
