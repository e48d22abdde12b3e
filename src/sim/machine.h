#pragma once

#include <array>

#include "base/enum.h"
#include "io/file.h"

namespace farrier::sim {

struct Vendor {
  std::string_view name;
  std::string_view resource;
  std::string_view pciVendor;
  std::string_view pciDevice;
  std::string_view pciClass;
  std::string_view driver;
  /// Kernel messages, with the GPU's bus number to fill in.
  std::string_view applicationError;
  std::string_view hardwareError;
  double ratedWatts = 0;
};

extern const std::array<Vendor, 3> kVendors;

enum class Injection : std::uint8_t {
  AppError,
  GpuError,
  WrongResults,
  HungReboot,
  DeadAgent,
  SlowGpu,
  MissingNic,
  BadRail,
  EndlessCheck,
  HotGpu,
  SlowPort,
  StuckRank,
  NewGpu,
  Heal
};
constexpr auto enumNames(Injection /*tag*/) {
  return std::array{"app-error", "gpu-error",   "wrong-results", "hung-reboot",   "dead-agent",
                    "slow-gpu",  "missing-nic", "bad-rail",      "endless-check", "hot-gpu",
                    "slow-port", "stuck-rank",  "new-gpu",       "heal"};
}

/// A simulated server. All of its state is in its host root, so one process can run it while
/// another injects faults.
class Machine {
 public:
  explicit Machine(io::Path root) : root_(std::move(root)) {}

  /// Lays out sysfs and boots, unless the machine is already there.
  [[nodiscard]] Result<> build(const Vendor& vendor, int gpus) const;
  /// Gives it two rails, an address on them, and a stand-in for ib_write_bw.
  [[nodiscard]] Result<> cable(std::string_view address) const;
  /// Gives the machine a new boot id and a new kernel log, and clears its power caps.
  [[nodiscard]] Result<> boot() const;

  /// Shows a process of that pod holding memory on each GPU, or with an empty uid shows none.
  [[nodiscard]] Result<> giveGpusTo(const std::string& podUid, const Vendor& vendor,
                                    int gpus) const;

  [[nodiscard]] Result<> inject(Injection injection) const;
  [[nodiscard]] Result<> logAsKernel(std::string_view message) const;
  /// Whether the machine has this fault. It works only for the faults that last until `heal`.
  [[nodiscard]] bool hasFault(Injection injection) const;

  /// The agent's --reboot-command. It only appends a line to a file, which `rebootRequests` counts.
  [[nodiscard]] std::string rebootCommand() const;
  [[nodiscard]] std::int64_t rebootRequests() const;
  /// The agent's --reset-command. It only appends the GPUs' addresses to a file.
  [[nodiscard]] std::string resetCommand() const;

  [[nodiscard]] const io::Path& root() const { return root_; }
  [[nodiscard]] io::Path hwmon(int gpu) const { return gpuFolder(gpu) / "hwmon/hwmon0"; }
  /// A file of the simulator's own, such as agent.log.
  [[nodiscard]] io::Path file(std::string_view name) const { return root_ / "sim" / name; }

 private:
  [[nodiscard]] io::Path gpuFolder(int index) const;
  [[nodiscard]] Result<> addNic(std::string_view name) const;
  [[nodiscard]] Result<> addGpu(const Vendor& vendor, int index) const;

  io::Path root_;
};

}  // namespace farrier::sim
