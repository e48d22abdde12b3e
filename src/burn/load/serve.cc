#include "burn/load/serve.h"

#include <linux/mempolicy.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>

#include "base/text.h"
#include "burn/load/loads.h"
#include "host/gpus.h"

namespace farrier::burn {
namespace {

// Copies from the other socket's memory would make a good PCIe link look slow.
void preferMemoryNear(const DeviceInfo& device) {
  const auto node =
      parseInteger(io::readValue(host::deviceFolder("/", device.address) / "numa_node"));
  if (!node || *node < 0 || *node > 62) return;
  const std::uint64_t mask = std::uint64_t{1} << *node;
  ::syscall(SYS_set_mempolicy, MPOL_PREFERRED, &mask, 64);
}

/// How long this process's threads have waited for a CPU so far; 0 if the kernel does not count it.
std::chrono::nanoseconds cpuWaitSoFar() {
  std::chrono::nanoseconds total{};
  for (const io::Path& thread : host::Probe::entries("/proc/self/task")) {
    const std::string counters = io::readValue(thread / "schedstat");
    if (const auto fields = split(counters, ' '); fields.size() > 1)
      total += std::chrono::nanoseconds(parseInteger(fields[1]).value_or(0));
  }
  return total;
}

class Server {
 public:
  Server(int channel, const OpenDevice& open) : channel_(channel), open_(open) {}

  void answer(const Task& task) {
    beat(true);
    const auto began = Clock::now();
    const auto waited = cpuWaitSoFar();
    Outcome outcome = perform(task);
    const std::chrono::duration<double> taken = Clock::now() - began;
    outcome.cpuWaitShare = std::clamp((cpuWaitSoFar() - waited) / taken, 0.0, 1.0);
    send({.outcome = std::move(outcome)});
  }

 private:
  Outcome perform(const Task& task) {
    if (task.load == Load::List) {
      auto devices = listDevices(task.device.backend, task.device.cpu);
      return devices ? Outcome{.devices = *devices}
                     : Outcome{.notOffered = devices.error().message};
    }
    const Pace pace(task, [this](bool settingUp) { beat(settingUp); });
    if (devices_.empty()) preferMemoryNear(task.device);
    const auto& device = opened(task.device);
    if (!device) return outcomeOf(Verdict::Inconclusive, device.error().message);
    switch (task.load) {
      case Load::Offer:
      case Load::Compute: return loadCompute(**device, task, pace);
      case Load::Memory: return loadMemory(**device, task, pace);
      case Load::Bandwidth: return loadBandwidth(**device, task, pace);
      case Load::Pcie: return loadPcie(**device, task, pace);
      case Load::Invite: return inviteRanks(task);
      case Load::AllReduce: return loadAllReduce(**device, task, pace);
      case Load::Link: break;
      case Load::List:
      case Load::Open: return checkIdle(**device);
    }
    // A GPU in exclusive mode lets in no process but its own worker.
    const auto& peer = opened(task.peer);
    if (!peer) return {.notOffered = "its peer cannot be opened: " + peer.error().message};
    pace.beat();
    return loadLink(**device, **peer, task, pace);
  }

  const Result<std::unique_ptr<Device>>& opened(const DeviceInfo& info) {
    if (!devices_.contains(info.index)) devices_.emplace(info.index, open_(info));
    return devices_.at(info.index);
  }

  void beat(bool settingUp) {
    const bool changed = std::exchange(settingUp_, settingUp) != settingUp;
    if (changed || Clock::now() - sentAt_ > 100ms) send({.settingUp = settingUp});
  }

  void send(const Message& message) {
    sentAt_ = Clock::now();
    const std::string line = toLine(message);
    if (::write(channel_, line.data(), line.size()) < 0) ::_exit(1);
  }

  int channel_;
  const OpenDevice& open_;
  std::map<std::int64_t, Result<std::unique_ptr<Device>>> devices_;
  bool settingUp_ = false;
  Clock::time_point sentAt_;
};

}  // namespace

void serveIfWorker(std::span<char*> argv, const OpenDevice& open) {
  if (argv.size() != 2 || std::string_view(argv[1]) != kWorkerFlag) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A GPU's address space makes a core dump that takes minutes.
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  // Vendors' libraries print to standard output, which must not corrupt the messages to the suite.
  Server server(::dup(STDOUT_FILENO), open);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::string line; std::getline(std::cin, line);) server.answer(taskIn(line));
  // A plain exit would run clean-up code that calls into the driver.
  ::_exit(0);
}

}  // namespace farrier::burn
