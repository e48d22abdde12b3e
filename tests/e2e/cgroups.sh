# shellcheck shell=bash
# Cgroups below the caller's own, in each hierarchy of cgroup v1. Sourced.

# Each as its controllers, such as cpu,cpuacct.
hierarchies() { awk -F: '$2 != "" && $2 !~ /name=/ { print $2 }' /proc/self/cgroup; }

own_cgroups() {
  local hierarchy own mounted
  for hierarchy in $(hierarchies); do
    own=$(sed -n "s/^[0-9]*:$hierarchy://p" /proc/self/cgroup)
    # In a container, only a part of the hierarchy is mounted.
    mounted=$(findmnt --noheadings --first-only --output FSROOT "/sys/fs/cgroup/$hierarchy" || true)
    echo "/sys/fs/cgroup/$hierarchy/${own#"$mounted"}"
  done
}

cgroup_obstacle() {
  local controller own
  for controller in cpu cpuacct cpuset memory devices freezer pids; do
    if ! grep -qw $controller <<<"$(hierarchies)"; then
      echo "it needs cgroup v1, where this machine has no $controller controller"
      return
    fi
  done
  while read -r own; do
    [ -w "$own/cgroup.procs" ] || { echo "the cgroup $own is not writable" && return; }
  done < <(own_cgroups)
}

make_cgroup() {
  local own file
  while read -r own; do
    mkdir "$own/$1"
    # A new cpuset is empty, and takes no process.
    for file in cpuset.cpus cpuset.mems; do
      [ ! -f "$own/$file" ] || cat "$own/$1/../$file" >"$own/$1/$file"
    done
  done < <(own_cgroups)
}

join_cgroup() {
  local owns own
  mapfile -t owns < <(own_cgroups)
  for own in "${owns[@]}"; do echo $BASHPID >"$own/$1/cgroup.procs"; done
}

# Only an empty cgroup can be removed, so this also waits for killed processes to be gone.
remove_cgroup() {
  local own deadline=$((SECONDS + 60))
  while read -r own; do
    while [ -d "$own/${1:?}" ] && ! find "$own/$1" -depth -type d -delete 2>/dev/null; do
      [ $SECONDS -le $deadline ] || { echo "e2e: the cgroup $own/$1 is still in use" >&2 && return 1; }
      sleep 0.1
    done
  done < <(own_cgroups)
}
