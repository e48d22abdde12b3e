# shellcheck shell=bash
# Six nodes fail in the same instant, and no limit is passed.
policy Auto '  remediation: {enable: true, maxUnavailable: 1, maxTainted: 3, breaker: {threshold: 100%}}'
start_cluster 6 nvidia
nodes=(gpu0{1..6})

fail_at_once() {
  local node
  for node; do echo '4,1,1,-;NVRM: Xid (PCI:0000:1b:00): 79, GPU has fallen off the bus.' >>"nodes/$node/dev/kmsg"; done
}
count() { [ "$(sinfo --noheader --Node --Format "$2:" | grep -cE "$3")" -eq "$1" ]; }

for node in "${nodes[@]}"; do farrier-sim inject "$node" endless-check; done
fail_at_once "${nodes[@]}"
await "three nodes to be refused" count 3 Extra MaxTaintedReached
await "two nodes to wait for the slot" count 2 Extra MaxUnavailableReached
await "the first test" test -s log/burns
for node in "${nodes[@]}"; do await_turns "$node"; done
expect count 3 StateComplete 'drain|down'
expect test "$(grep -oE 'node \w+ state set to DRAIN' log/slurmctld | sort -u | wc -l)" -eq 3
expect test "$(cat log/agent-* | grep -c ': GpuFault: ')" -eq 3
expect test "$(wc -l <log/reboots)" -eq 1

# With a lower threshold, the same faults trip the breaker. A free slot then starts no repair.
policy Auto '  remediation: {enable: true, maxUnavailable: 6, maxTainted: 6, settleTime: 1s, breaker: {threshold: 2}}'
await "the breaker" count 5 Extra BreakerTripped
expect says "The breaker keeps Farrier from draining" farrier status
expect not says "can wait" farrier status
first=$(cat log/reboots)
farrier-sim inject "$first" heal
await "the first node to return" in_service "$first"
for node in "${nodes[@]}"; do await_turns "$node"; done
expect count 2 StateComplete 'drain|down'
expect test "$(wc -l <log/reboots)" -eq 1
