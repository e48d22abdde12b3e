#include <nlohmann/json.hpp>

#include "sim/run/command.h"
#include "sim/run/world.h"
#include "view/node_detail.h"
#include "view/overview.h"

namespace farrier::sim {
namespace {

class Demo {
 public:
  Demo() {
    const Json rules{{"enable", true}, {"maxUnavailable", 2}, {"maxTainted", "50%"}};
    world.create(FleetPolicy::kResource, {"demo"},
                 {{"spec", {{"mode", "Auto"}, {"remediation", rules}}}});
    world.start(8);
  }

  Server& server(std::string_view name) { return *findBy(world.servers, &Server::name, name); }

  void after(Duration duration, std::string_view text) {
    world.time.runFor(duration);
    fmt::print("\n== [{}] {}\n", formatDuration(world.time.elapsed()), text);
  }

  void status() const {
    view::Fleet fleet{.policies = {&world.state.policies.at("demo")}};
    for (const auto& [name, gpuNode] : world.state.gpuNodes) fleet.nodes.push_back(&gpuNode);
    fmt::print("\n$ farrier status\n{}", view::describe(fleet, world.time.now()));
  }

  void explain(const std::string& node) const {
    const ClusterState& state = world.state;
    view::NodeDetail detail{state.gpuNodes.at(node), state.reports.at(node)};
    if (const Remediation* latest = lookUp(state.remediations, detail.gpuNode.status.remediation)) {
      detail.incidents.push_back(*latest);
      if (const GpuTest* test = lookUp(state.tests, latest->status.validation.test))
        detail.tests = {*test};
    }
    detail.policy = state.policies.at("demo");
    detail.jobs.emplace();
    for (const auto& [key, pod] : state.pods) {
      if (pod.nodeName == node) detail.jobs->push_back(pod);
    }
    detail.normalize(kOwnNamespace);
    fmt::print("\n$ farrier explain {}\n{}", node,
               view::asText(view::documentOf(detail, world.time.now())));
  }

  World world{1, {}};
};

}  // namespace

int runDemo() {
  fmt::print(
      "This runs Farrier's real controller and agent on an in-memory API, in simulated time.\n"
      "No Kubernetes is involved, and the tests' verdicts are simulated too.\n");
  Demo demo;
  demo.after(1min,
             "Eight simulated nodes from three vendors run jobs, under a policy in mode Auto.");
  demo.status();

  demo.server("nvidia-1").logApplicationError();
  demo.after(10s,
             "An application on nvidia-1 crashes with Xid 13. The hardware is fine, so Farrier "
             "leaves the node alone.");
  demo.explain("nvidia-1");

  demo.server("nvidia-2")
      .addDefect({.symptom = Defect::Symptom::RebootLine, .cure = RemedyKind::Reboot});
  demo.server("amd-1").computesWrongly = true;
  demo.server("amd-1").addDefect(
      {.symptom = Defect::Symptom::ResetLine, .cure = RemedyKind::Reset});
  demo.after(2s,
             "A GPU on nvidia-2 falls off the bus. One on amd-1 has a memory error, and computes "
             "wrongly.");
  demo.status();

  demo.after(10min, "nvidia-2 is repaired. amd-1 failed its test, and stays out of service.");
  demo.explain("nvidia-2");
  demo.explain("amd-1");
  demo.status();
  return demo.world.referee.broken().empty() ? 0 : 1;
}

}  // namespace farrier::sim
