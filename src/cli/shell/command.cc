#include "cli/shell/command.h"

#include "cli/shell/slurm_commands.h"

namespace farrier::cli {

Result<Shown> withCluster(const Arguments& arguments, const Output& output, const Remote& remote) {
  io::SystemLoop loop;
  const auto cluster = kube::Connection::open(loop, arguments.connection);
  if (!cluster) return std::unexpected(cluster.error());
  (*cluster)->setDryRun(arguments.dryRun != "none" && arguments.dryRun != "false");
  return remote({loop, **cluster, output, arguments.selector, arguments.ns});
}

Result<int> execute(const Command& command, const Arguments& arguments) {
  const Output output = Output::forStandardOutput(arguments.format);
  const auto shown = [&] {
    if (const Local* local = std::get_if<Local>(&command.run)) return (*local)(output);
    return usesSlurm(arguments) ? withSlurm(command, arguments, output)
                                : withCluster(arguments, output, std::get<Remote>(command.run));
  }();
  if (!shown) return std::unexpected(shown.error());
  fmt::print("{}", shown->text);
  return shown->status;
}

}  // namespace farrier::cli
