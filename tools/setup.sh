# shellcheck shell=bash
# What ./dev installs. Sourced, not run.

# shellcheck disable=SC2034 # ./dev reads these.
{
  BUILD_PACKAGES=(
    cmake g++ mold ninja-build pkgconf
    libarchive-dev libasio-dev libcctz-dev libclblast-dev libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libfmt-dev
    libncurses-dev libre2-dev
    libsimdjson-dev libspdlog-dev libssl-dev libyaml-cpp-dev nlohmann-json3-dev ocl-icd-opencl-dev
    prometheus-cpp-dev tzdata
    libgmock-dev libgtest-dev librapidcheck-dev
  )
  CLUSTER_PACKAGES=(ca-certificates openssl pocl-opencl-icd)
  IMAGE_PACKAGES=(ca-certificates libclblast1 ocl-icd-libopencl1 openssl tzdata)
  DEMO_TEST_PACKAGES=(chromium fish fonts-dejavu-core tmux zsh)
  LINT_PACKAGES=("${BUILD_PACKAGES[@]}" clang-format-19 clang-tidy-19 shellcheck)
}
KUBERNETES_VERSION=1.34.3
HELM_VERSION=4.2.0
NVML_VERSION=13.2.51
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
  command -v dpkg-query >/dev/null || die "this needs Debian 12; elsewhere, install the equivalents of: $*"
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
}
