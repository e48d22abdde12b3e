# For kube-scheduler's --config. A scheduler on the host's network needs the Service's IP instead.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
  - urlPrefix: http://farrier-controller.farrier-system.svc:8080
    filterVerb: filter
    prioritizeVerb: prioritize
    weight: 1
    nodeCacheCapable: true
    httpTimeout: 1s
    # Scheduling goes on while Farrier is down.
    ignorable: true
