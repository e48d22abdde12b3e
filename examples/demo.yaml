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
    # The demo breaks several of its eight nodes within minutes, which would trip the default
    # breaker.
    breaker: {threshold: 75%}
    settleTime: 5s
    timeouts: {reboot: 1m, ready: 1m, clear: 1m}
---
# The policy for the demo's new servers. Their simulated GPUs share one machine's CPUs, so the
# servers are tested one at a time.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata:
  name: delivery
spec:
  priority: 1
  nodeSelector:
    matchLabels: {pool: delivery}
  mode: Auto
  intake:
    enable: true
    expect: {gpuModel: MI300X, gpus: 2, nics: 2, nicGigabits: 400}
    gateTimeout: 10s
    recipe: quick
    maxConcurrent: 1
    fabric: {enable: true}
  idleChecks:
    enable: true
    idleFor: 2s
---
# The policy for the demo's training nodes.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: training}
spec:
  nodeSelector: {matchLabels: {pool: training}}
  mode: Auto
  jobs: {stallAfter: 10s}
  remediation:
    enable: true
    maxTainted: 50%
    breaker: {threshold: 75%}
    drain: {letJobsFinish: 30m}
    settleTime: 2s
