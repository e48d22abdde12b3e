apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gputests.farrier.dev
spec:
  group: farrier.dev
  scope: Cluster
  names:
    kind: GpuTest
    plural: gputests
    singular: gputest
    categories: [farrier]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.nodeName}
        - {name: Recipe, type: string, jsonPath: .spec.recipe}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Verdict, type: string, jsonPath: .status.verdict}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Reason, type: string, jsonPath: .status.reason}
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            One run of farrier-burn on all of a node's GPUs, in one pod. It waits for the GPUs to be
            free, and evicts nothing.
          required: [spec]
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: the name labels a pod, so it may have at most 63 characters
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: Written by the controller or a person.
              required: [nodeName]
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: cannot be changed; create another GpuTest
              properties:
                nodeName:
                  type: string
                  description: The node.
                  minLength: 1
                  maxLength: 253
                recipe:
                  type: string
                  description: What farrier-burn runs.
                  enum: [quick]
                  default: quick
                timeoutSeconds:
                  type: integer
                  description: From this object's creation to the verdict.
                  minimum: 1
                  maximum: 1000000
                  default: 900
                remediation:
                  type: string
                  description: The repair that asked for it. Leave it out in a test of your own.
                iterations:
                  type: integer
                  description: How often to run the recipe. Default 1.
                  minimum: 1
                  maximum: 1000
                keepGoing:
                  type: boolean
                  description: Run the remaining iterations after a failure.
                gpus:
                  type: array
                  description: >-
                    PCI addresses of GPUs to hand to a privileged pod directly, on a node that
                    Farrier has tainted. Absent asks the scheduler for all of them.
                  maxItems: 64
                  items:
                    type: string
                    maxLength: 32
            status:
              type: object
              description: Written by the controller.
              properties:
                phase:
                  type: string
                  description: How far it has come.
                  enum: [Pending, Running, Finished]
                verdict:
                  type: string
                  description: Passed only if every GPU of the node passed.
                  enum: [Passed, Failed, Inconclusive]
                reason:
                  type: string
                  description: What it waits for, or why it has its verdict.
                pod:
                  type: string
                  description: namespace/name. A pod that did not pass is kept for its log.
                finishedAt:
                  type: string
                  format: date-time
                  description: When it got its verdict.
                gpus:
                  type: array
                  description: One for each device that the pod saw.
                  items:
                    type: object
                    properties:
                      id:
                        type: string
                        description: Its PCI address, or its index.
                      model:
                        type: string
                        description: Its name in OpenCL.
                      verdict:
                        type: string
                        description: The worst of its tests.
                        enum: [Passed, Failed, Inconclusive]
                      message:
                        type: string
                        description: Why it did not pass.
                      tests:
                        type: array
                        description: Left out when they do not fit in the pod's termination message.
                        items:
                          type: object
                          properties:
                            name:
                              type: string
                              description: compute or memory.
                            verdict:
                              type: string
                              description: Its result.
                              enum: [Passed, Failed, Inconclusive]
                            message:
                              type: string
                              description: What was done or found.
                            seconds:
                              type: number
                              description: How long it took.
