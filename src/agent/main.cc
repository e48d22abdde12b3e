#include "agent/daemon.h"
#include "io/command_line.h"

namespace farrier {
namespace {

int run(int argc, char** argv) {
  agent::DaemonOptions options;
  io::CommandLine cli("farrier-agent",
                      "Watches one node's GPUs, reports their faults and carries out orders.");
  cli.add_option("--node-name", options.agent.nodeName, "This node's name in the cluster")
      ->required();
  cli.add_option("--kubeconfig", options.connection.kubeconfig,
                 "Default: KUBECONFIG, ~/.kube/config, then the pod's service account");
  cli.add_option("--host-root", options.agent.hostRoot,
                 "Where the host's sys, proc, dev and var are. Default: /")
      ->check(CLI::ExistingDirectory);
  cli.add_option("--listen", options.listen, "HOST:PORT for /healthz and /readyz. Default: none");
  cli.add_option("--reboot-command", options.agent.rebootCommand,
                 "A shell command that reboots the host. Without one, no order is carried out");
  cli.add_option("--rules", options.ruleFiles,
                 "A file of fault rules that go before the built-in ones");
  return cli.run(argc, argv, [&] { return agent::runDaemon(options); });
}

}  // namespace
}  // namespace farrier

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::run, argc, argv);
}
