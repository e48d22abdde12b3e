# shellcheck shell=bash
# An agent is killed after each step, slurmctld goes down, and each of them loses its state.
# shellcheck disable=SC2034 # cluster.sh reads this.
SLURM_SETTINGS=MessageTimeout=2
policy Auto '  remediation: {enable: true, settleTime: 1s, maxUnavailable: 4, breaker: {threshold: 100%}}'
start_cluster 4 nvidia

job=$(submit --gres gpu:2 --nodelist gpu01)
await "the job" runs "$job"
farrier-sim inject gpu01 gpu-error
# An agent that dies between storing an order and running it has lost the reboot, as it must.
steps=()
kill_at_each_step() {
  local step
  step=$(grep -oE '"step": "\w+"' nodes/gpu01/var/lib/farrier/slurm.json | tail -n 1)
  if [ -n "$step" ] && [[ ${steps[*]} != *"$step"* ]] && { [[ $step != *Reboot* ]] || [ "$(reboots gpu01)" -gt 0 ] || not logged gpu01 'carrying out'; }; then
    steps+=("$step")
    kill_agent gpu01
  fi
  grep -q '"phase": "Succeeded"' nodes/gpu01/var/lib/farrier/slurm.json
}
await "the repair" kill_at_each_step
expect test ${#steps[@]} -ge 4
await "the return" in_service gpu01
expect test "$(reboots gpu01)" -eq 1
expect says '^1$' job_field "$job" RestartCnt
scancel "$job"

job=$(submit --gres gpu:2 --nodelist gpu02)
await "the job" runs "$job"
stop_slurmctld
farrier-sim inject gpu02 gpu-error
farrier-sim inject gpu02 wrong-results
await "the check to fail" says 'gpu02 has Xid79' on gpu02 check
await "the agent to give up a read" logged gpu02 'cannot read from Slurm'
await_turns gpu02
expect not logged gpu02 'GpuFault'
expect test "$(reboots gpu02)" -eq 0
start_slurmctld
await "the quarantine" says '^farrier: quarantined, Xid79' reason gpu02
expect test "$(reboots gpu02)" -eq 1
expect says 'farrier retry gpu02' farrier explain gpu02
expect not on gpu02 check

stop_slurmctld
start_slurmctld -c
await "the drain after a cold start" says '^farrier: quarantined' reason gpu02

kill -STOP "$(cat agent-gpu02.pid)"
rm -r nodes/gpu02/var/lib/farrier
kill_agent gpu02
await "the quarantine after the loss of the disk" says QuarantineRestored field gpu02 Extra
expect is_out gpu02

farrier-sim inject gpu02 heal
farrier retry gpu02
await "the return" in_service gpu02
expect test "$(reboots gpu02)" -eq 1
