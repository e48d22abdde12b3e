# For `farrier-agent --slurm --policy FILE`. Give every node the same file.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: gpu}
spec:
  mode: Observe # Move to Approve, and then to Auto, once you agree with its proposals.
  remediation:
    enable: true
    maxUnavailable: 5%
    drain:
      letJobsFinish: 24h # A job is requeued after this time, or at once if its own GPU is dead.
  intake: {enable: true}
  idleChecks: {enable: true, interval: 24h, idleFor: 15m}
