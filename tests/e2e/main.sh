#!/usr/bin/env bash
# The first process in the namespaces that tools/e2e makes: sets the cluster up, then runs the scenario.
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
trap '[ $? -eq 0 ] || show_evidence >&2' EXIT

say "Starting a control plane and two nodes, each with containerd and a kubelet."
start_cluster nvidia-1 amd-1
say "Installing the chart."
chart=build/dist/farrier-$(sed -n 's/^version: //p' deploy/chart/Chart.yaml).tgz
helm install farrier "$chart" --namespace farrier-system --create-namespace \
  --values tests/e2e/values.yaml --set image.tag=previous >"$dir/helm.log"
# shellcheck source=tests/e2e/scenario.sh
source tests/e2e/scenario.sh
# shellcheck source=tests/e2e/tests.sh
source tests/e2e/tests.sh
# shellcheck source=tests/e2e/idle.sh
source tests/e2e/idle.sh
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
