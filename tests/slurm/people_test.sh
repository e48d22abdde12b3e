# shellcheck shell=bash
# An administrator's drain, reason or resume always wins, and a job that may not be requeued ends
# by itself.
rules='  remediation: {enable: true, settleTime: 1s, maxUnavailable: 4, maxTainted: 4, breaker: {threshold: 100%}}'
policy Approve "$rules"
start_cluster 4 nvidia

scontrol update NodeName=gpu01 State=DRAIN Reason='ticket 4711'
job=$(submit --gres gpu:2 --nodelist gpu04 --no-requeue)
await "the job" runs "$job"
for node in gpu0{1..4}; do farrier-sim inject "$node" gpu-error; done
await "gpu01 to see its hold" says 'Faulty,OnHold' farrier status gpu01
for node in gpu0{2..4}; do await "$node to ask" says 'needs a person \(ApprovalNeeded\)' reason "$node"; done
expect says 'does not apply to gpu01' farrier approve 'gpu[01-04]'
expect says 'already drained with the reason "ticket 4711"' farrier hold 'gpu[01-02]'
expect says 'name this node alone' farrier release 'gpu[01-02]' --untested
expect not says 'farrier hold' farrier status gpu01
expect says 'intake' farrier intake start gpu02
expect says ApprovalNeeded reason gpu02

scontrol update NodeName=gpu02 State=DRAIN Reason='mine now'
scontrol update NodeName=gpu03 State=RESUME
await "gpu03 to accept its release" says Untested farrier status gpu03
farrier approve gpu04
await "gpu04 to call for a person" says 'JobOnDeadGpu' reason gpu04
policy Auto "$rules"
for node in gpu0{1..4}; do await_turns "$node"; done
expect says '^ticket 4711$' reason gpu01
expect says '^mine now$' reason gpu02
expect in_service gpu03
expect runs "$job"
expect test ! -s log/reboots

policy Auto '  remediation: {enable: true, maxUnavialable: 4}'
scancel "$job"
await "the mistake to pause the repair" says 'maxUnavialable: there is no such field' farrier status gpu04
await_turns gpu04
expect test ! -s log/reboots
policy Auto "$rules"

farrier release gpu02
await "gpu02 to return" in_service gpu02
await "gpu04 to return" in_service gpu04
expect says '^gpu02 gpu04$' xargs < <(sort log/reboots)
expect says '^ticket 4711$' reason gpu01

# A held node with a fault goes to its repair with no moment in service, or else stays drained.
policy Observe "$rules"
await "the new mode" says '"mode":"Observe"' field gpu01 Extra
expect says 'may not repair' farrier release gpu01
policy Approve "$rules"
await "the new mode" says '"mode":"Approve"' field gpu01 Extra
expect says 'Reason=farrier: retry' farrier release gpu01
await "gpu01 to ask" says ApprovalNeeded reason gpu01

scontrol update NodeName=gpu03 Extra='rack 7'
expect says 'neither show nor drain gpu03' farrier status
