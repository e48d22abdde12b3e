// The controller on a real API server with 5,000 nodes and 30,000 pods. docs/performance.md has the
// method. On a control plane that already has the fleet, it goes straight to the measurements.

#include <re2/re2.h>

#include <csignal>

#include "fleet.h"
#include "model/fleet_state.h"
#include "model/gpu_node.h"
#include "model/job_record.h"
#include "model/power_budget.h"
#include "model/remediation.h"
#include "sim/machine.h"
#include "support/monitoring.h"
#include "testbed.h"

namespace farrier::bench {
namespace {

constexpr int kNodes = 5000;
constexpr int kSamples = 100;
constexpr int kStorm = 500;
constexpr int kStorms = 5;
constexpr int kStarts = 3;
constexpr const char* kFault = "AMDGPUUnhealthy";
constexpr const char* kHarmless = "Unmapped";

double millisecondsFor(const io::Task& task) {
  const auto start = std::chrono::steady_clock::now();
  task();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void printRow(std::string_view name, const std::vector<double>& samples,
              const std::vector<double>& baseline = {}, double target = 0) {
  fmt::print("{:<34} median {:>8.1f} ms, p99 {:>8.1f} ms", name, percentile(samples, 50),
             percentile(samples, 99));
  if (!baseline.empty()) {
    const double ratio = percentile(samples, 50) / percentile(baseline, 50);
    fmt::print(", {:.2f} times {}", ratio, against(ratio, target));
  }
  fmt::print("\n");
}

class Bench : Testbed {
 public:
  void populate(bool withJobs) {
    if (api.call(kube::get(Node::kResource, {nodeName(0)}))) return;
    applyPolicy(policyOfRepairs());
    std::vector<kube::Request> creations;
    for (int number = 0; number < kNodes; ++number) {
      creations.push_back(createNode(number, loop.now()));
      for (int pod = 0; pod < kPodsOnEachNode; ++pod) creations.push_back(createPod(number, pod));
    }
    for (int number = 0; number < kNodes; ++number)
      creations.push_back(createFullReport(number, loop.now()));
    for (const kube::Reply& reply : api.callAll(std::move(creations))) must(reply);
    if (withJobs) startJobs();
    beat();
    const double taken = millisecondsFor([&] {
      startController();
      awaitGpuNodes(kNodes,
                    [](const GpuNode& gpuNode) { return !gpuNode.status.recorded.empty(); });
      awaitQuiet();
    });
    fmt::print("The first start, to the last of {} GpuRecords: {:.0f} s\n", 8 * kNodes,
               taken / 1000);
    fmt::print("Jobs with a record: {}\n", must(api.list<JobRecord>()).size());
    stopController();
  }

  void watchFleet() {
    std::vector<kube::Request> reports;
    reports.reserve(kNodes);
    for (int number = 0; number < kNodes; ++number)
      reports.push_back(heartbeatsOf(number, loop.now()).front());
    api.callAll(std::move(reports));
    beat();
    await([&] { return nodes_.synced(); });
    for (const auto& [name, node] : nodes_.all()) {
      if (name.starts_with("gpu-") && !node.isTainted()) unused_.push_back(name);
    }
  }

  void measureStarts() {
    std::vector<double> lists;
    std::vector<double> starts;
    for (int round = 0; round < kStarts; ++round) {
      stopController();
      lists.push_back(millisecondsFor([&] { listAll(); }));
      const std::string node = takeNode();
      must(api.call(setCondition(node, kFault, loop.now())));
      starts.push_back(millisecondsFor([&] {
        startController();
        awaitTaint(node);
      }));
      awaitQuiet();
    }
    printRow("Listing what it watches", lists);
    printRow("A new controller's first taint", starts, lists, 2);
  }

  void measureRest() {
    const auto before = othersWrites();
    pause(1min);
    const auto writes = static_cast<double>(othersWrites() - before);
    fmt::print("Its writes in a minute of heartbeats, less its Lease: {} {}\n", writes,
               against(writes, 0));
  }

  /// Each sample has a node of its own, so that every taint is a first one.
  void measureTaints() {
    startNodes({"--nodes", std::to_string(kSamples), "--boot-time", "1h"});
    awaitGpuNodes(kSamples, [](const GpuNode& gpuNode) {
      return !gpuNode.meta.name.starts_with("gpu-") &&
             gpuNode.status.reason.text.starts_with("No faults");
    });
    awaitQuiet();
    std::vector<std::string> live;
    for (const auto& [name, node] : nodes_.all()) {
      if (!name.starts_with("gpu-")) live.push_back(name);
    }
    // So that no sample is timed against the writes that follow the last one's taint.
    const auto timed = [&](const io::Task& task) {
      pause(300ms);
      return millisecondsFor(task);
    };
    std::vector<double> bare;
    std::vector<double> condition;
    std::vector<double> kernel;
    for (const std::string& withAgent : live) {
      const std::string node = takeNode();
      bare.push_back(timed([&] { must(api.call(setCondition(node, kHarmless, loop.now()))); }));
      condition.push_back(timed([&] {
        must(api.call(setCondition(node, kFault, loop.now())));
        awaitTaint(node);
      }));
      kernel.push_back(timed([&] {
        must(sim::Machine(folder / "nodes" / withAgent).inject(sim::Injection::GpuError));
        awaitTaint(withAgent);
      }));
    }
    printRow("One bare write", bare);
    printRow("Condition to taint", condition, bare, 2.1);
    printRow("Kernel line to taint", kernel, bare, 4);
  }

  void measureStorms() {
    std::vector<double> ratios;
    for (int round = 0; round < kStorms; ++round) {
      ratios.push_back(timeStorm());
      // The first storm's drains are under way now.
      if (round == 0) measureTaintsDuringDrains();
      awaitQuiet();
      if (round == 0)
        fmt::print("The controller's peak resident memory after one storm: {:.1f} MiB\n",
                   std::max(peak_, testing::mebibytesOf(controller_->pid(), "VmHWM")));
    }
    const double ratio = percentile(ratios, 50);
    fmt::print("The median of {} storms: {:.2f} times {}\n", kStorms, ratio, against(ratio, 2.2));
    stopController();
    fmt::print("The controller's peak resident memory: {:.1f} MiB {}\n", peak_, against(peak_, 50));
  }

 private:
  /// The first pod of each node runs, so there are 500 jobs of ten ranks. Each rank has the
  /// readings of eight GPUs.
  void startJobs() {
    std::vector<kube::Request> writes;
    for (const Pod& pod : must(api.list<Pod>())) {
      if (!pod.job.ends_with("-0")) continue;
      RankActivity rank{pod.meta.uid};
      for (const Gpu& gpu : reportOfEightGpus(loop.now()).gpus)
        rank.gpus.push_back({gpu.address, 640, 700, 63, 1980});
      const Json ranks = toJson(NodeReportStatus{.ranks = {rank}})["ranks"];
      writes.push_back(kube::mergePatch(NodeReport::kResource, {pod.nodeName},
                                        {{"status", {{"ranks", ranks}}}}));
      writes.push_back(kube::strategicPatch(Pod::kResource, {pod.meta.name, pod.meta.ns},
                                            {{"status", {{"phase", "Running"}}}}, "status"));
    }
    for (const kube::Reply& reply : api.callAll(std::move(writes))) must(reply);
  }

  /// As a multiple of the time to write as many harmless conditions.
  double timeStorm() {
    std::vector<std::string> struck(kStorm);
    std::ranges::generate(struck, [&] { return takeNode(); });
    const auto setAll = [&](const char* type) {
      std::vector<kube::Request> writes;
      writes.reserve(struck.size());
      for (const std::string& node : struck) writes.push_back(setCondition(node, type, loop.now()));
      for (const kube::Reply& reply : api.callAll(std::move(writes))) must(reply);
    };
    const double bare = millisecondsFor([&] { setAll(kHarmless); });
    pause(2s);
    const double storm = millisecondsFor([&] {
      setAll(kFault);
      for (const std::string& node : struck) awaitTaint(node);
    });
    fmt::print("{} conditions: {:.0f} ms. As many faults, all tainted: {:.0f} ms, {:.2f} times\n",
               kStorm, bare, storm, storm / bare);
    return storm / bare;
  }

  void measureTaintsDuringDrains() {
    std::vector<double> bare;
    std::vector<double> condition;
    const auto before = othersWrites();
    const Duration began = loop.monotonic();
    for (int sample = 0; sample < kSamples / 2; ++sample) {
      const std::string node = takeNode();
      // Each pause lets the drains go on at full speed before the next sample.
      pause(100ms);
      bare.push_back(
          millisecondsFor([&] { must(api.call(setCondition(node, kHarmless, loop.now()))); }));
      pause(100ms);
      condition.push_back(millisecondsFor([&] {
        must(api.call(setCondition(node, kFault, loop.now())));
        awaitTaint(node);
      }));
    }
    const auto seconds = (loop.monotonic() - began) / 1s;
    fmt::print("While {} nodes drain, with {} writes in {} s:\n", kStorm, othersWrites() - before,
               seconds);
    printRow("  One bare write", bare);
    printRow("  Condition to taint", condition, bare, 2.1);
  }

  void startController() {
    controller_ = &start({"farrier-controller", "--leader-elect", "--listen",
                          fmt::format("127.0.0.1:{}", port_), "--dashboard", "127.0.0.1:0"},
                         "controller");
  }

  void stopController() {
    if (controller_ == nullptr) return;
    if (!testing::httpGet(port_, "/metrics").contains("farrier_node_phase"))
      throw std::runtime_error("the controller gave no metrics");
    peak_ = std::max(peak_, testing::mebibytesOf(controller_->pid(), "VmHWM"));
    std::exchange(controller_, nullptr)->stop(SIGTERM);
  }

  /// Every kind at once and in pages, as the controller does.
  void listAll() {
    std::vector<io::Handle> lists;
    std::size_t done = 0;
    for (const Resource& kind :
         {Node::kResource, NodeReport::kResource, GpuNode::kResource, Pod::kResource,
          Remediation::kResource, GpuTest::kResource, FleetPolicy::kResource, FleetState::kResource,
          PowerBudget::kResource, JobRecord::kResource}) {
      lists.push_back(kube::listPages(
          api.client(), {kind}, [](JsonView) {},
          [&](const auto& listed) { done += listed ? 1U : 0U; }));
    }
    await([&] { return done == lists.size(); });
  }

  void beat() {
    beating_ = loop.after(kReportInterval / kNodes, [this] {
      for (kube::Request& request : heartbeatsOf(nextToBeat_++ % kNodes, loop.now())) {
        const auto call = beats_.emplace(beats_.end());
        *call = api.client().send(std::move(request), [this, call](const kube::Reply&) {
          ++beatsAnswered_;
          beats_.erase(call);
        });
      }
      beat();
    });
  }

  /// By the API server's own count, less the heartbeats.
  std::int64_t othersWrites() {
    static const RE2 kWrites(
        R"re(\napiserver_request_total\{[^}]*(?:group="farrier.dev"|resource="(?:nodes|pods|events)"))re"
        R"re([^}]*verb="(?:POST|PUT|PATCH|APPLY|DELETE)"[^}]*\} (\S+))re");
    beating_ = {};
    await([&] { return beats_.empty(); });
    // The server counts a request just after it has answered.
    pause(200ms);
    std::string page;
    must(api.call({.path = "/metrics", .onData = [&](std::string_view bytes) {
                     page += bytes;
                     return true;
                   }}));
    std::int64_t total = 0;
    re2::StringPiece rest(page);
    for (double count = 0; RE2::FindAndConsume(&rest, kWrites, &count);)
      total += std::llround(count);
    if (total < beatsAnswered_) throw std::runtime_error("the server's counts cannot be read");
    beat();
    return total - beatsAnswered_;
  }

  void awaitQuiet() {
    for (auto last = othersWrites();;) {
      pause(6s);
      const auto now = othersWrites();
      if (std::exchange(last, now) + (kSamples / 10) >= now) return;
    }
  }

  void awaitGpuNodes(std::size_t count, bool (*holds)(const GpuNode&)) {
    std::set<std::string> ready;
    const kube::Cache<GpuNode> gpuNodes(
        api.client(), complaints,
        [&](const GpuNode*, const GpuNode* gpuNode) {
          if (gpuNode != nullptr && holds(*gpuNode)) ready.insert(gpuNode->meta.name);
        },
        [] {});
    await([&] { return ready.size() >= count; }, 30min);
  }

  void awaitTaint(const std::string& node) {
    await([&] { return nodes_.find(node)->isTainted(); });
  }

  void pause(Duration length) {
    bool over = false;
    const io::Handle timer = loop.after(length, [&] { over = true; });
    loop.runUntil([&] { return over; });
  }

  std::string takeNode() {
    std::string node = unused_.back();
    unused_.pop_back();
    return node;
  }

  kube::Cache<Node> nodes_{api.client(), complaints, [](auto*, auto*) {}, [] {}};
  std::vector<std::string> unused_;
  const int port_ = testing::freePort();
  io::Child* controller_ = nullptr;
  double peak_ = 0;
  int nextToBeat_ = 0;
  std::int64_t beatsAnswered_ = 0;
  std::list<io::Handle> beats_;
  io::Handle beating_;
};

template <bool withJobs>
void run() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Bench bench;
  bench.populate(withJobs);
  bench.watchFleet();
  bench.measureStarts();
  bench.measureRest();
  bench.measureTaints();
  bench.measureStorms();
}

}  // namespace
}  // namespace farrier::bench

int main(int argc, char** argv) {
  const bool withJobs = argc < 2 || std::string_view(argv[1]) != "--no-jobs";
  return farrier::bench::report(withJobs ? farrier::bench::run<true> : farrier::bench::run<false>);
}
