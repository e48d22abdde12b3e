#include "cli/host/inspect.h"
#include "cli/host/scan.h"
#include "cli/shell/completion.h"
#include "cli/shell/groups.h"
#include "cli/slurm/check.h"

namespace farrier::cli {

std::vector<Command> localCommands(Arguments& a) {
  const std::string group = "Without a cluster";
  const std::string rules = "A file of fault rules that take priority over the built-in ones";
  const auto ruleFiles = std::make_shared<std::vector<std::string>>();
  const auto host = std::make_shared<host::Options>();
  const auto drains = std::make_shared<bool>();
  return {
      {"scan",
       group,
       "Find GPU and host faults in saved kernel logs, and rank the hosts. Exit 0: healthy, 1: a "
       "fault needs action, 2: could not tell",
       {"farrier scan kern.log", "journalctl -k | farrier scan -",
        "farrier scan nvidia-bug-report.log.gz", "farrier scan /var/log/hosts/*/kern.log*"},
       {"FILE...", "Logs, compressed logs, or archives of them; - for standard input", Names::Files,
        true},
       {outputFlag(a), {"--rules", "FILE", rules, ruleFiles.get(), {}, {}, Names::Files}},
       Local([&a, ruleFiles](const Output& out) { return scan({a.files, *ruleFiles}, out); })},
      {"inspect",
       group,
       "Show this host's GPUs, NICs and faults. Exit codes are the same as for scan",
       {"sudo farrier inspect", "farrier inspect -o json"},
       {},
       {outputFlag(a),
        hostRootFlag(a),
        {"--rules", "FILE", rules, &host->ruleFiles, {}, {}, Names::Files},
        {"--nvml-library",
         "FILE",
         "NVML libraries to try, in order. The value none turns NVML off. Default: "
         "libnvidia-ml.so.1",
         &host->nvmlLibraries,
         {},
         {},
         Names::Files}},
       Local([&a, host](const Output& out) {
         return inspect({a.hostRoot, host->ruleFiles, host->nvmlLibraries}, out);
       })},
      {"check",
       group,
       "Ask this Slurm node's agent whether the node is fit for jobs. Exit codes are the same as "
       "for scan",
       {"farrier check  # in a prolog", "farrier check --drain  # as HealthCheckProgram"},
       {},
       {hostRootFlag(a),
        {"--drain", "", "Also drain a faulty node, and resume it when the fault has gone",
         drains.get()}},
       Local([&a, drains](const Output&) {
         return checkSlurmNode({a.hostRoot}, *drains, io::SystemLoop().now());
       })},
      {"completion",
       group,
       "Print the script that completes commands, flags and node names in a shell",
       {"source <(farrier completion bash)", "source <(farrier completion zsh)  # after compinit",
        "farrier completion fish | source"},
       {"SHELL", "bash, zsh or fish", Names::Nothing, true, {"bash", "zsh", "fish"}},
       {},
       Local([&a](const Output&) { return Shown{completionScript(a.name)}; })}};
}

}  // namespace farrier::cli
