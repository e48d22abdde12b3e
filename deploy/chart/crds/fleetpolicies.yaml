apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetpolicies.farrier.dev
spec:
  group: farrier.dev
  scope: Cluster
  names:
    kind: FleetPolicy
    plural: fleetpolicies
    singular: fleetpolicy
    categories: [farrier]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Repairs, type: boolean, jsonPath: .spec.remediation.enable}
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        - {name: Valid, type: string, jsonPath: ".status.conditions[?(@.type==\"Valid\")].status"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Problem, type: string, jsonPath: ".status.conditions[?(@.type==\"Valid\")].message"}
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            What Farrier may do to the GPU nodes that it selects. The highest priority, then the
            first name, wins a node.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: What is allowed, and where.
              default: {}
              properties:
                priority:
                  type: integer
                  description: Decides between policies that select the same node.
                  format: int32
                  default: 0
                nodeSelector:
                  type: object
                  description: A label selector. Absent selects every GPU node.
                  properties:
                    matchLabels:
                      type: object
                      description: Labels that a node must all have.
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                    matchExpressions:
                      type: array
                      description: Requirements that a node must all meet.
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key:
                            type: string
                            description: The label.
                            maxLength: 317
                          operator:
                            type: string
                            description: How the label is compared.
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values:
                            type: array
                            description: Needed for In and NotIn, and not allowed otherwise.
                            maxItems: 5000
                            items:
                              type: string
                              maxLength: 63
                mode:
                  type: string
                  description: >-
                    Observe only records what would be done. Approve taints, then waits for `farrier
                    approve`. Auto repairs with no person.
                  enum: [Observe, Approve, Auto]
                  default: Observe
                faults:
                  type: array
                  description: >-
                    Changes to what the agent's rules say, for the nodes that this policy wins.
                  maxItems: 256
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [code]
                  items:
                    type: object
                    required: [code]
                    x-kubernetes-validations:
                      - rule: has(self.action) != (has(self.silence) && self.silence)
                        message: "give either action or silence: true"
                    properties:
                      code:
                        type: string
                        description: A fault's code, such as Xid63 or PortDown.
                        pattern: ^\S+$
                        maxLength: 400
                      action:
                        type: string
                        description: Replaces its action.
                        enum: [None, RestartApp, ResetGpu, Reboot, Inspect]
                      silence:
                        type: boolean
                        description: >-
                          Hides it from the node's reason, its condition, `farrier explain` and the
                          metrics.
                remediation:
                  type: object
                  description: Repair of faulty nodes.
                  default: {}
                  properties:
                    enable:
                      type: boolean
                      description: Repair is off unless this is true.
                      default: false
                    maxUnavailable:
                      x-kubernetes-int-or-string: true
                      description: >-
                        Nodes in drain, repair or validation at once: a count, or a share of the
                        nodes that this policy wins, rounded down and at least 1. Default 10%.
                      maxLength: 10
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches('^(([1-9][0-9]?|100)%|[1-9][0-9]*)$')"
                          message: must be a count from 1, or a percentage from 1% to 100%
                    maxTainted:
                      x-kubernetes-int-or-string: true
                      description: >-
                        Nodes that Farrier holds out of service, in any phase. Never below 3.
                        Default 30%.
                      maxLength: 10
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches('^(([1-9][0-9]?|100)%|[1-9][0-9]*)$')"
                          message: must be a count from 1, or a percentage from 1% to 100%
                    breaker:
                      type: object
                      description: >-
                        Stops new taints and drains while too many nodes have open faults that began
                        close together. Off unless given.
                      properties:
                        threshold:
                          x-kubernetes-int-or-string: true
                          description: >-
                            It trips above this many nodes, and never below 3. Default 20%.
                          maxLength: 10
                          x-kubernetes-validations:
                            - rule: "type(self) == int ? self >= 1 : self.matches('^(([1-9][0-9]?|100)%|[1-9][0-9]*)$')"
                              message: must be a count from 1, or a percentage from 1% to 100%
                        window:
                          type: string
                          description: How close together the faults began. Default 10m.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                    settleTime:
                      type: string
                      description: >-
                        How long the fault must stay gone before the taint comes off. Default 1m.
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                          message: must be a duration such as 90s, 5m or 1h30m
                    timeouts:
                      type: object
                      description: A step that takes longer leaves the node tainted and Quarantined.
                      properties:
                        waiting:
                          type: string
                          description: >-
                            For approval, a free slot, a paused policy or running jobs. Default 72h.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                        drain:
                          type: string
                          description: For every pod to be evicted and stop. Default 30m.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                        reboot:
                          type: string
                          description: From the order to a new boot id. Default 30m.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                        ready:
                          type: string
                          description: >-
                            From the new boot id to Ready, with a report of every GPU. Default 15m.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                        clear:
                          type: string
                          description: >-
                            For a mapped condition to turn False after the test. Default 10m.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                    recoveryPolicy:
                      type: object
                      description: A node that needs more reboots than this is quarantined instead.
                      properties:
                        maxAllowedRunsPerWindow:
                          type: integer
                          description: Default 3.
                          minimum: 1
                          maximum: 100
                        windowSize:
                          type: string
                          description: Default 5h.
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                              message: must be a duration such as 90s, 5m or 1h30m
                    validationTestsProfile:
                      type: object
                      description: The test that a node must pass before it returns.
                      properties:
                        framework:
                          type: string
                          description: >-
                            builtin runs farrier-burn. none skips the test, on the record. Default
                            builtin.
                          enum: [builtin, none]
                        recipe:
                          type: string
                          description: What farrier-burn runs. none skips the test. Default quick.
                          enum: [quick, none]
                        timeoutSeconds:
                          type: integer
                          description: For the pod to be placed and to finish. Default 900.
                          minimum: 1
                          maximum: 1000000
                    mappings:
                      type: array
                      description: >-
                        Node conditions, set by other tools, that start a repair when True. The
                        agent's faults need none. Absent maps AMDGPUUnhealthy; an empty list maps
                        nothing.
                      maxItems: 256
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [nodeCondition]
                      items:
                        type: object
                        required: [nodeCondition]
                        properties:
                          nodeCondition:
                            type: string
                            description: The condition's type.
                            minLength: 1
                            maxLength: 316
                            pattern: ^\S+$
                            x-kubernetes-validations:
                              - rule: self != 'Ready'
                                message: Ready is True on healthy nodes; map a condition that is True on faulty ones
                          physicalActionNeeded:
                            type: boolean
                            description: Drain and quarantine the node instead of rebooting it.
                          skipRebootStep:
                            type: boolean
                            description: Drain and test the node without rebooting it.
                          notifyRemediationMessage:
                            type: string
                            description: What to tell the person when physicalActionNeeded is true.
                            maxLength: 2048
                          notifyTestFailureMessage:
                            type: string
                            description: What to tell the person when the test fails.
                            maxLength: 2048
                          validationTestsProfile:
                            type: object
                            description: Replaces the policy's test for this condition.
                            properties:
                              framework:
                                type: string
                                description: >-
                                  builtin runs farrier-burn. none skips the test, on the record.
                                  Default builtin.
                                enum: [builtin, none]
                              recipe:
                                type: string
                                description: >-
                                  What farrier-burn runs. none skips the test. Default quick.
                                enum: [quick, none]
                              timeoutSeconds:
                                type: integer
                                description: For the pod to be placed and to finish. Default 900.
                                minimum: 1
                                maximum: 1000000
            status:
              type: object
              description: Written by the controller.
              properties:
                conditions:
                  type: array
                  description: >-
                    Valid is False for a policy that permits nothing because of a mistake in it.
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: Valid.
                      status:
                        type: string
                        description: True or False.
                      reason:
                        type: string
                        description: Accepted or Invalid.
                      message:
                        type: string
                        description: Each mistake, with its field.
                      observedGeneration:
                        type: integer
                        description: The generation that was checked.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
