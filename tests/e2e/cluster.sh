# shellcheck shell=bash
# A control plane and its nodes, on a bridge that has no way out. Sourced, with $dir set.

# The address of the Service "kubernetes", so that pods reach the API server with no kube-proxy.
address=10.96.0.1
# shellcheck source=tools/control-plane.sh
source tools/control-plane.sh

make_network() {
  ip link set lo up
  ip address add $address/32 dev lo
  ip link add name hub address 02:00:00:00:00:00 up type bridge
  ip address add 10.77.0.1/16 dev hub
}

# Privileged pods stay forbidden: the kernel is this machine's, and they could write to it.
start_servers() {
  echo 443 >"$dir/port"
  start_control_plane --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction \
    --kubelet-preferred-address-types=InternalIP \
    --kubelet-client-certificate="$dir/admin.crt" --kubelet-client-key="$dir/admin.key"
  start kube-controller-manager --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false \
    --root-ca-file="$dir/ca.crt" --flex-volume-plugin-dir="$dir/flex"
}

# start_cluster NODE... A node's name begins with the vendor of its GPUs: nvidia or amd.
start_cluster() {
  local node number=0 images
  nodes=("$@")
  tests/e2e/images.sh "$dir/images" >"$dir/images.log" &
  images=$!
  make_network
  start_servers
  wait $images || fail "the images could not be built"
  for node in "${nodes[@]}"; do
    add_user "$node" "/CN=system:node:$node/O=system:nodes"
    start_as "$node" tests/e2e/node.sh "$dir" "$node" $((++number))
  done
  for node in "${nodes[@]}"; do
    await "$node to be Ready" prints True field "node/$node" '.status.conditions[?(@.type=="Ready")].status'
  done
}

# on_node NODE PATH: where that file of the node is.
on_node() { echo "$dir/$1/root$2"; }

# log_as_kernel NODE MESSAGE
log_as_kernel() {
  local uptime
  read -r uptime _ </proc/uptime
  printf '3,%d,%s0000,-;%s\n' "$(wc -l <"$dir/$1/kmsg")" "${uptime/./}" "$2" >>"$dir/$1/kmsg"
}

# The node's boots and what its workloads did, in order.
journal() { paste -sd ' ' "$(on_node "$1" /var/log/e2e/journal)"; }

boot_id() { cat "$dir/$1/boot_id"; }

reboot_requests() { wc -l <"$(on_node "$1" /var/lib/farrier/reboot-requests)"; }
