# shellcheck shell=bash
# A fault drains a node, requeues its job to another, reboots once, tests and resumes. The boot
# outlasts ResumeTimeout, and ReturnToService=2 must not return the node before its test.
# shellcheck disable=SC2034 # cluster.sh reads this.
SLURM_SETTINGS=$'ReturnToService=2\nResumeTimeout=3'
policy Auto '  remediation: {enable: true, settleTime: 1s}'
start_cluster 4 nvidia

scontrol update NodeName=gpu01 Extra='{"theirs": 7}'
job=$(submit --gres gpu:2)
await "the job" runs "$job"
expect says gpu01 job_field "$job" NodeList
expect on gpu01 check
scontrol update JobId="$job" AdminComment=theirs

touch slow-boot-gpu01
farrier-sim inject gpu01 endless-check
# shellcheck disable=SC2016 # No shell may ever expand this.
farrier-sim inject gpu01 --line 'NVRM: Xid (PCI:0000:1b:00): 79, pid=1, name=$(touch '"$BED"'/run);"x", GPU has fallen off the bus.'
await "the drain" says '^farrier: Xid79 on 0000:1b:00.0' reason gpu01
await "the reboot to time out" says 'reboot timed out' reason gpu01
rm slow-boot-gpu01
await "the test" grep -q gpu01 log/burns
expect says drain field gpu01 StateComplete
expect says 'gpu01 +Repairing' farrier status 'gpu[01-02]'
expect not says gpu03 farrier status 'gpu[01-02]'
farrier-sim inject gpu01 heal
await "the return" in_service gpu01

expect test "$(reboots gpu01)" -eq 1
expect test ! -e run
await "the job to run again" runs "$job"
expect says '^1$' job_field "$job" RestartCnt
expect says 'GPU 0000:1b:00.0 of node gpu01 had Xid79.*hardware fault' cat "log/job-$job"
expect says 'of node gpu01 had Xid79 while job' farrier explain "job/$job"
expect says '^theirs farrier: GPU' job_field "$job" admin_comment
await "the end of the repair" says 'Resumed the node' on gpu01 explain gpu01
expect not says '\bpods?\b|[tT]aint|kubectl' on gpu01 explain gpu01
expect says Passed on gpu01 report gpu01
expect says '"theirs":7' field gpu01 Extra
