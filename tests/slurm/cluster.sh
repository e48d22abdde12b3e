# shellcheck shell=bash
# A real slurmctld, and nodes that each have a real slurmd and a real agent on a simulated host.
# tools/slurm-testbed sources this, and then a script that calls start_cluster.

export SLURM_CONF=$BED/slurm.conf FARRIER_SIM_DIR=$BED/nodes
unset KUBECONFIG
AGENT_FLAGS=(--policy "$BED/policy.yaml")

fail() {
  echo "FAILED: $*" >&2
  sinfo --Node --Format=NodeList:8,StateComplete:30,Reason:100 >&2 || true
  tail --lines 25 "$BED"/log/agent-* "$BED/log/slurmctld" >&2
  exit 1
}

# await WHAT COMMAND...
await() {
  local what=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" 2>/dev/null; do
    [ $SECONDS -le $deadline ] || fail "gave up waiting for $what"
    sleep 0.2
  done
}

expect() { "$@" || fail "$*"; }
not() { ! "$@"; }
# says PATTERN COMMAND...
says() { grep -qE -- "$1" <<<"$("${@:2}" 2>&1)"; }

field() { sinfo --noheader --Node --nodes "$1" --Format "$2:"; }
reason() { field "$1" Reason; }
is_out() { says 'drain|down' field "$1" StateComplete; }
in_service() { says '^(idle|mixed|allocated)$' field "$1" StateComplete; }
job_field() { squeue --noheader --states=all --jobs "$1" --Format "$2:"; }
runs() { says RUNNING job_field "$1" State; }
reboots() { grep -c -x "$1" "$BED/log/reboots" || true; }
logged() { grep -qE -- "$2" "$BED/log/agent-$1"; }
# on NODE COMMAND ARG... runs a command of farrier as on that node.
on() { farrier "$2" --host-root "$BED/nodes/$1" "${@:3}"; }
# submit SBATCH_FLAG... prints the id of a job that never ends.
submit() { sbatch --parsable --output "$BED/log/job-%j" --open-mode append "$@" --wrap 'exec sleep 3600'; }

# policy MODE SPEC_LINE...
policy() {
  printf '%s\n' 'apiVersion: farrier.dev/v1alpha1' 'kind: FleetPolicy' 'metadata: {name: gpu}' 'spec:' \
    "  mode: $1" "${@:2}" >"$BED/policy.new"
  mv "$BED/policy.new" "$BED/policy.yaml"
}

has_read() { [ "$(wc -l <"$BED/log/reads-$1")" -ge "$2" ]; }
# Returns when an agent has read from Slurm twice more, and so has acted on all that came before.
await_turns() { await "$1 to read from Slurm" has_read "$1" $(($(wc -l <"$BED/log/reads-$1") + 3)); }

# shellcheck disable=SC2120 # Only some tests give it a flag.
start_slurmctld() {
  slurmctld -D "$@" >>"$BED/log/slurmctld" 2>&1 &
  SLURMCTLD=$!
  await slurmctld says 'is UP' scontrol ping
}

stop_slurmctld() { kill "$SLURMCTLD" && wait "$SLURMCTLD"; }

# The agent comes back, as under systemd.
kill_agent() { kill -KILL "$(cat "$BED/agent-$1.pid")" 2>/dev/null || true; }

# A reboot ends the node's slurmd and its agent, and gives it a new boot id and an empty kernel log.
run_node() {
  local node=$1 flags=() slurmd agent
  export NODE=$node
  while true; do
    farrier-sim boot "$node" --vendor "$2"
    slurmd -D -N "$node" "${flags[@]}" >>"$BED/log/slurmd-$node" 2>&1 &
    slurmd=$!
    until [ -e "$BED/reboot-$node" ]; do
      if ! kill -0 "${agent:-}" 2>/dev/null; then
        PATH=$BED/bin:$PATH farrier-agent --slurm --node-name "$node" --host-root "$BED/nodes/$node" --nvml-library none \
          --interval 1s --burn-program "$BED/bin/burn" "${AGENT_FLAGS[@]}" >>"$BED/log/agent-$node" 2>&1 &
        agent=$!
        echo "$agent" >"$BED/agent-$node.pid"
      fi
      sleep 0.3
    done
    kill -KILL "$slurmd" "$agent" || true
    wait
    rm "$BED/reboot-$node"
    until [ ! -e "$BED/slow-boot-$node" ]; do sleep 0.3; done
    flags=(-b)
  done
}

write_programs() {
  cat >"$BED/bin/reboot" <<'END'
#!/bin/sh
echo "$NODE" >>"$BED/log/reboots"
touch "$BED/reboot-$NODE"
END
  cat >"$BED/bin/sinfo" <<'END'
#!/bin/sh
echo >>"$BED/log/reads-$NODE"
exec /usr/bin/sinfo "$@"
END
  # The real farrier-burn runs on two CPU devices, which have no PCI address.
  cat >"$BED/bin/burn" <<'END'
#!/bin/bash
faults=$BED/nodes/$NODE/sim flags=() program=farrier-burn
echo "$NODE" >>"$BED/log/burns"
while [ -e "$faults/endless-check" ]; do sleep 0.2; done
for flag; do [[ $flag == --gpu=* ]] || flags+=("$flag"); done
if [ -e "$faults/wrong-results" ]; then
  program=$(dirname "$(command -v farrier-burn)")/../lib/farrier/faulty-burn
  export FARRIER_FAULTS=0:wrong-product
fi
POCL_DEVICES='pthread pthread' exec "$program" "${flags[@]}" --device-type=cpu --duration=50ms
END
  chmod +x "$BED"/bin/*
}

write_configuration() {
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$BED/munge.socket,cred_expire=5
StateSaveLocation=$BED/state
SlurmctldPidFile=$BED/slurmctld.pid
SlurmdSpoolDir=$BED/spool-%n
SlurmdPidFile=$BED/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
RebootProgram=$BED/bin/reboot
${SLURM_SETTINGS:-}
NodeName=gpu[01-0$1] NodeHostname=head NodeAddr=127.0.0.1 Port=[17001-1700$1] CPUs=2 RealMemory=100 Gres=gpu:2
PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE
END
  printf 'Name=gpu File=%s\n' /dev/null /dev/zero >"$BED/gres.conf"
}

mount -t tmpfs -o mode=755 bed "$BED"
mkdir "$BED"/{bin,log,nodes,state}
touch "$BED"/log/{reboots,burns,slurmctld}
cd "$BED" || exit

# start_cluster NODES VENDOR
start_cluster() {
  hostname head
  ip link set lo up
  # Slurm resolves no address on a host whose only one is 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
  write_programs
  write_configuration "$1"
  (umask 077 && head --bytes 128 /dev/urandom >munge.key)
  munged --force --key-file "$BED/munge.key" --socket "$BED/munge.socket" --pid-file "$BED/munge.pid" \
    --log-file "$BED/log/munge" --seed-file "$BED/munge.seed" 2>/dev/null
  start_slurmctld
  local node
  for node in $(seq --format gpu0%g "$1"); do run_node "$node" "$2" 2>>"$BED/log/node-$node" & done
  for node in $(seq --format gpu0%g "$1"); do
    await "$node to register" in_service "$node"
    await "the agent of $node" test -e "$BED/nodes/$node/var/lib/farrier/slurm.json"
    [ ${#AGENT_FLAGS[@]} -eq 0 ] || await "the note of $node" says NoFaults field "$node" Extra
  done
}
