#include "cli/shell/slurm_commands.h"

#include "base/text.h"
#include "cli/slurm/look.h"
#include "cli/slurm/requests.h"

namespace farrier::cli {
namespace {

/// The value of one of the command's own flags; empty or false if it has no such flag.
template <class T>
T valueOfFlag(const Command& command, std::string_view name) {
  const Flag* flag = findBy(command.flags, &Flag::names, name);
  return flag == nullptr ? T() : *std::get<T*>(flag->target);
}

}  // namespace

bool usesSlurm(const Arguments& arguments) {
  if (arguments.slurm) return true;
  const kube::ConnectionFlags& flags = arguments.connection;
  const auto process = kube::ProcessEnvironment::ofThisProcess();
  const bool hasKubernetes = !flags.kubeconfig.empty() || !flags.server.empty() ||
                             !process.kubeconfigList.empty() || !process.serviceHost.empty() ||
                             io::exists(process.home / ".kube/config");
  return !hasKubernetes && (!io::environment("SLURM_CONF").empty() ||
                            io::exists("/etc/slurm/slurm.conf") || io::exists("/run/slurm/conf"));
}

Result<Shown> withSlurm(const Command& command, const Arguments& arguments, const Output& output) {
  if (arguments.hasSelector)
    return fail("under Slurm, give a host list such as 'gpu[01-64]' in place of -l");
  if (arguments.watch || valueOfFlag<bool>(command, "-W"))
    return fail("under Slurm, run the command with `watch` in place of --watch");
  const Time now = io::SystemLoop().now();
  const slurm::Files files{arguments.hostRoot};
  if (command.name == "status") return slurmStatus(arguments.name, output, now);
  if (command.name == "explain") return slurmExplain(arguments.name, files, output, now);
  if (command.name == "report") return slurmReport(arguments.name, files);
  if (!isSlurmRequest(command.name))
    return fail("`farrier {}` needs Kubernetes, and this is a Slurm cluster", command.name);
  return requestOfSlurm({.command = command.name,
                         .hostList = arguments.name,
                         .reason = valueOfFlag<std::string>(command, "--reason"),
                         .untested = valueOfFlag<bool>(command, "--untested"),
                         .isDryRun = arguments.dryRun != "none" && arguments.dryRun != "false"},
                        now);
}

}  // namespace farrier::cli
