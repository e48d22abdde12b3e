# shellcheck shell=bash
# How soon a fault reaches a real slurmctld as a drain. docs/performance.md has the method.
policy Approve '  remediation: {enable: true, maxTainted: 4, breaker: {threshold: 100%}}'
start_cluster 4 nvidia

microseconds() { echo "${EPOCHREALTIME/./}"; }
median() { sort --numeric-sort "$1" | awk '{ all[NR] = $1 } END { printf "%.1f", all[int((NR + 1) / 2)] / 1000 }'; }
# slurmctld logs each change of state as it makes it, so no polling loads the cores.
exec 3< <(tail --lines 0 --follow log/slurmctld)
# time_to_drain NODE FILE COMMAND...
time_to_drain() {
  local began=${EPOCHREALTIME/./} line
  "${@:3}"
  while read -r -u 3 line && [[ $line != *"node $1 state set to DRAIN"* ]]; do :; done
  echo $((${EPOCHREALTIME/./} - began)) >>"$2"
}
log_fault() { echo "4,$2,1,-;NVRM: Xid (PCI:0000:$(printf %02x "$2"):00): 79, GPU has fallen off the bus." >>"nodes/$1/dev/kmsg"; }
by_hand() { scontrol update NodeName="$1" State=DRAIN Reason=bench & }

await_turns gpu01
for round in $(seq 25); do
  time_to_drain gpu04 bare by_hand gpu04
  scontrol update NodeName=gpu04 State=RESUME
  await_turns gpu01
  time_to_drain gpu01 fault log_fault gpu01 "$round"
  await "the repair to wait" says ApprovalNeeded reason gpu01
  began=$(microseconds)
  on gpu01 check >/dev/null || true
  echo $(($(microseconds) - began)) >>check
  scontrol update NodeName=gpu01 State=RESUME
  await "the release" says Untested farrier status gpu01
done
awk -v bare="$(median bare)" -v fault="$(median fault)" -v check="$(median check)" 'BEGIN {
  printf "One bare `scontrol update`: median %.1f ms\n", bare
  printf "Kernel line to drain: median %.1f ms, %.2f times (target 2: %s)\n", fault, fault / bare, fault <= 2 * bare ? "met" : "missed"
  printf "`farrier check`: median %.1f ms (target 100: %s)\n", check, check < 100 ? "met" : "missed"
}'
