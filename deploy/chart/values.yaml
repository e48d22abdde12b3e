image:
  # An image with farrier-agent, farrier-controller and farrier-burn on its PATH.
  repository: farrier
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

controller:
  replicas: 1
  # The image of test pods, which needs the GPU vendor's OpenCL runtime. Empty means the image above.
  testImage: ""
  nodeSelector: {}
  # Added to the toleration of Farrier's own taint.
  tolerations: []
  resources:
    requests: {cpu: 50m, memory: 96Mi}

agent:
  # Run by /bin/sh in the agent's container. Empty takes away the agent's means to reboot, and its
  # share in the host's process namespace.
  rebootCommand: nsenter --target 1 --mount --pid -- systemctl reboot
  # Fault rules that go before the built-in ones, such as [{xid: 63, action: ResetGpu}].
  rules: []
  # Set this to a label of your GPU nodes to keep the agent off the others.
  nodeSelector: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
