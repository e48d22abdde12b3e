# shellcheck shell=bash
# With no policy, an agent writes nothing to Slurm. `farrier check` then serves as a health check.
# shellcheck disable=SC2034 # cluster.sh reads this.
AGENT_FLAGS=()
start_cluster 4 nvidia
status_of() { "$@" >/dev/null 2>&1 && echo 0 || echo $?; }

job=$(submit --gres gpu:2 --nodelist gpu01)
await "the job" runs "$job"
farrier-sim inject gpu01 gpu-error
farrier-sim inject gpu02 gpu-error
await "the proposal" logged gpu01 RepairProposed
await_turns gpu01
expect in_service gpu01
expect runs "$job"
expect says '^\(null\)$' field gpu01 Extra
expect says 'no --policy' on gpu01 explain gpu01

expect test "$(status_of on gpu01 check)" -eq 1
expect test "$(status_of on gpu03 check --drain)" -eq 0
expect test "$(status_of farrier check --host-root "$BED")" -eq 2
scontrol update NodeName=gpu02 State=DRAIN Reason='ticket 4711'
expect not on gpu02 check --drain
expect not on gpu01 check --drain
expect says '^farrier-check: Xid79' reason gpu01

touch reboot-gpu01 reboot-gpu02
await "the check of gpu01 to pass" on gpu01 check --drain
await "the check of gpu02 to pass" on gpu02 check --drain
expect not says farrier reason gpu01
expect says '^ticket 4711' reason gpu02
