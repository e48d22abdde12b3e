apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetstates.farrier.dev
spec:
  group: farrier.dev
  scope: Cluster
  names:
    kind: FleetState
    plural: fleetstates
    singular: fleetstate
    categories: [farrier]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Pause, type: string, jsonPath: .spec.pause}
        - {name: Tripped, type: string, jsonPath: ".status.breakers[*].policy"}
      schema:
        openAPIV3Schema:
          type: object
          description: What holds for the whole fleet. Do not keep it in Git.
          x-kubernetes-validations:
            - rule: self.metadata.name == 'fleet'
              message: there is one FleetState, and its name is fleet
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Written by a person.
              properties:
                pause:
                  type: object
                  description: While set, Farrier disrupts no node. `farrier pause` sets it.
                  properties:
                    reason:
                      type: string
                      description: For whoever finds it so.
                      maxLength: 1024
                breakerResets:
                  type: object
                  description: >-
                    By policy. Faults that began up to this time do not count towards its breaker.
                    `farrier reset-breaker` sets it.
                  additionalProperties:
                    type: string
                    format: date-time
            status:
              type: object
              description: Written by the controller.
              properties:
                breakers:
                  type: array
                  description: Those that have tripped.
                  items:
                    type: object
                    properties:
                      policy:
                        type: string
                        description: Whose it is.
                      since:
                        type: string
                        format: date-time
                        description: When it tripped.
                      faulty:
                        type: integer
                        description: The nodes with an open fault.
                      nodes:
                        type: integer
                        description: The nodes in the pool.
                      lastFaultAt:
                        type: string
                        format: date-time
                        description: When the newest of those faults began.
                      inCommon:
                        type: array
                        description: What the faulty nodes share, the most telling first.
                        items: {type: string}
