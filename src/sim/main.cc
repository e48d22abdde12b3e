#include "io/command_line.h"
#include "sim/live.h"
#include "sim/machine.h"

namespace farrier::sim {
namespace {

constexpr const char* kInjections = R"(Faults:
  app-error      the kernel logs an application's error, such as Xid 13
  gpu-error      the kernel logs an error that needs a reset or a reboot, such as Xid 79
  wrong-results  a GPU computes wrongly from now on, so tests fail
  hung-reboot    the reboot command succeeds, and the node does not reboot
  dead-agent     the node's agent stays down
  heal           ends the three above)";

void addLiveFlags(CLI::App& live, LiveOptions& options) {
  live.add_option("--kubeconfig", options.connection.kubeconfig,
                  "With the rights of kubelets and a job controller");
  live.add_option("--agent-kubeconfig", options.agentKubeconfig,
                  "For the agents. Default: the same");
  live.add_option("--nodes", options.nodes, "NVIDIA, AMD and Intel in turn")
      ->check(CLI::Range(1, 200))
      ->capture_default_str();
  live.add_option("--gpus", options.gpus, "On each node")
      ->check(CLI::Range(1, 8))
      ->capture_default_str();
  live.add_flag("--jobs,!--no-jobs", options.jobs, "Keep a job for each node. Default: on");
  io::addDuration(live, "--boot-time", options.bootTime, "How long a reboot takes");
  io::addDuration(live, "--stop-time", options.stopTime, "How long a pod takes to stop");
}

int run(int argc, char** argv) {
  LiveOptions options{.bin = std::filesystem::read_symlink("/proc/self/exe").parent_path()};
  std::string node;
  std::string fault;
  std::string line;

  io::CommandLine cli("farrier-sim", "Simulated GPU nodes that run the shipped agent and tests.");
  cli.require_subcommand(1);
  CLI::App& live =
      *cli.add_subcommand("live", "Play the nodes' kubelets against a real API server");
  CLI::App& inject = *cli.add_subcommand("inject", "Give a fault to a node that `live` plays")
                          ->footer(kInjections);
  for (CLI::App* command : {&live, &inject})
    command->add_option("--dir", options.dir, "Holds each node's host root")->required();
  addLiveFlags(live, options);
  inject.add_option("NODE", node, "Such as nvidia-1")->required();
  auto* named = inject.add_option("FAULT", fault, "One of those below");
  inject.add_option("--line", line, "A message for the node's kernel to log, instead")
      ->excludes(named);

  return cli.run(argc, argv, [&]() -> Result<int> {
    options.dir = std::filesystem::absolute(options.dir);
    if (live) return runLive(options);
    const Machine machine(options.dir / node);
    const auto injection = parseEnum<Injection>(fault);
    if (!injection && line.empty())
      return fail("give --line, or one of the faults that `farrier-sim inject --help` lists");
    const auto injected = injection ? machine.inject(*injection) : machine.logAsKernel(line);
    return injected ? Result<int>(0) : std::unexpected(injected.error());
  });
}

}  // namespace
}  // namespace farrier::sim

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::sim::run, argc, argv);
}
