# shellcheck shell=bash
# Farrier leaves the cluster. Sourced by main.sh, last.

ours() {
  kubectl get --all-namespaces --output name --selector app.kubernetes.io/part-of=farrier \
    "$(kubectl api-resources --verbs list --output name | grep -v componentstatuses | paste -sd,)" 2>/dev/null
}
marks() { kubectl get nodes --output yaml | grep -iE 'farrier\.dev|: Farrier|do-not-disrupt|scale-down' || true; }

expect "marks that are to go" prints '*farrier.dev/phase*' marks
jobs_before=$(pods_on amd-1 && pods_on nvidia-1)
expect "the hook's word on what stays" prints '*No node stays tainted*' \
  sh -c 'helm uninstall farrier --namespace farrier-system 2>&1'
expect "no mark on a node" prints '' marks
await "all of the chart's objects to go" prints '' ours
expect "no Lease" prints '' field leases '.items[*].metadata.name' --namespace farrier-system
await "no pod" prints '' field pods '.items[*].metadata.name' --namespace farrier-system
expect "the jobs to run on" test "$(pods_on amd-1 && pods_on nvidia-1)" = "$jobs_before"
expect "the records to stay" prints 'amd-1 nvidia-1 nvidia-2' field gpunodes '.items[*].metadata.name'
helm show crds "${chart:?}" | kubectl delete --filename - >/dev/null
expect "no CRD" prints '' field crds '.items[*].metadata.name'
say "Farrier is uninstalled, and has left nothing in the cluster."
