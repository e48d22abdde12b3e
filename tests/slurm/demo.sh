# shellcheck shell=bash
# What `./dev demo --slurm` shows.
say() { printf '\n== [%2ds] %s\n' "$SECONDS" "$*"; }
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

say "Starting a real slurmctld and four slurmd. Each node has a real agent, and simulated GPUs."
policy Auto '  remediation: {enable: true, settleTime: 3s}'
start_cluster 4 nvidia
job=$(submit --job-name train --nodes 2 --gres gpu:2)
await "the job" runs "$job"
show squeue
show farrier status

say "A GPU of gpu01 falls off the bus. Farrier drains the node, tells the job and requeues it."
farrier-sim inject gpu01 gpu-error
await "the reboot" grep -q gpu01 log/reboots
show sinfo --Node --Format NodeList:10,StateLong:14,Reason:70
show cat "log/job-$job"

say "Slurm reboots the node. It is tested before it takes jobs again."
await "the return" in_service gpu01
await "the job to run again" runs "$job"
show squeue
printf '\n$ ssh gpu01 farrier explain gpu01\n'
on gpu01 explain gpu01
show farrier explain "job/$job"
