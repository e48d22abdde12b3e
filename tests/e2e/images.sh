#!/usr/bin/env bash
# Builds the images that every node is given.
#   images.sh FOLDER
set -euo pipefail
# shellcheck source=tools/image.sh
source tools/image.sh
images=$1
mkdir "$images"

add_busybox() {
  local applet
  add_programs "$BUSYBOX"
  for applet in $("$BUSYBOX" --list); do
    [ -e "$rootfs/usr/bin/$applet" ] || ln -s busybox "$rootfs/usr/bin/$applet"
  done
}

# PoCL compiles each kernel when it first runs, and links it with ld against the C library.
add_pocl() {
  local file
  add_file /etc/OpenCL/vendors/pocl.icd
  add_libraries "$(cat /etc/OpenCL/vendors/pocl.icd)"
  # On x86, libm.so names it.
  [ ! -e "$LIBRARIES/libmvec.so.1" ] || add_libraries libmvec.so.1
  add_folder "$LIBRARIES/pocl"
  add_folder /usr/share/pocl
  add_programs /usr/bin/ld
  for file in "$LIBRARIES"/{libc.so,libm.so,libc_nonshared.a} \
    /usr/lib/gcc/"${LIBRARIES##*/}"/*/{crtbegin.o,libgcc.a,libgcc_s.so}; do
    add_file "$file"
  done
}

cp "build/dist/farrier-$VERSION-$ARCHITECTURE.oci.tar" "$images/farrier.tar"
# What the upgrade starts from: an earlier release's programs, if they are given.
FARRIER_IMAGE_PROGRAMS=${FARRIER_PREVIOUS_PROGRAMS:-} TMPDIR=$images tools/image "$images/previous.tar" farrier:previous

# The workloads' image, and each pod's sandbox.
new_image "$images"
add_busybox
save_image "$images/busybox.tar" e2e.invalid/busybox:1 "sleep inf"

# Two CPU devices stand in for a node's two GPUs. farrier-burn is copied in when the pod starts.
new_image "$images"
add_libraries libOpenCL.so.1 libclblast.so.1
add_pocl
save_image "$images/test.tar" e2e.invalid/test:1 true \
  "POCL_DEVICES=pthread pthread" FARRIER_BURN_DEVICE_TYPE=cpu FARRIER_BURN_DURATION=2s

# A GPU vendor's image has none of Farrier's libraries. Stand-ins for its tools go in vendor-bin/.
new_image "$images"
add_busybox
add_libraries libm.so.6 libstdc++.so.6 libgcc_s.so.1
install tests/e2e/vendor-bin/* "$rootfs/usr/local/bin"
save_image "$images/vendor.tar" e2e.invalid/vendor:1 sh
