apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: /etc/ca.crt}}
volumePluginDir: /var/lib/kubelet/volumeplugins
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false

# The kernel is not the kubelet's to tune, or to find fault with.
featureGates: {KubeletInUserNamespace: true}
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0

# Only Farrier may evict, and an image that is collected cannot be pulled again.
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false

# So that the scenario does not wait ten seconds for each change in a node.
nodeStatusUpdateFrequency: 2s
