# One GPU node, kept in Git. Farrier never writes to this spec, so Argo CD and Flux see no drift.
# In a pull request, `farrier validate -f` needs no cluster, and `farrier plan -f` only reads.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: single-node}
spec:
  # There is no other node to move to, and the controller goes down with a reboot. So a person
  # chooses the moment, with `farrier approve NODE`.
  mode: Approve
  remediation:
    enable: true
    maxUnavailable: 1
    drain:
      ignoreNamespaces: [argocd, flux-system, kube-system]
  power:
    enable: true
    performance: {gpuCapPercent: 85}
