#!/usr/bin/env bash
# The first process in the namespaces that tools/e2e makes: sets the cluster up, then runs the scenarios.
#   main.sh DIR [--keep]
set -euo pipefail
[ $$ -eq 1 ] || { echo "Run ./dev e2e, which gives this namespaces of its own." >&2 && exit 2; }
dir=$1
PATH=$PWD/build/bin:$PATH
mount -t tmpfs -o mode=700 farrier-e2e "$dir"
export HOME=$dir
# No proxy can be reached from here.
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

# shellcheck source=tests/e2e/cluster.sh
source tests/e2e/cluster.sh
# shellcheck source=tests/e2e/checks.sh
source tests/e2e/checks.sh
# shellcheck source=tests/e2e/jobs.sh
source tests/e2e/jobs.sh
trap '[ $? -eq 0 ] || show_evidence >&2' EXIT

say "Starting a control plane, and a node with containerd and a kubelet."
start_cluster
start_node amd-1
record_versions
say "Installing the GPU Operator's stand-in, and the chart with only its image set."
kubectl apply --filename tests/e2e/gpu-operator.yaml >/dev/null
chart=build/dist/farrier-$(sed -n 's/^version: //p' deploy/chart/Chart.yaml).tgz
helm install farrier "$chart" --namespace farrier-system --create-namespace --set image.tag=previous >"$dir/helm.log"
start_job bystander amd-1 2
# shellcheck source=tests/e2e/confinement.sh
source tests/e2e/confinement.sh
kubectl apply --filename tests/e2e/policy.yaml >/dev/null

# shellcheck source=tests/e2e/intake.sh
source tests/e2e/intake.sh
# shellcheck source=tests/e2e/reset.sh
source tests/e2e/reset.sh
# shellcheck source=tests/e2e/reboot.sh
source tests/e2e/reboot.sh
# shellcheck source=tests/e2e/driver-upgrade.sh
source tests/e2e/driver-upgrade.sh
# shellcheck source=tests/e2e/tests.sh
source tests/e2e/tests.sh
# shellcheck source=tests/e2e/idle.sh
source tests/e2e/idle.sh

expect "the job on amd-1 to have been left alone" prints start journal amd-1 bystander
expect "no taint on amd-1" prints '' farrier_taints amd-1
expect "no repair of amd-1" prints 'nvidia-1 nvidia-1' field remediations '.items[*].spec.nodeName'
await "Farrier's pods to pass their probes" prints 'true true true true' field pods \
  '.items[*].status.containerStatuses[*].ready' --namespace farrier-system --selector '!farrier.dev/test'
say "amd-1 was not touched."
# shellcheck source=tests/e2e/roll.sh
source tests/e2e/roll.sh
# shellcheck source=tests/e2e/fabric.sh
source tests/e2e/fabric.sh

# shellcheck source=tests/e2e/uninstall.sh
[ "${2:-}" = --keep ] || source tests/e2e/uninstall.sh
say "The test on real nodes passed."

[ "${2:-}" = --keep ] || exit 0
cat <<END

The cluster stays up until you press Ctrl-C. For a shell in its namespaces, as root:

  nsenter --target $FARRIER_E2E_PID --net --mount --pid=/proc/$FARRIER_E2E_PID/ns/pid_for_children --wd \\
    env KUBECONFIG=$KUBECONFIG KUBECACHEDIR=$KUBECACHEDIR \\
    PATH="$PWD/build/bin:$(dirname "$(command -v kubectl)"):\$PATH" bash

Each node's files are in $dir/NODE/root.
END
wait
