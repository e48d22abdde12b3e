# The policy of `./dev demo`, with times short enough to watch.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: demo}
spec:
  nodeSelector: {matchLabels: {pool: sim}}
  mode: Auto
  remediation:
    enable: true
    maxUnavailable: 2
    maxTainted: 50%
    settleTime: 5s
    timeouts: {reboot: 1m, ready: 1m, clear: 1m}
