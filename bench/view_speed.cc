// `farrier status` and the dashboard's first view at 5,000 nodes, beside `kubectl get nodes`.

#include "base/text.h"
#include "model/gpu_node.h"
#include "model/node_report.h"
#include "support/monitoring.h"
#include "testbed.h"

namespace farrier::bench {
namespace {

constexpr int kNodes = 5000;
constexpr int kRounds = 7;

/// With the labels, conditions and images that a kubelet and NVIDIA's operator would give it.
Json realisticNode(int number, Time now) {
  const auto name = fmt::format("gpu-{}", number);
  Json labels{{"kubernetes.io/hostname", name},
              {"kubernetes.io/os", "linux"},
              {"kubernetes.io/arch", "amd64"},
              {"farrier.dev/rack", fmt::format("r{}", number / 32)},
              {"nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3"},
              {"nvidia.com/gpu.count", "8"},
              {"nvidia.com/cuda.driver-version.full", "570.86.15"}};
  for (int i = 0; i < 30; ++i)
    labels[fmt::format("feature.node.kubernetes.io/cpu-cpuid.FLAG{}", i)] = "true";
  const Json resources{{"cpu", "192"}, {"memory", "2Ti"}, {"pods", "110"}, {"nvidia.com/gpu", "8"}};
  Json status{{"capacity", resources},
              {"allocatable", resources},
              {"nodeInfo", {{"bootID", "boot"}, {"kubeletVersion", "v1.34.3"}}}};
  for (const std::string type : {"MemoryPressure", "DiskPressure", "PIDPressure", "Ready"})
    status["conditions"].push_back({{"type", type},
                                    {"status", type == "Ready" ? "True" : "False"},
                                    {"reason", "Kubelet" + type},
                                    {"lastTransitionTime", formatTime(now)}});
  for (int i = 0; i < 15; ++i)
    status["images"].push_back(
        {{"names", {fmt::format("registry.example.com/image-{}@sha256:{:064}", i, i)}},
         {"sizeBytes", 1 << 30}});
  return {{"metadata", {{"labels", labels}}}, {"status", status}};
}

NodeReportStatus reportOfEightGpus(int number, Time now) {
  NodeReportStatus report{.bootId = "boot", .updatedAt = now};
  for (int gpu = 0; gpu < 8; ++gpu)
    report.gpus.push_back(
        {fmt::format("0000:{}b:00.0", gpu), "nvidia", "2330", "H100 SXM", "nvidia"});
  if (number % 100 == 0)
    report.faults = {{.address = "0000:0b:00.0",
                      .code = "Xid79",
                      .action = Action::Reboot,
                      .count = 1,
                      .firstSeen = now,
                      .bootId = "boot"}};
  return report;
}

double secondsFor(const std::vector<std::string>& argv, const Testbed& bed,
                  std::int64_t leastLines) {
  const auto began = std::chrono::steady_clock::now();
  const io::Exit exit = testing::run(argv, {{"KUBECONFIG", bed.folder / "admin.kubeconfig"},
                                            {"KUBECACHEDIR", bed.folder / "cache"}});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  if (exit.code != 0 || std::ranges::count(exit.output, '\n') < leastLines)
    throw std::runtime_error(argv.front() + ": " + exit.errors);
  return taken.count();
}

void measure() {
  Testbed bed;
  std::vector<kube::Request> creations;
  for (int number = 0; number < kNodes; ++number) {
    const Meta meta{fmt::format("gpu-{}", number)};
    creations.push_back(kube::create(Node::kResource, meta, realisticNode(number, bed.loop.now())));
    creations.push_back(
        kube::create(NodeReport::kResource, meta,
                     {{"status", toJson(reportOfEightGpus(number, bed.loop.now()))}}));
  }
  for (const kube::Reply& reply : bed.api.callAll(std::move(creations))) must(reply);
  bed.applyPolicy({{"mode", "Observe"}, {"remediation", {{"enable", true}}}});
  const auto address = fmt::format("127.0.0.1:{}", testing::freePort());
  bed.start({"farrier-controller", "--dashboard", address}, "controller");
  {
    std::set<std::string> decided;
    const kube::Cache<GpuNode> records(
        bed.api.client(), bed.complaints,
        [&](const GpuNode*, const GpuNode* record) {
          if (record != nullptr && !record->status.reason.empty())
            decided.insert(record->meta.name);
        },
        [] {});
    bed.await([&] { return decided.size() == kNodes; }, 10min);
  }

  std::vector<double> kubectl;
  std::vector<double> status;
  std::vector<double> dashboard;
  for (int round = 0; round < kRounds; ++round) {
    kubectl.push_back(secondsFor({"kubectl", "get", "nodes"}, bed, kNodes));
    status.push_back(secondsFor({testing::program("farrier"), "status"}, bed, kNodes));
    const io::Exit view = testing::run({"node", FARRIER_SOURCE "/bench/first_view.js",
                                        "http://" + address, std::to_string(kNodes)});
    if (view.code != 0) throw std::runtime_error(view.errors);
    dashboard.push_back(std::stod(view.output));
  }
  const double baseline = percentile(kubectl, 50);
  fmt::print("At {} nodes, the median of {} rounds:\n  kubectl get nodes: {:.2f} s\n", kNodes,
             kRounds, baseline);
  for (const auto& [name, seconds, target] :
       {std::tuple("farrier status", percentile(status, 50), 1.0),
        {"the dashboard's first view", percentile(dashboard, 50), 2.0}})
    fmt::print("  {}: {:.2f} s, {:.2f} times that {}\n", name, seconds, seconds / baseline,
               against(seconds / baseline, target));
  const std::string policy = bed.folder / "auto.yaml";
  must(io::writeFile(policy,
                     "{apiVersion: farrier.dev/v1alpha1, kind: FleetPolicy, metadata: {name: "
                     "bench}, spec: {mode: Auto}}"));
  fmt::print("  farrier plan, once: {:.1f} s\n",
             secondsFor({testing::program("farrier"), "plan", "-f", policy}, bed, 1));
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::measure);
}
