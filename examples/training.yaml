# A training fleet, where one reboot ends a job of many nodes: few repairs at once, time for a
# checkpoint, and a thorough test before a node takes part again.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: training-fleet}
spec:
  nodeSelector: {matchLabels: {pool: training}}
  mode: Approve # Move to Auto once you have agreed with its proposals for a while.
  remediation:
    enable: true
    maxUnavailable: 5%
    domainLimits:
      - {label: farrier.dev/rack, maxUnavailable: 1}
    drain:
      letJobsFinish: 30m # The taint comes at once; the eviction waits for this.
      gracePeriodSeconds: 600
    validationTestsProfile: {recipe: standard}
  idleChecks: {enable: true, interval: 24h, idleFor: 15m}
  # Only for `farrier power` and budgets. A cap on one node would slow a whole job.
  power: {enable: true}
