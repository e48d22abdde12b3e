#include "host/nvidia/gpu.h"

#include "base/text.h"
#include "host/gpus.h"
#include "host/nvidia/nvml_helper.h"
#include "io/process.h"

namespace farrier::host::nvidia {
namespace {

/// Enough for NVML to start on eight GPUs, or for the helper to give up on one GPU's calls.
constexpr Duration kAnswerDeadline = 10s;
constexpr Duration kRestartDelay = 1min;

class Nvidia final : public Vendor {
 public:
  // The helper has a group of its own, as it must outlive a Ctrl-C for limits to be put back.
  explicit Nvidia(const std::vector<std::string>& libraries)
      : command_{.argv = {"/proc/self/exe", kHelperFlag}, .ownGroup = true} {
    command_.argv.insert(command_.argv.end(), libraries.begin(), libraries.end());
  }

  void read(Probe& probe, const GpuTarget& /*target*/, GpuState& gpu,
            std::vector<MemoryHolder>& holders) override {
    if (command_.argv.back() == "none") return probe.note({"NVML", "it is turned off", true});
    auto sample = ask(gpu.address);
    if (!sample) return probe.note({"NVML", printable(sample.error().message)});
    for (SourceState& source : sample->sources) {
      for (Unreadable& why : source.unreadable) probe.note(std::move(why));
    }
    holders = std::move(sample->holders);
    if (!sample->gpus.empty()) merge(std::move(sample->gpus.front()), gpu);
  }

  std::optional<WriteFailure> set(const KnobSetting& setting) override {
    if (command_.argv.back() == "none") return WriteFailure{"NVML is turned off", true};
    const auto answer = ask(fmt::format("{}={}", setting.knob, setting.value));
    if (!answer) return WriteFailure{"NVML: " + printable(answer.error().message)};
    const auto& failures = answer->sources.at(0).unreadable;
    if (failures.empty()) return std::nullopt;
    return WriteFailure{"NVML: " + failures.front().cause, failures.front().absent};
  }

  void letGo() override {
    const std::scoped_lock lock(mutex_);
    if (trouble_.empty()) helper_.reset();
  }

 private:
  static void merge(GpuState fromNvml, GpuState& gpu) {
    // A PCIe card has its NVLinks down unless it is bridged, and that is healthy.
    if (!isAlwaysLinked(gpu) && !fromNvml.model.contains("SXM"))
      fromNvml.health.erase("nvlinks_down");
    fromNvml.address = gpu.address;
    fromNvml.vendor = gpu.vendor;
    fromNvml.deviceId = gpu.deviceId;
    fromNvml.driver = gpu.driver;
    if (fromNvml.model.empty()) fromNvml.model = gpu.model;
    fromNvml.card = gpu.card;
    fromNvml.powerDomain = gpu.powerDomain;
    fromNvml.pcie = gpu.pcie;
    fromNvml.errors.merge(gpu.errors);
    if (fromNvml.driverVersion.empty()) fromNvml.driverVersion = gpu.driverVersion;
    gpu = std::move(fromNvml);
  }

  Result<HostSample> ask(const std::string& question) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    // A helper that cannot be killed is not joined by another.
    if (!trouble_.empty() && (now < restartAt_ || (helper_ && !helper_->hasEnded())))
      return fail("{}", trouble_);
    if (!std::exchange(trouble_, {}).empty() || !helper_) helper_.emplace(command_);

    const auto line = helper_->ask(question, kAnswerDeadline);
    const auto answer = JsonDocument::parse(line.value_or("")).value_or(JsonDocument());
    if (line && answer["sources"].exists()) return fromJson<HostSample>(answer.root());
    trouble_ = line ? answer["error"].string() : "its helper process " + line.error().message;
    if (trouble_.empty()) trouble_ = "its helper process gave a garbled answer";
    restartAt_ = now + kRestartDelay;
    helper_->kill();
    return fail("{}", trouble_);
  }

  io::Command command_;
  std::mutex mutex_;
  std::optional<io::Helper> helper_;
  std::string trouble_;
  std::chrono::steady_clock::time_point restartAt_;
};

}  // namespace

std::shared_ptr<Vendor> makeVendor(const std::vector<std::string>& libraries) {
  return std::make_shared<Nvidia>(libraries);
}

}  // namespace farrier::host::nvidia
