image:
  # An image with farrier-agent, farrier-controller and farrier-burn on its PATH.
  repository: farrier
  # Empty means the chart's appVersion. Put quotes around a tag that looks like a number, such as
  # "1.10". To pin a digest, write "0.1.0@sha256:...".
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A disabled feature gets no permissions and no mounts, and no policy can turn it on. With
# remediation, intake, idleChecks and power all disabled, Farrier only watches, and cannot write to
# a Node. Before you disable a feature here, disable it in your policies, so that Farrier can still
# undo its changes.
remediation: {enabled: true}
intake: {enabled: true}
idleChecks: {enabled: true}
power: {enabled: true}
# The next two are parts of remediation. With maintenance disabled, a Maintenance only says so.
maintenance: {enabled: true}
replace:
  # Lets a policy name a provider that replaces nodes. For Karpenter, the controller may delete Nodes.
  enabled: true
  # Gives the controller the rights that medik8s remediators offer, for the provider Template.
  templates: false
# Lets a policy set deadGpus.overrideDisruptionBudgets. The controller may then delete any pod.
overrideDisruptionBudgets: {enabled: false}
# Puts an Event on each pod that a GPU fault has hit, and on its owners. For this, the controller
# may create Events and read Jobs and the like in every namespace.
jobEvents: {enabled: true}
# Reports each pod's memory on NVIDIA GPUs. For this, the agent runs with hostPID.
podUsage: {enabled: true}

controller:
  # One replica is the leader. With more than one, the chart adds a PodDisruptionBudget.
  replicas: 2
  # The image of test pods. farrier-burn is copied into it. Empty means the vendor's public image
  # that fits each node's driver. docs/concepts/gpu-tests.md lists them.
  testImage: ""
  # A registry that mirrors the vendors' images, such as mirror.example.com. It replaces the host in
  # their names.
  testImageRegistry: ""
  # The runtime class of test pods. Empty means that of the node's device plugin.
  testRuntimeClass: ""
  # Installs two admission policies. One refuses to uncordon a node while only the cordon keeps jobs
  # off it. The other refuses to bind a pod to a node that is about to be reset or rebooted.
  admissionPolicy: true
  # The DRA device class of each vendor's GPUs.
  deviceClasses: {amd: gpu.amd.com, intel: gpu.intel.com, nvidia: gpu.nvidia.com}
  # The name of a Secret whose key `url` has the URL of a webhook, such as Slack's. Farrier posts
  # there when it needs a person, and again when that is over.
  webhookSecret: ""
  # Namespaces besides Farrier's own in which it may run Argo Workflows.
  workflowNamespaces: []
  # Soperator's SlurmClusters, as in [{namespace: soperator, name: slurm1}]. Farrier drains their
  # workers in Slurm, and reads the key with which it is root there. Add `url` if slurmrestd is not
  # at the usual Service.
  soperator: []
  nodeSelector: {}
  # The controller always tolerates Farrier's own taints and amd-gpu-unhealthy. Add tolerations here
  # for any other taints that your policies set.
  tolerations: []
  affinity: {}
  # Empty means system-cluster-critical.
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  resources:
    requests: {cpu: 50m, memory: 96Mi}

agent:
  # Only a privileged container can open a host device such as /dev/kmsg. The reboot and reset
  # commands also need it, to enter the host's namespaces. Turn this off only where the kernel log
  # is a plain file.
  privileged: true
  # The command that reboots the host. /bin/sh runs it in the agent's container. If it is empty, the
  # agent cannot reboot the node.
  rebootCommand: sh /etc/farrier/reboot.sh
  # The command that resets the GPUs whose PCI addresses are in $FARRIER_GPUS. If it is empty, the
  # agent cannot reset a GPU, and repairs begin with a reboot.
  resetCommand: sh /etc/farrier/reset-gpus.sh $FARRIER_GPUS
  # A command that runs just before a reset or a reboot, and saves files for `farrier rma` in the
  # folder $FARRIER_EVIDENCE. If it is empty, the agent keeps only the kernel log and the sensor
  # readings.
  evidenceCommand: sh /etc/farrier/bug-report.sh
  # Lets each agent write only its own node's NodeReport. The agent's token must name its node, as a
  # pod's service account token does.
  admissionPolicy: true
  # Mounts /sys read-write. Without this, the agent cannot cap AMD GPUs, Intel GPUs or CPUs.
  writePower: true
  # Fault rules that take precedence over the built-in ones, such as [{xid: 63, action: ResetGpu}].
  rules: []
  # Changes to the sensor rules, such as [{code: PortFlapping, risesBy: 5}].
  sensors: []
  # Checks of your own, which keep new work off a node while they fail, such as
  # [{code: LustreDown, mount: /lustre}] or [{code: ScratchFull, command: sh /checks/scratch.sh}].
  checks: []
  # Where to look for NVML before the usual folders. /host/proc/1/root is the host's file system.
  nvmlLibraries: []
  # Set this to a label of your GPU nodes to keep the agent off the others.
  nodeSelector: {}
  # If this is empty, the agent tolerates every taint. Otherwise it tolerates these and Farrier's
  # own taints.
  tolerations: []
  affinity: {}
  # Empty means system-node-critical.
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  resources:
    requests: {cpu: 10m, memory: 32Mi}

dashboard:
  # The dashboard has no login. On 127.0.0.1, only `kubectl port-forward` reaches it. ":8081" opens
  # it to the cluster's network: use that only behind your own authenticating proxy. Empty turns the
  # dashboard off.
  listen: 127.0.0.1:8081

networkPolicy:
  # Blocks all ingress to the controller and the agents, except to port 8080 and, if it listens on
  # the cluster's network, to the dashboard.
  enabled: true
  # The NetworkPolicy peers that may reach those ports. Include Prometheus, kube-scheduler and the
  # API server. Empty allows every peer.
  from: []
  # Egress rules, which must allow traffic to the API server. Empty allows all egress.
  egress: []

# GKE lets a namespace use the system priority classes only if it has a ResourceQuota for them. The
# value is true, false, or auto, which creates the quota only on GKE.
resourceQuota: {enabled: auto}
# Lets Farrier's service accounts use the security context constraints that its pods need. The value
# is true, false, or auto, which does this only on OpenShift.
openShift: {enabled: auto}

# Makes `helm uninstall` run `farrier uninstall` first.
uninstallHook: {enabled: true}

# Three dashboards in a ConfigMap, for Grafana's sidecar.
grafana:
  enabled: true
  # The namespace in which the sidecar looks for dashboards. Empty means Farrier's own namespace.
  namespace: ""
  labels: {grafana_dashboard: "1"}

# A PrometheusRule and a PodMonitor, for the Prometheus Operator.
monitoring:
  # The value is true, false, or auto, which creates them only if the cluster has the operator's
  # CRDs.
  enabled: auto
  # Creates a ServiceMonitor instead of the PodMonitor.
  serviceMonitor: false
  # Labels for these objects, to match the rule and monitor selectors of your Prometheus.
  labels: {}
  # The URL at which you host this repository. Each alert's runbook_url is this, followed by
  # docs/runbooks/NAME.md.
  runbookBaseUrl: ""
