// The time from a fault to its taint, beside one bare write. docs/performance.md has the method.

#include "model/gpu_node.h"
#include "sim/machine.h"
#include "testbed.h"

namespace farrier::bench {
namespace {

constexpr std::int64_t kRounds = 40;
/// Between samples, so that none is timed against the writes that follow the last one's taint.
constexpr Duration kQuiet = 150ms;

class Bench : Testbed {
 public:
  /// Each sample has a node of its own, so that every taint is a first one.
  void setUp() {
    const Json remediation{
        {"enable", true}, {"maxTainted", "100%"}, {"breaker", {{"threshold", "100%"}}}};
    applyPolicy({{"mode", "Auto"}, {"remediation", remediation}});
    start({"farrier-controller"}, "controller");
    startNodes({"--nodes", std::to_string(2 * kRounds), "--boot-time", "1h"});
    await([&] {
      return 2 * kRounds == std::ranges::count_if(records_.all(), [](const auto& entry) {
               return entry.second.status.reason.starts_with("No faults");
             });
    });
    for (const auto& [name, node] : nodes_.all()) unused_.push_back(name);
  }

  double bareWrite() {
    return timed([&] { setCondition(unused_.back(), "Unmapped"); });
  }

  double conditionToTaint() {
    return timeToTaint([&](const std::string& node) { setCondition(node, "AMDGPUUnhealthy"); });
  }

  double kernelLineToTaint() {
    return timeToTaint([&](const std::string& node) {
      must(sim::Machine(folder / "nodes" / node).inject(sim::Injection::GpuError));
    });
  }

 private:
  void setCondition(const std::string& node, std::string_view type) {
    const Json condition{
        {"type", type}, {"status", "True"}, {"lastTransitionTime", formatTime(loop.now())}};
    must(api.call(kube::strategicPatch(Node::kResource, {.name = node},
                                       {{"status", {{"conditions", Json::array({condition})}}}},
                                       "status")));
  }

  double timed(const io::Task& task) {
    bool quiet = false;
    const io::Handle timer = loop.after(kQuiet, [&] { quiet = true; });
    await([&] { return quiet; });
    const auto start = std::chrono::steady_clock::now();
    task();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  }

  double timeToTaint(const std::function<void(const std::string&)>& cause) {
    const std::string node = unused_.back();
    unused_.pop_back();
    return timed([&] {
      cause(node);
      await([&] { return nodes_.find(node)->isTainted(); });
    });
  }

  kube::Cache<Node> nodes_{api.client(), complaints, [](auto*, auto*) {}, [] {}};
  kube::Cache<GpuNode> records_{api.client(), complaints, [](auto*, auto*) {}, [] {}};

  std::vector<std::string> unused_;
};

void run() {
  Bench bench;
  bench.setUp();
  std::vector<double> bare;
  std::vector<double> condition;
  std::vector<double> kernel;
  for (int round = 0; round < kRounds; ++round) {
    bare.push_back(bench.bareWrite());
    condition.push_back(bench.conditionToTaint());
    kernel.push_back(bench.kernelLineToTaint());
  }

  fmt::print("{} samples of each        median      p90   x bare write\n", kRounds);
  const auto row = [&](std::string_view name, const std::vector<double>& samples, double target) {
    const double ratio = percentile(samples, 50) / percentile(bare, 50);
    fmt::print("{:<22} {:>6.1f} ms {:>5.1f} ms   {:.2f}{}\n", name, percentile(samples, 50),
               percentile(samples, 90), ratio, target == 0 ? "" : " " + against(ratio, target));
  };
  row("One bare write", bare, 0);
  row("Condition to taint", condition, 3);
  row("Kernel line to taint", kernel, 4);
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::run);
}
