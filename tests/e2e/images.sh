#!/usr/bin/env bash
# Builds the images that every node is given. Each line of the file `aliases` gives one another name.
#   images.sh FOLDER
set -euo pipefail
# shellcheck source=tools/image.sh
source tools/image.sh
images=$1 stand_ins=build/tests/e2e
mkdir "$images"

# A program that is already there keeps its name.
add_busybox() {
  add_programs "$BUSYBOX"
  "$rootfs/usr/bin/busybox" --install "$rootfs/usr/bin"
}

# The stand-in for NVRTC has g++ compile the kernels.
add_compiler() {
  local name library
  add_programs /usr/bin/{g++,as,ld}
  add_file /usr/include/stdc-predef.h
  for name in cc1plus collect2 liblto_plugin.so; do
    name=$(g++ -print-prog-name=$name)
    [ -e "$name" ] || name=$(g++ -print-file-name="$name")
    add_file "$name"
    needed_by "$name" | while read -r library; do add_libraries "$library"; done
  done
}

# The stand-in for the driver's libcuda also has the calls of CUDA's other libraries. So these are
# empty, and only need it.
add_cuda_runtime() {
  local name
  for name in cudart nvrtc cublas cublasLt; do
    ld -shared --no-as-needed "$stand_ins/libcuda.so.1" -o "$rootfs$LIBRARIES/lib$name.so.12"
  done
}

cp "build/dist/farrier-$VERSION-$ARCHITECTURE.oci.tar" "$images/farrier.tar"
# What the upgrade starts from: an earlier release's programs, if they are given.
if [ -n "${FARRIER_PREVIOUS_PROGRAMS:-}" ]; then
  FARRIER_IMAGE_PROGRAMS=$FARRIER_PREVIOUS_PROGRAMS TMPDIR=$images tools/image "$images/previous.tar" farrier:previous
else
  echo "$(full_name "farrier:$VERSION") $(full_name farrier:previous)" >"$images/aliases"
fi

# The workloads' image, and each pod's sandbox.
new_image "$images"
add_busybox
add_programs /usr/bin/flock
install tests/e2e/vendor-bin/hold-gpus "$rootfs/usr/bin"
save_image "$images/busybox.tar" e2e.invalid/busybox:1 "sleep inf"

# For all of the GPU Operator's pods. The driver's pod shows these files at /run/nvidia/driver.
new_image "$images"
add_programs /usr/bin/{bash,flock,mount} "$stand_ins/nvidia-device-plugin"
# readelf warns of harmless oddities in some builds of it.
add_programs "$(command -v kubectl)" 2>/dev/null
add_busybox
install tests/e2e/vendor-bin/* "$rootfs/usr/bin"
install "$stand_ins"/lib{cuda,nvidia-ml}.so.1 "$rootfs$LIBRARIES"
save_image "$images/operator.tar" e2e.invalid/operator:1 sh

# NVIDIA's runtime image, which has none of the driver's libraries and none of Farrier's. It also
# gets a stand-in for a vendor's tool.
new_image "$images"
add_compiler
add_busybox
add_libraries libm.so.6 libstdc++.so.6 libgcc_s.so.1
add_cuda_runtime
install "$stand_ins/libnccl.so.2" "$rootfs$LIBRARIES"
install tests/e2e/vendor-bin/dcgmi "$rootfs/usr/local/bin"
save_image "$images/vendor.tar" e2e.invalid/vendor:1 sh \
  NVIDIA_VISIBLE_DEVICES=all FAKE_GPUS=cuda TMPDIR=/tmp FARRIER_BURN_DURATION=2s
# It also goes by the name of each default test image for NVIDIA.
grep -rhoE '[a-z.]+/nvidia/cuda:[^"]+' src | sort -u | sed 's|^|e2e.invalid/vendor:1 |' >>"$images/aliases"
