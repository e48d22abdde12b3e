#pragma once

#include "decide/faults/judge.h"
#include "host/rules.h"
#include "host/sensors/sampler.h"
#include "support/fake_host.h"
#include "support/manual_loop.h"

namespace farrier::testing {

/// NVML's helper is the program itself, which a unit test is not.
inline host::Vendors vendorsWithoutNvml() {
  struct Unread final : host::Vendor {
    void read(host::Probe&, const host::GpuTarget&, GpuState&,
              std::vector<MemoryHolder>&) override {}
  };
  auto vendors = host::allVendors({});
  vendors["nvidia"] = std::make_shared<Unread>();
  return vendors;
}

inline HostSample sampleOnce(const io::Path& root) {
  ManualLoop loop;
  host::Sampler sampler(loop, root, vendorsWithoutNvml());
  sampler.sample([] {});
  loop.advance();
  return sampler.latest();
}

/// The shipped sampler and sensor rules on a synthetic host, in virtual time.
class Sampling : public ::testing::Test {
 protected:
  /// Takes samples ten seconds apart.
  const HostSample& sample(int times = 1) {
    for (int i = 0; i < times; ++i) {
      loop.advance(10s);
      sampler.sample([this] { judge.judge(sampler.latest(), state); });
      loop.advance();
    }
    return sampler.latest();
  }

  /// The open faults' titles, after two more samples.
  std::vector<std::string> faults() {
    sample(2);
    std::vector<std::string> titles;
    titles.reserve(state.faults.size());
    for (const Fault& fault : state.faults) titles.push_back(fault.title());
    return titles;
  }

  std::vector<std::string> failures() {
    std::vector<std::string> texts;
    for (const SourceState& source : sampler.latest().sources) {
      for (const Unreadable& reading : source.unreadable)
        texts.push_back(reading.what + ": " + reading.cause);
    }
    return texts;
  }

  static constexpr const char* kGpu = "0000:05:00.0";

  FakeHost host;
  ManualLoop loop;
  AgentState state{.bootId = "boot-1"};
  host::Sampler sampler{loop, host.path, vendorsWithoutNvml()};
  std::vector<SensorRule> rules = must(host::loadRules({})).sensors;
  decide::SensorJudge judge{rules};
};

}  // namespace farrier::testing
