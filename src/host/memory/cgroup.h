#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// The uid of the pod in a cgroup's path, under either cgroup driver; empty if there is none.
std::string podUidIn(std::string_view cgroupPath);
/// Such as "job_1207", which stands in for a pod's UID; empty outside a job of the host's slurmd.
std::string slurmJobIn(std::string_view cgroupPath);

/// Fills in the holder's process name and pod.
void identifyHolder(Probe& probe, MemoryHolder& holder);

/// Each region's use and capacity, and each pod's charge.
void readDmem(Probe& probe, const HostSample& previous, HostSample& sample);

}  // namespace farrier::host
