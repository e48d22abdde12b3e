# Repairs one pool with no person involved.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: training}
spec:
  priority: 10
  nodeSelector: {matchLabels: {pool: training}}
  mode: Auto
  faults:
    - {code: Xid63, action: ResetGpu}
    - {code: PortFlapping, silence: true}
  remediation:
    enable: true
    maxUnavailable: 10%
    maxTainted: 30%
    breaker: {threshold: 20%, window: 10m}
    settleTime: 1m
    timeouts: {drain: 1h}
    validationTestsProfile: {framework: builtin, recipe: quick}
    mappings:
      - nodeCondition: AMDGPUUnhealthy
      - nodeCondition: GpuFanFailed
        physicalActionNeeded: true
        notifyRemediationMessage: Replace the fan tray.
