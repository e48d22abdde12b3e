# shellcheck shell=bash
# Ranks in pods on two nodes meet, and sum. Sourced by main.sh, after roll.sh.

labels=node-role=production
for operand in driver container-toolkit device-plugin dcgm-exporter; do labels+=,nvidia.com/gpu.deploy.$operand=true; done
start_node nvidia-2 --node-labels=$labels --register-with-taints=nvidia.com/gpu:NoSchedule
end_job urgent
await "the device plugin to register" prints 2 offered_gpus nvidia-2
await "the agent to read both GPUs" prints 'GPU-* GPU-*' field nodereport/nvidia-2 '.status.gpus[*].uuid'

# Without the first variable, the stand-in would listen on its pod's loopback.
expect "the collective to pass" farrier test nvidia-1 nvidia-2 --recipe collective \
  --env NCCL_SOCKET_IFNAME=eth0 --env FAKE_NCCL_MILLISECONDS=300
expect "a speed for each path" prints '*"all"*"local/0"*"local/1"*"rail 0"*"rail 1"*' newest fabrictests '.status.trials[0].speeds | keys | tojson'
await "its pods to go" prints '' field pods '.items[*].metadata.name' --namespace farrier-system --selector farrier.dev/purpose=Fabric
say "A collective has run across two nodes."
