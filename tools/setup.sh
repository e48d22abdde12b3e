# shellcheck shell=bash
# What ./dev installs. Sourced, not run.

# shellcheck disable=SC2034 # ./dev reads these.
{
  BUILD_PACKAGES=(
    ccache cmake g++ mold ninja-build pkgconf
    libasio-dev libcli11-dev libcpp-httplib-dev libcurl4-openssl-dev libfmt-dev libre2-dev
    libsimdjson-dev libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev ocl-icd-opencl-dev
    libgmock-dev libgtest-dev librapidcheck-dev
  )
  CLUSTER_PACKAGES=(ca-certificates etcd-server openssl pocl-opencl-icd)
  LINT_PACKAGES=("${BUILD_PACKAGES[@]}" clang-format-19 clang-tidy-19 shellcheck)
}
KUBERNETES_VERSION=1.34.3
HELM_VERSION=4.2.0
FARRIER_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/farrier
export FARRIER_CACHE

die() {
  echo "dev: $*" >&2
  exit 1
}

need_packages() {
  local package missing=() root=()
  command -v dpkg-query >/dev/null || die "this needs Debian 12; elsewhere, install the equivalents of: $*"
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${root[@]}" apt-get -qq update
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# Leaves the four programs on PATH. Those from conda-forge go first, so that their versions match.
need_kubernetes() {
  local program missing=() prefix=$FARRIER_CACHE/kubernetes-$KUBERNETES_VERSION-helm-$HELM_VERSION
  for program in kube-apiserver kube-scheduler kubectl helm; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ ! -f "$prefix/complete" ]; then
    command -v micromamba >/dev/null ||
      die "install micromamba, or put these on PATH: ${missing[*]} (Kubernetes $KUBERNETES_VERSION, Helm $HELM_VERSION)"
    echo "Installing Kubernetes $KUBERNETES_VERSION and Helm $HELM_VERSION from conda-forge"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION" \
      "kubernetes-helm=$HELM_VERSION" >/dev/null
    touch "$prefix/complete"
  fi
  PATH=$prefix/bin:$PATH
}
