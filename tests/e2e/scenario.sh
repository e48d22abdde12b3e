# shellcheck shell=bash
# A fault on one of two real nodes, from its log line to the node's release. Sourced by main.sh.

taints() { field "node/$1" '.spec.taints[*].key'; }
job() { field pods ".items[*]$2" --selector "job=$1"; }
phase() { field "gpunode/$1" .status.phase; }

# Changes if a workload's pod on the node is replaced or restarted, or begins to end.
pods_on() {
  kubectl get pods --field-selector "spec.nodeName=$1" --no-headers --output \
    custom-columns=:.metadata.uid,:.metadata.deletionTimestamp,:.status.containerStatuses[0].containerID
}

kubectl apply --filename tests/e2e/policy.yaml >/dev/null
for node in nvidia-1 amd-1; do
  sed "s/NODE/$node/; s/VENDOR/${node%-*}/" tests/e2e/workload.yaml | kubectl apply --filename - >/dev/null
done
for node in nvidia-1 amd-1; do
  await "two GPUs in the report of $node" \
    prints '0000:1b:00.0 0000:2b:00.0' field nodereport/$node '.status.gpus[*].address'
  await "$node to be in service" prints InService phase $node
  await "the log of the job on $node" prints working kubectl logs deployment/job-$node
  expect "one job to have started on $node" prints 'boot start' journal $node
done
await "every pod to be Running" prints '' field pods '.items[*].metadata.name' --all-namespaces \
  --field-selector 'status.phase!=Running'
first_boot=$(boot_id nvidia-1)
bystanders=$(pods_on amd-1)
say "Each node runs an agent and a job. Now a GPU on nvidia-1 falls off the bus."

log_as_kernel nvidia-1 "NVRM: Xid (PCI:0000:1b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
await "the job to get SIGTERM" prints 'boot start sigterm' journal nvidia-1
expect "the taint" prints farrier.dev/unhealthy taints nvidia-1
expect "an eviction" prints EvictionByEvictionAPI job nvidia-1 '.status.conditions[?(@.type=="DisruptionTarget")].reason'
expect "the repair to wait for the job" prints Draining field remediations '.items[*].status.phase'
expect "no request to reboot while the job runs" prints 0 reboot_requests nvidia-1
say "nvidia-1 is tainted, and its job is evicted."

helm show crds "${chart:?}" | kubectl apply --server-side --force-conflicts --filename - >/dev/null
helm upgrade farrier "$chart" --namespace farrier-system --values tests/e2e/values.yaml >/dev/null
images() { field pods '.items[*].spec.containers[*].image' --namespace farrier-system; }
new=farrier:$(sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml)
await "two controllers and two agents of the new release" prints "$new $new $new $new" images
expect "the repair to go on waiting" prints Draining field remediations '.items[*].status.phase'
expect "still no request to reboot" prints 0 reboot_requests nvidia-1
say "Farrier has been upgraded in the middle of the drain."

touch "$(on_node nvidia-1 /var/log/e2e/may-exit)"
await "a restart after the job's exit" prints 'boot start sigterm exit boot' journal nvidia-1
expect "a new boot id" test "$(boot_id nvidia-1)" != "$first_boot"
await "the kubelet to give the new boot id" prints "$(boot_id nvidia-1)" field node/nvidia-1 .status.nodeInfo.bootID
say "nvidia-1 has restarted."

await "the test to end" prints Finished field gputests '.items[*].status.phase'
expect "both devices to pass" prints 'Passed Passed' field gputests '.items[*].status.gpus[*].verdict'
test_pod=$(field gputests '.items[*].status.pod')
await "the kubelet's word that it ran the test" prints '*nvidia-1' field events '.items[*].source.host' \
  --namespace farrier-system --field-selector "involvedObject.name=${test_pod#*/},reason=Started"
say "A farrier-burn pod has passed on both devices."

await "the repair to succeed" prints Succeeded field remediations '.items[*].status.phase'
expect "no taint" prints '' taints nvidia-1
await "nvidia-1 to be in service" prints InService phase nvidia-1
await "a new job, after one restart" prints 'boot start sigterm exit boot start' journal nvidia-1
expect "one request to reboot" prints 1 reboot_requests nvidia-1
say "nvidia-1 is released, and runs a job again."

expect "amd-1 and its job to have been left alone" prints 'boot start' journal amd-1
expect "the same containers on amd-1" prints "$bystanders" pods_on amd-1
expect "no taint on amd-1" prints '' taints amd-1
expect "no repair of amd-1" prints nvidia-1 field remediations '.items[*].spec.nodeName'
await "Farrier's pods to pass their probes" prints 'true true true true' field pods \
  '.items[*].status.containerStatuses[*].ready' --namespace farrier-system --selector '!farrier.dev/test'
say "amd-1 was not touched."
