# A safe first policy: Farrier records what it would do, and changes no node.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: default}
spec:
  mode: Observe
  remediation: {enable: true}
