# shellcheck shell=bash
# An idle check is a job that gives way, a new node is burnt in, and a reset needs no reboot.
# shellcheck disable=SC2016 # The agent's shell expands this.
AGENT_FLAGS+=(--reset-command 'echo "$FARRIER_GPUS" >>"$BED/log/resets"')
rules=('  remediation: {enable: true, settleTime: 1s}' '  intake: {enable: true, recipe: quick}')
policy Auto "${rules[@]}"
start_cluster 4 amd
checks() { [ "$(squeue --noheader --name farrier-check --states "$2" | wc -l)" -eq "$1" ]; }

farrier-sim inject gpu04 endless-check
farrier intake start gpu04
await "the burn-in" grep -q gpu04 log/burns
expect says '^farrier: a new node in burn-in$' reason gpu04
farrier-sim inject gpu04 heal
farrier-sim inject gpu03 gpu-error
await "the reset" test -s log/resets
await "gpu03 to return" in_service gpu03
await "gpu04 to enter service" in_service gpu04
expect test ! -s log/reboots

# The cured fault is still in the kernel's log, and must stay cured for an agent with no state.
kill -STOP "$(cat agent-gpu03.pid)"
rm -r nodes/gpu03/var/lib/farrier
kill_agent gpu03
await "the agent to recover" logged gpu03 'restores what it can'
await_turns gpu03
expect on gpu03 check
expect in_service gpu03
expect test "$(wc -l <log/resets)" -eq 1

for node in gpu0{1..4}; do farrier-sim inject "$node" endless-check; done
policy Auto "${rules[@]}" '  idleChecks: {enable: true, idleFor: 1s, maxConcurrent: 1}'
await "a check" checks 1 RUNNING
for node in gpu0{1..4}; do await_turns "$node"; done
expect checks 1 all
job=$(submit --nodes 4 --gres gpu:2)
await "the job to get every node" runs "$job"
expect checks 1 CANCELLED
for node in gpu0{1..4}; do farrier-sim inject "$node" heal; done
scancel "$job"
await "a check to pass" logged gpu01 TestPassed
expect in_service gpu02
