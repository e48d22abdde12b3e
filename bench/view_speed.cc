// `farrier status`, `farrier plan` and the dashboard's first view at 5,000 nodes, beside `kubectl
// get nodes`.

#include "base/text.h"
#include "fleet.h"
#include "model/gpu_node.h"
#include "support/monitoring.h"
#include "testbed.h"

namespace farrier::bench {
namespace {

constexpr int kNodes = 5000;
constexpr int kRounds = 7;

NodeReportStatus reportOf(int number, Time now) {
  NodeReportStatus report = reportOfEightGpus(now);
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
    creations.push_back(createNode(number, bed.loop.now()));
    creations.push_back(createReport(number, reportOf(number, bed.loop.now())));
  }
  for (const kube::Reply& reply : bed.api.callAll(std::move(creations))) must(reply);
  bed.applyPolicy({{"mode", "Observe"}, {"remediation", {{"enable", true}}}});
  const auto address = fmt::format("127.0.0.1:{}", testing::freePort());
  bed.start({"farrier-controller", "--dashboard", address}, "controller");
  {
    std::set<std::string> decided;
    const kube::Cache<GpuNode> gpuNodes(
        bed.api.client(), bed.complaints,
        [&](const GpuNode*, const GpuNode* gpuNode) {
          if (gpuNode != nullptr && !gpuNode->status.reason.text.empty())
            decided.insert(gpuNode->meta.name);
        },
        [] {});
    bed.await([&] { return decided.size() == kNodes; }, 10min);
  }

  const std::string policy = bed.folder / "auto.yaml";
  must(io::writeFile(policy,
                     "{apiVersion: farrier.dev/v1alpha1, kind: FleetPolicy, metadata: {name: "
                     "bench}, spec: {mode: Auto}}"));
  std::vector<double> kubectl;
  std::vector<double> plan;
  std::vector<double> status;
  std::vector<double> dashboard;
  std::vector<double> typing;
  for (int round = 0; round < kRounds; ++round) {
    kubectl.push_back(secondsFor({"kubectl", "get", "nodes"}, bed, kNodes));
    status.push_back(secondsFor({testing::program("farrier"), "status"}, bed, kNodes));
    plan.push_back(secondsFor({testing::program("farrier"), "plan", "-f", policy}, bed, 1));
    const io::Exit view = testing::run({"node", FARRIER_SOURCE "/bench/first_view.js",
                                        "http://" + address, std::to_string(kNodes)});
    if (view.code != 0) throw std::runtime_error(view.errors);
    dashboard.push_back(std::stod(view.output));
    typing.push_back(std::stod(view.output.substr(view.output.find(' '))));
  }
  const double baseline = percentile(kubectl, 50);
  fmt::print("At {} nodes, the median of {} rounds:\n  kubectl get nodes: {:.2f} s\n", kNodes,
             kRounds, baseline);
  for (const auto& [name, seconds, target] :
       {std::tuple("farrier status", percentile(status, 50), 1.0),
        {"farrier plan", percentile(plan, 50), 1.5},
        {"the dashboard's first view", percentile(dashboard, 50), 2.0}})
    fmt::print("  {}: {:.2f} s, {:.2f} times that {}\n", name, seconds, seconds / baseline,
               against(seconds / baseline, target));
  fmt::print("  the slowest key in the dashboard's filter: {:.0f} ms\n",
             1000 * percentile(typing, 50));
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::measure);
}
