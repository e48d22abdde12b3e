#include <unistd.h>

#include "agent/daemon.h"
#include "host/nvidia/nvml_helper.h"
#include "io/command_line.h"

namespace farrier {
namespace {

int run(int argc, char** argv) {
  host::nvidia::serveIfHelper({argv, static_cast<std::size_t>(argc)});
  agent::DaemonOptions options;
  io::CommandLine cli("farrier-agent",
                      "Watches one node's GPUs, reports their faults and carries out orders.");
  cli.add_option(
      "--node-name", options.agent.nodeName,
      "This node's name in the cluster. With --slurm, the default is the short host name");
  cli.add_option("--kubeconfig", options.connection.kubeconfig,
                 "Default: KUBECONFIG, ~/.kube/config, then the pod's service account");
  cli.add_option("--reboot-command", options.agent.rebootCommand,
                 "A shell command that reboots the host. Without one, the agent never reboots it, "
                 "or with --slurm runs `scontrol reboot`");
  cli.add_option("--reset-command", options.agent.resetCommand,
                 "A shell command that resets the GPUs whose PCI addresses are in $FARRIER_GPUS. "
                 "Without one, repairs begin with a reboot");
  cli.add_option("--reboot-check", options.agent.rebootCheck,
                 "A shell command that changes nothing, and fails if a reboot would fail");
  cli.add_option("--reset-check", options.agent.resetCheck,
                 "A shell command that changes nothing, and fails if a reset would fail. "
                 "$FARRIER_GPUS lists all the GPUs");
  cli.add_option("--reset-undo", options.agent.resetUndo,
                 "A shell command that runs when the agent starts, to restart what an interrupted "
                 "reset left stopped");
  cli.add_option(
      "--evidence-command", options.agent.evidenceCommand,
      "A shell command that runs just before a reset or a reboot. It has $FARRIER_SECONDS "
      "to save files for `farrier rma` in the folder $FARRIER_EVIDENCE");
  cli.add_option("--listen", options.listen,
                 "HOST:PORT for /metrics, /usage, /healthz and /readyz. Default: none");
  cli.add_option("--textfile", options.textfile,
                 "Also write the metrics to this file, for node_exporter");
  auto* standalone = cli.add_flag("--standalone", options.standalone,
                                  "Only export metrics, and do not connect to a cluster");
  cli.add_flag("--once", options.once, "Write the metrics once, to the textfile or standard output")
      ->needs(standalone);
  auto* slurm = cli.add_flag("--slurm", options.slurm, "Work with Slurm, and not with Kubernetes")
                    ->excludes(standalone);
  cli.add_option("--policy", options.policyFile,
                 "A file of FleetPolicies, which is read again when it changes. Without one, the "
                 "agent only observes")
      ->needs(slurm);
  cli.add_option("--burn-program", options.burnProgram,
                 "farrier-burn, or a script that prepares its environment and then runs it")
      ->needs(slurm);
  io::addDuration(cli, "--interval", options.interval, "The time between samples of the sensors");
  io::addHostFlags(cli, options.host);
  return cli.run(argc, argv, [&]() -> Result<int> {
    if (std::array<char, 256> host{}; options.slurm && options.agent.nodeName.empty() &&
                                      ::gethostname(host.data(), host.size() - 1) == 0)
      options.agent.nodeName = split(host.data(), '.').front();
    if (!options.standalone && options.agent.nodeName.empty())
      return fail("give --node-name, --slurm or --standalone");
    if (options.standalone && !options.once && options.listen.empty() && options.textfile.empty()) {
      return fail(
          "--standalone needs somewhere for its metrics: give --textfile, --listen or --once");
    }
    // An Intel GPU's energy counter wraps unless it is read every few minutes.
    if (options.interval < 100ms || options.interval > 2min)
      return fail("--interval must be from 100ms to 2m");
    options.agent.evidenceRoot = options.host.root;
    return agent::runDaemon(options);
  });
}

}  // namespace
}  // namespace farrier

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::run, argc, argv);
}
