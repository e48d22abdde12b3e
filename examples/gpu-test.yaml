# Tests a node's GPUs as soon as they are all free.
apiVersion: farrier.dev/v1alpha1
kind: GpuTest
metadata: {name: by-hand}
spec: {nodeName: nvidia-1}
