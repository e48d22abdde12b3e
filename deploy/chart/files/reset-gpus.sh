#!/bin/sh
# Resets the GPUs at the PCI addresses given. It runs in the host's mount namespace, once the agent
# has seen that no process has them open.
set -eu
sys=${FARRIER_SYS:-/sys}

reset_nvidia() {
  # NVIDIA's GPU Operator keeps the driver and its tools under this folder.
  if [ -x /run/nvidia/driver/usr/bin/nvidia-smi ] && ! command -v nvidia-smi >/dev/null; then
    chroot /run/nvidia/driver nvidia-smi --gpu-reset --id="$1"
  else
    nvidia-smi --gpu-reset --id="$1"
  fi
}

# Reading this file is what resets the GPU, with the rest of its hive.
reset_amd() {
  for card in "$sys/bus/pci/devices/$1"/drm/card*; do
    result=$(cat "$sys/kernel/debug/dri/${card##*card}/amdgpu_gpu_recover")
    [ "$result" = 0 ] || { echo "amdgpu answered $result for $1" >&2 && return 1; }
  done
}

# Bound again even if the reset fails, so that the GPU is not left without a driver.
reset_intel() {
  status=0
  echo "$1" >"$sys/bus/pci/drivers/$2/unbind"
  echo 1 >"$sys/bus/pci/devices/$1/reset" || status=1
  echo "$1" >"$sys/bus/pci/drivers/$2/bind"
  return $status
}

for address in "$@"; do
  driver=$(basename "$(readlink "$sys/bus/pci/devices/$address/driver")")
  case $driver in
    nvidia) reset_nvidia "$address" ;;
    amdgpu) reset_amd "$address" ;;
    xe | i915) reset_intel "$address" "$driver" ;;
    *) echo "$address has no driver that this can reset" >&2 && exit 1 ;;
  esac
done
