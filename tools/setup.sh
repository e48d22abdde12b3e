# shellcheck shell=bash
# What ./dev installs. Sourced, not run.

# shellcheck disable=SC2034 # ./dev reads these.
{
  LIBRARY_PACKAGES=(
    libarchive-dev libcctz-dev libclblast-dev libcli11-dev
    libcurl4-openssl-dev libfmt-dev libncurses-dev libre2-dev
    libsimdjson-dev libspdlog-dev libssl-dev libyaml-cpp-dev nlohmann-json3-dev ocl-icd-opencl-dev
    prometheus-cpp-dev tzdata
    libcpp-httplib-dev libgmock-dev libgtest-dev librapidcheck-dev
  )
  # Debian 12's default Boost has no PFR.
  if grep -qs '^12\.' /etc/debian_version; then LIBRARY_PACKAGES+=(libboost1.81-dev); else LIBRARY_PACKAGES+=(libboost-dev); fi
  BUILD_PACKAGES=(ccache cmake g++ mold ninja-build pkgconf "${LIBRARY_PACKAGES[@]}")
  CLUSTER_PACKAGES=(ca-certificates openssl pocl-opencl-icd)
  SLURM_PACKAGES=(iproute2 munge pocl-opencl-icd slurm-client slurmctld slurmd)
  IMAGE_PACKAGES=(ca-certificates libclblast1 ocl-icd-libopencl1 tzdata)
  DEMO_TEST_PACKAGES=(chromium fish fonts-dejavu-core tmux zsh)
  LINT_PACKAGES=("${BUILD_PACKAGES[@]}" clang-format-19 clang-tidy-22 libnghttp2-dev shellcheck)
}
KUBERNETES_VERSION=1.34.3
HELM_VERSION=4.2.0
NVML_VERSION=13.2.51
NCCL_VERSION=2.22.3.1
CUDA_HEADERS=(
  cuda-cccl_linux-64=13.2.75 cuda-crt-dev_linux-64=13.2.78 cuda-cudart-dev_linux-64=13.2.75
  cuda-nvrtc-dev=13.2.51 libcublas-dev=13.3.0.5
)
FARRIER_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/farrier

die() {
  echo "dev: $*" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  else
    command -v sudo >/dev/null || die "as root, run: $*"
    sudo "$@"
  fi
}

need_packages() {
  local package missing=()
  command -v dpkg-query >/dev/null || die "this needs Debian 12 or 13; elsewhere, install the equivalents of: $*"
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  as_root sh -c "apt-get -qq update &&
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ${missing[*]}" >/dev/null
}

