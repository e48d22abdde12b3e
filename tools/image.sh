# shellcheck shell=bash
# Makes container images out of this machine's files, with tar alone. Sourced, from the repository's
# root. new_image starts one in $rootfs, the add functions fill it, and save_image ends it.
LIBRARIES=/usr/lib/$(uname -m)-linux-gnu
umask 022

# new_image EMPTY_FOLDER
new_image() {
  local name
  rootfs=$1/rootfs
  mkdir -p "$rootfs"/{etc,usr/bin,usr/local/bin,usr/lib64} "$rootfs$LIBRARIES"
  mkdir -m 1777 "$rootfs/tmp"
  for name in bin lib lib64; do ln -s usr/$name "$rootfs/$name"; done
  printf '%s\n' root:x:0:0::/tmp:/bin/sh farrier:x:65532:65532::/tmp:/bin/sh >"$rootfs/etc/passwd"
  printf '%s\n' root:x:0: farrier:x:65532: >"$rootfs/etc/group"
}

# add_file SOURCE [PATH]. A link is followed, since its target may not be in the image.
add_file() { [ -e "$rootfs${2:-$1}" ] || install -D "$1" "$rootfs${2:-$1}"; }

add_folder() { mkdir -p "$rootfs$1" && cp --archive "$1/." "$rootfs$1"; }

# The image has no ld.so.cache, so each library goes where the loader looks without one.
add_dependencies() {
  local needed name arrow path
  # ldd fails on a static program, which needs nothing.
  needed=$(ldd "$1" 2>/dev/null) || return 0
  while read -r name arrow path _; do
    if [ "$path" = not ]; then
      echo "image: $1 needs $name, which is not installed" >&2
      return 1
    elif [ "$arrow" = "=>" ]; then
      add_file "$path" "$LIBRARIES/$name"
    elif [[ $name == /* ]]; then
      add_file "$name"
    fi
  done <<<"$needed"
}

# add_programs NAME_OR_PATH...
add_programs() {
  local program path
  for program in "$@"; do
    path=$(type -P "$program") || { echo "image: there is no program $program" >&2 && return 1; }
    add_file "$path" "/usr/bin/${program##*/}"
    add_dependencies "$path"
  done
}

# add_libraries NAME... For those that a program loads at run time, which ldd cannot see.
add_libraries() {
  local name
  for name in "$@"; do
    add_file "$LIBRARIES/$name"
    add_dependencies "$LIBRARIES/$name"
  done
}

# Mozilla's authorities only: this machine's bundle may also hold some of its owner's.
add_authorities() {
  mkdir -p "$rootfs/etc/ssl/certs" "$rootfs/usr/lib/ssl"
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$rootfs/etc/ssl/certs/ca-certificates.crt"
  ln -s /etc/ssl/certs/ca-certificates.crt "$rootfs/usr/lib/ssl/cert.pem"
}

add_farrier() {
  add_programs build/bin/farrier{,-agent,-controller,-burn}
  add_libraries libOpenCL.so.1 libclblast.so.1
  # For the chart's reboot and reset commands, and reset-gpus.sh.
  add_programs /bin/sh /usr/bin/{nsenter,basename,cat,readlink} /usr/sbin/chroot
  add_folder /usr/share/zoneinfo
  add_authorities
}

json_strings() { printf '"%s"\n' "$@" | paste -sd,; }

# save_image TAR NAME:TAG COMMAND [VARIABLE=VALUE...]. The format is that of `docker save`.
save_image() {
  local folder=${rootfs%/*} command digest architecture
  local pack=(tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0)
  read -ra command <<<"$3"
  "${pack[@]}" --file "$folder/layer.tar" --directory "$rootfs" .
  digest=$(openssl dgst -sha256 -r "$folder/layer.tar")
  architecture=$(dpkg --print-architecture)
  cat >"$folder/config.json" <<END
{
  "architecture": "$architecture",
  "os": "linux",
  "config": {
    "Cmd": [$(json_strings "${command[@]}")],
    "Env": [$(json_strings PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:4}")]
  },
  "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}
}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$2\"], \"Layers\": [\"layer.tar\"]}]" \
    >"$folder/manifest.json"
  "${pack[@]}" --file "$1" --directory "$folder" manifest.json config.json layer.tar
  rm -r "$rootfs" "$folder"/{manifest.json,config.json,layer.tar}
}
