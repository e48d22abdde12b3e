image: {pullPolicy: Never}
controller:
  testImage: e2e.invalid/test:1
  nodeSelector: {kubernetes.io/hostname: amd-1}
agent:
  privileged: false
  # node.sh acts on this.
  rebootCommand: echo reboot >>/host/var/lib/farrier/reboot-requests
  resetCommand: ""
  # A real NVML on this machine would know nothing of the synthetic GPUs.
  nvmlLibraries: [none]
