#pragma once

#include "base/codec.h"
#include "model/agent_state.h"
#include "model/node_report.h"
#include "model/schema/limits.h"
#include "model/wire/power.h"

/// The JSON of a NodeReport, and of an agent's state file.
namespace farrier::codec {

template <>
inline constexpr auto kFields<Fault> = [](auto& fault, auto field) {
  field("address", fault.address, "The PCI address of the GPU, if the driver gave one.");
  field("device", fault.device,
        "The faulty device if it is not a GPU: a port such as mlx5_0/1, or host.");
  field("code", fault.code, "The code of the fault, such as Xid119.");
  field("action", fault.action,
        "The action that the fault calls for. None and RestartApp leave the node in service.");
  field("count", fault.count, "How many times the fault was logged.");
  field("message", fault.message, "What the fault means.");
  field("advice", fault.advice, "What a person should do about the fault.");
  field("rule", fault.rule, "The file that has the fault's rule.");
  field("line", fault.line, "The log line or the reading that decided the action.");
  field("process", fault.process,
        "The last process that was named with the fault. A workload chooses this text, so do not "
        "trust it.");
  field("measured", fault.measured,
        "True if the fault comes from a sensor, so that a good reading closes it.");
  field("firstSeen", fault.firstSeen, "When the fault got its present action.");
  field("lastSeen", fault.lastSeen, "When the fault was last logged.");
  field("bootId", fault.bootId, "The ID of the boot in which the fault was last logged.");
  field(
      "historical", fault.historical,
      "True if the fault was logged only before the agent first ran. Farrier does not act on it.");
  field("dismissed", fault.dismissed,
        "True if a person returned the node to service in spite of this fault.");
  field("drainAfterSeconds", fault.drainAfterSeconds,
        "Set for a temporary fault. Farrier drains the node only if the fault lasts this long.");
  field("pods", fault.pods, "The uids of the pods that had the GPU open when the fault happened.");
};

template <>
inline constexpr auto kFields<FaultOverride> = [](auto& change, auto field) {
  field("code", change.code, "The code of the fault.");
  field("action", change.action, "The action to use in place of the one in the fault's rule.");
  field("silence", change.silence, "True if the fault is hidden.");
};

template <>
inline constexpr auto kFields<Gpu> = [](auto& gpu, auto field) {
  field("address", gpu.address, "The GPU's PCI address.");
  field("vendor", gpu.vendor, "The GPU's vendor: amd, intel or nvidia.");
  field("deviceId", gpu.deviceId, "The PCI device ID, in hexadecimal.");
  field("model", gpu.model,
        "The name of the GPU's model. It is absent if Farrier's catalog does not know the device.");
  field("driver", gpu.driver, "The kernel driver. It is absent if no driver is bound to the GPU.");
  field("serial", gpu.serial, "The board's serial number, if it has a real one.");
  field("uuid", gpu.uuid, "The chip's identifier, if it has a real one.");
  field("driverVersion", gpu.driverVersion,
        "The driver's version. It is absent for a driver that is part of the kernel.");
  field("firmware", gpu.firmware, "The VBIOS version.");
  field("hive", gpu.hive, "The ID of the GPU's hive. GPUs in the same hive are reset together.");
};

template <>
inline constexpr auto kFields<Nic> = [](auto& nic, auto field) {
  field("name", nic.name, "The device and the port, such as mlx5_0/1.");
  field("state", nic.state, "The state of the port, as the kernel gives it.");
  field("up", nic.up, "True if the port is active.");
  field("gigabits", nic.gigabits, "The rate of the port, in Gb/s.");
  field("firmware", nic.firmware, "The firmware version of the port's device.");
};

template <>
inline constexpr auto kFields<GpuUser> = [](auto& user, auto field) {
  field("gpu", user.gpu, "The GPU's PCI address.");
  field("podUid", user.podUid, "The UID of the pod, as it appears in the pod's cgroup.");
};

template <>
inline constexpr auto kFields<WorkingGpu> = [](auto& gpu, auto field) {
  field("address", gpu.address, "The GPU's PCI address.");
  field("watts", gpu.watts, "The median draw, in watts.");
  field("capWatts", gpu.capWatts, "The median power limit, in watts.");
  field("celsius", gpu.celsius, "The median temperature of the hottest sensor.");
  field("megahertz", gpu.megahertz, "The median core clock, in MHz.");
  field("throttledBy", gpu.throttledBy, "What lowered the clock in most of the samples.");
};

template <>
inline constexpr auto kFields<RankActivity> = [](auto& rank, auto field) {
  field("podUid", rank.podUid, "The UID of the pod.");
  field("gpus", rank.gpus,
        "The readings of each GPU, over the last 30 samples in which it worked for the pod.");
  field("errors", rank.errors,
        "The errors that the pod's GPUs and the node's ports have counted since the pod began.",
        maxProperties(16));
  field("quietSince", rank.quietSince,
        "Since when none of the pod's GPUs has worked, and the node has had no traffic.");
  field("waitingGpus", rank.waitingGpus,
        "While the pod is quiet, the number of its GPUs that look busy, but draw little power.");
  field("idleGpus", rank.idleGpus, "While the pod is quiet, the addresses of its other GPUs.");
};

template <>
inline constexpr auto kFields<OrderResult> = [](auto& result, auto field) {
  field("id", result.id, "The ID of the order.");
  field("outcome", result.outcome,
        "What became of the order. Refused means that the agent's last check failed, and the agent "
        "may still carry out the order later.");
  field("message", result.message, "Why the order was refused or failed.");
  field("time", result.time, "When the agent decided.");
};

template <>
inline constexpr auto kFields<NodeReportStatus> = [](auto& status, auto field) {
  field("bootId", status.bootId, "The ID of the boot that the report is from.");
  field("agentVersion", status.agentVersion, "The version of the agent.");
  field("updatedAt", status.updatedAt,
        "When the agent last wrote the report, which it does at least every 5 minutes. After 15 "
        "minutes, the agent counts as silent.");
  field("gpus", status.gpus, "The discrete GPUs that the agent finds in sysfs.", maxItems(256));
  field("faults", status.faults, "The open faults, one for each code and device.",
        maxItems(kMaxFaults));
  field("blindSpots", status.blindSpots,
        "The sources of faults that the agent cannot read. While there is one, the node's health "
        "is unknown.",
        maxItems(64));
  field("unreadable", status.unreadable,
        "Readings that failed, but do not make the node's health unknown. `farrier inspect` on the "
        "node says why they failed.",
        maxItems(64));
  field("orders", status.orders, "The results of recent orders.", maxItems(64));
  field("canReset", status.canReset,
        "True if the agent has a --reset-command with which to reset a GPU.");
  field("rebootProblem", status.rebootProblem,
        "Why a reboot would not work now, as far as the agent can tell.");
  field("resetProblem", status.resetProblem,
        "Why a GPU reset would not work now, as far as the agent can tell.");
  field("nvmlProblem", status.nvmlProblem, "Why the agent cannot read the NVIDIA GPUs.");
  field("driverFolder", status.driverFolder,
        "The host's folder with NVIDIA's libraries, for a test pod that no device plugin sets up.");
  field("migInstances", status.migInstances,
        "The number of MIG instances of each GPU that has MIG enabled, by PCI address.",
        maxProperties(256));
  field("users", status.users,
        "The pods that have each GPU open. They are listed only while a fault calls for a reset, "
        "and only if the agent could read every process.");
  field("nics", status.nics, "The ports of the node's RDMA devices.", maxItems(64));
  field("unclaimedUse", status.unclaimedUse,
        "The GPUs that are used by a process outside every pod that requested a GPU.");
  field(
      "blindToProcesses", status.blindToProcesses,
      "True if the agent cannot see the host's processes, so that unclaimedUse may be incomplete.");
  field("counters", status.counters,
        "The error counters that are not zero, by device and name. A change in them alone does not "
        "cause a new report.",
        maxProperties(256));
  field("power", status.power, "The node's power limits, and the result of the last power order.");
  field("clockSkewSeconds", status.clockSkewSeconds,
        "How far the node's clock is ahead of the API server's, if they differ by more than 5 "
        "seconds. The times in this report already follow the API server's clock.");
  field("evidence", status.evidence,
        "The files about faults that the agent has kept, for `farrier rma` to fetch.");
  field("ranks", status.ranks, "What each pod of a job does with its GPUs.", maxItems(64));
};

template <>
inline constexpr auto kFields<AgentState> = [](auto& state, auto field) {
  field("version", state.version);
  field("bootId", state.bootId);
  field("cursor", state.cursor);
  field("historyUnread", state.historyUnread);
  field("faults", state.faults);
  field("orders", state.orders);
  field("ordersLostInBoot", state.ordersLostInBoot);
  field("powerOrder", state.powerOrder);
  field("originals", state.originals);
  field("wattHoursByDay", state.wattHoursByDay);
  field("knownGpus", state.knownGpus);
  field("portsSeenUp", state.portsSeenUp);
  field("mostPortsUp", state.mostPortsUp);
  field("counterValues", state.counterValues);
  field("counterRises", state.counterRises);
  field("portAddresses", state.portAddresses);
  field("portsAwaited", state.portsAwaited);
  field("portsDriverless", state.portsDriverless);
  field("knownDisks", state.knownDisks);
  field("machine", state.machine);
  field("awaitsRecall", state.awaitsRecall);
  field("ordersInDoubt", state.ordersInDoubt);
};

}  // namespace farrier::codec