# Leaves a package's files in $FARRIER_CACHE/PACKAGE. To install it would start its system services.
need_unpacked() {
  local prefix=$FARRIER_CACHE/$1
  [ ! -f "$prefix/complete" ] || return 0
  echo "Unpacking Debian's $1"
  rm -rf "$prefix" && mkdir -p "$prefix"
  (
    cd "$prefix" || exit
    apt-get -qq download "$1" 2>/dev/null || { as_root apt-get -qq update && apt-get -qq download "$1"; }
    dpkg-deb --extract ./*.deb .
  ) || return
  touch "$prefix/complete"
}

# unpack_from_suite SUITE EMPTY_FOLDER PACKAGE... Another release's packages, from this machine's
# Debian mirror into FOLDER/root. It installs nothing.
unpack_from_suite() (
  cd "$2" || exit
  # shellcheck disable=SC2016 # apt fills in the field.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  [ -n "$mirror" ] || die "apt knows no Debian mirror; run apt-get update"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download "${@:3}" || exit
  for package in ./*.deb; do dpkg-deb --extract "$package" root && dpkg-deb --show "$package" || exit; done
)

# Debian 12's etcd is too old for the API server to answer consistent lists from its cache, which a
# large cluster depends on.
need_recent_etcd() {
  local prefix=$FARRIER_CACHE/etcd-trixie
  if [ ! -f "$prefix/complete" ]; then
    need_packages debian-archive-keyring
    rm -rf "$prefix" && mkdir -p "$prefix"
    unpack_from_suite trixie "$prefix" etcd-server || die "cannot get Debian 13's etcd"
    touch "$prefix/complete"
  fi
  PATH=$prefix/root/usr/bin:$PATH
}

# Leaves FARRIER_SYSROOT at Debian's libraries for arm64. They are unpacked by an apt of their own, so
# that this machine's stays as it is.
need_arm64() {
  local packages=("${LIBRARY_PACKAGES[@]}" "${IMAGE_PACKAGES[@]}" coreutils dash libstdc++-12-dev util-linux)
  local prefix file
  need_packages g++-aarch64-linux-gnu qemu-user
  prefix=$FARRIER_CACHE/arm64-$(cksum <<<"${packages[*]}" | cut -d ' ' -f 1)
  export FARRIER_SYSROOT=$prefix/root
  [ ! -f "$prefix/complete" ] || return 0
  echo "Unpacking Debian's libraries for arm64"
  rm -rf "$prefix" && mkdir -p "$prefix"/{lists/partial,archives/partial,root/usr/{bin,sbin,lib}} && touch "$prefix/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State=$prefix" -o "Dir::State::status=$prefix/status" -o "Dir::Cache=$prefix")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${packages[@]}" >/dev/null
  ln -s usr/{bin,sbin,lib} "$FARRIER_SYSROOT"
  for file in "$prefix"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar --extract --keep-directory-symlink --directory "$FARRIER_SYSROOT"
  done
  # An absolute link would lead to this machine's own file.
  find "$FARRIER_SYSROOT/usr" -type l -lname '/*' | while read -r file; do
    ln -sfnr "$FARRIER_SYSROOT$(readlink "$file")" "$file"
  done
  touch "$prefix/complete"
}

# need_server PROGRAM PACKAGE
need_server() {
  ! command -v "$1" >/dev/null || return 0
  need_unpacked "$2" && PATH=$FARRIER_CACHE/$2/usr/bin:$PATH
}

# The linters for the dashboard, and what drives Chromium.
need_node_modules() {
  command -v npm >/dev/null || need_packages nodejs npm
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent
}

# from_conda_forge PREFIX WHAT_TO_DO_INSTEAD ARG...
from_conda_forge() {
  local prefix=$1 instead=$2
  shift 2
  [ ! -f "$prefix/complete" ] || return 0
  command -v micromamba >/dev/null || die "install micromamba, or $instead"
  echo "Installing from conda-forge: $*"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null || return
  touch "$prefix/complete"
}

# need_kubernetes [PROGRAM...]. Leaves those and the four below on PATH. Those from conda-forge go
# first, so that their versions match.
need_kubernetes() {
  local program missing=() prefix=$FARRIER_CACHE/kubernetes-$KUBERNETES_VERSION-helm-$HELM_VERSION
  for program in kube-apiserver kube-scheduler kubectl helm "$@"; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  from_conda_forge "$prefix" \
    "put these on PATH: ${missing[*]} (Kubernetes $KUBERNETES_VERSION, Helm $HELM_VERSION)" \
    "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION" \
    "kubernetes-helm=$HELM_VERSION" || return
  PATH=$prefix/bin:$PATH
}

# Leaves NVML_INCLUDE_DIR and CUDA_INCLUDE_DIR at NVIDIA's headers, which only the tests need.
need_nvidia_headers() {
  local prefix=$FARRIER_CACHE/nvml-$NVML_VERSION
  if [ -z "${NVML_INCLUDE_DIR:-}" ]; then
    from_conda_forge "$prefix" "set NVML_INCLUDE_DIR to a folder with nvml.h from CUDA 13" \
      --no-deps "cuda-nvml-dev=$NVML_VERSION"
    NVML_INCLUDE_DIR=$(dirname "$prefix"/targets/*/include/nvml.h)
  fi
  prefix=$FARRIER_CACHE/cuda-headers-$(cksum <<<"${CUDA_HEADERS[*]}" | cut -d ' ' -f 1)
  if [ -z "${CUDA_INCLUDE_DIR:-}" ]; then
    from_conda_forge "$prefix" "set CUDA_INCLUDE_DIR to the include folder of CUDA 13" \
      --no-deps "${CUDA_HEADERS[@]}"
    CUDA_INCLUDE_DIR=$(dirname "$prefix"/targets/*/include/cublasLt.h)
  fi
  prefix=$FARRIER_CACHE/nccl-$NCCL_VERSION
  if [ -z "${NCCL_INCLUDE_DIR:-}" ]; then
    from_conda_forge "$prefix" "set NCCL_INCLUDE_DIR to a folder with nccl.h" --no-deps "nccl=$NCCL_VERSION"
    NCCL_INCLUDE_DIR=$prefix/include
  fi
}
