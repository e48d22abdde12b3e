#!/usr/bin/env bash
# A node's hardware: its disk, network card, GPUs and power switch. Boots the node, and does so
# again whenever its agent leaves a request.
#   node.sh DIR NAME NUMBER
set -euo pipefail
# shellcheck source=tests/e2e/cgroups.sh
source tests/e2e/cgroups.sh
dir=$1 name=$2 number=$3
home=$dir/$name root=$dir/$name/root cgroup=${dir##*/}/$name
requests=$root/var/lib/farrier/reboot-requests

case $name in
  nvidia-*) resource=nvidia.com/gpu driver=nvidia vendor=0x10de device=0x2330 class=0x030200 ;;
  amd-*) resource=amd.com/gpu driver=amdgpu vendor=0x1002 device=0x74a1 class=0x120000 ;;
  *) echo "$name does not begin with a vendor" >&2 && exit 2 ;;
esac

make_disk() {
  mkdir -p "$root"/{etc/cni/net.d,var/lib/farrier,var/log/e2e}
  cp tests/e2e/{containerd.toml,kubelet.yaml,init.sh} "$dir/ca.crt" "$root/etc"
  kubectl config view --kubeconfig "$dir/$name.kubeconfig" --flatten >"$root/etc/kubeconfig"
  echo root:x:0:0::/:/bin/sh >"$root/etc/passwd"
  tr -d - </proc/sys/kernel/random/uuid >"$root/etc/machine-id"
  echo 127.0.0.1 localhost >"$root/etc/hosts"
  touch "$root/etc/resolv.conf" "$requests"
}

make_gpus() {
  local bus gpu
  mkdir -p "$home/pci/drivers/$driver"
  for bus in 1b 2b; do
    gpu=$home/pci/devices/0000:$bus:00.0
    mkdir -p "$gpu/hwmon/hwmon0"
    echo "$vendor" >"$gpu/vendor"
    echo "$device" >"$gpu/device"
    echo "$class" >"$gpu/class"
    echo 55000 >"$gpu/hwmon/hwmon0/temp2_input"
    ln -s "../../drivers/$driver" "$gpu/driver"
  done
}

# Nodes and pods share one Ethernet segment, so nothing has to route or translate.
make_network() {
  touch "$home/net"
  unshare --net="$home/net" ip link set lo up
  ip link add name "node$number" master hub up type veth peer name eth0 netns "$home/net"
  nsenter --net="$home/net" ip -batch - <<END
link add name cni0 address 02:00:00:00:00:0$number up type bridge
link set eth0 master cni0 up
address add 10.77.$number.1/16 dev cni0
route add default via 10.77.0.1
END
  cat >"$root/etc/cni/net.d/bridge.conf" <<END
{
  "cniVersion": "1.0.0", "name": "e2e", "type": "bridge", "bridge": "cni0",
  "ipam": {
    "type": "host-local", "dataDir": "/run/ipam", "routes": [{"dst": "0.0.0.0/0", "gw": "10.77.0.1"}],
    "ranges": [[{"subnet": "10.77.0.0/16", "rangeStart": "10.77.$number.2", "rangeEnd": "10.77.$number.254"}]]
  }
}
END
}

power_on() {
  cat /proc/sys/kernel/random/uuid >"$home/boot_id"
  echo "5,0,0,-;Linux version $(uname -r)" >"$home/kmsg"
  echo boot >>"$root/var/log/e2e/journal"
  make_cgroup "$cgroup"
  (
    join_cgroup "$cgroup"
    exec nsenter --net="$home/net" unshare --mount --pid --uts --ipc --cgroup --fork --kill-child \
      tests/e2e/boot.sh "$home" "10.77.$number.1"
  ) &
  system=$!
}

power_off() {
  kill -KILL $system
  wait $system 2>/dev/null || true
  remove_cgroup "$cgroup"
}

# while_on COMMAND... Repeats the command until it succeeds. The scenario has the deadlines.
while_on() {
  until "$@"; do
    kill -0 $system 2>/dev/null || { echo "$name went down by itself" >&2 && exit 1; }
    sleep 0.3
  done
}

# A device plugin's job. The kubelet may zero the count when it registers, so this comes after.
offer_gpus() {
  kubectl patch node "$name" --subresource status --type json --patch "[
    {\"op\": \"test\", \"path\": \"/status/nodeInfo/bootID\", \"value\": \"$(cat "$home/boot_id")\"},
    {\"op\": \"add\", \"path\": \"/status/capacity/${resource/\//\~1}\", \"value\": \"2\"},
    {\"op\": \"add\", \"path\": \"/status/allocatable/${resource/\//\~1}\", \"value\": \"2\"}]"
}

asked_to_reboot() { [ "$(wc -l <"$requests")" -gt "$served" ]; }

make_disk
make_gpus
make_network
for ((served = 0; ; served++)); do
  power_on
  # Cheaper than asking the API server for as long as the images take to import.
  while_on test -s "$root/var/log/kubelet.log"
  while_on offer_gpus
  while_on asked_to_reboot
  power_off
done
