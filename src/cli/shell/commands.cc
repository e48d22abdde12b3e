#include "cli/shell/groups.h"
#include "cli/shell/watch.h"

namespace farrier::cli {

Operand nodeOperand(bool required, const char* help) {
  return {"NODE", help, Names::Nodes, required};
}

Flag outputFlag(Arguments& a, std::vector<std::string> formats) {
  return {"-o,--output", "FORMAT",
          "The output format. wide keeps the columns that do not fit the terminal", &a.format,
          std::move(formats)};
}

Flag selectorFlag(Arguments& a, const char* help) {
  return {"-l,--selector", "LABELS", help, &a.selector};
}

Flag watchFlag(Arguments& a) {
  return {"-w,--watch", "", "Keep running, and show each change", &a.watch};
}

Flag hostRootFlag(Arguments& a) {
  return {"--host-root", "DIR", "Where the host's sys, proc, dev and var are. Default: /",
          &a.hostRoot,   {},    {},
          Names::Files};
}

Flag yesFlag(Arguments& a) {
  return {"-y,--yes", "", "Do not ask for confirmation. Farrier asks only in a terminal", &a.yes};
}

Flag dryRunFlag(Arguments& a) {
  return {"--dry-run",
          "",
          "Let the API server check the request, but change nothing",
          &a.dryRun,
          {"none", "server", "client", "true", "false"}};
}

Remote watched(const Arguments& a, const Remote& show) {
  return [&a, show](const Context& context) {
    return a.watch ? keepShowing(context, show) : show(context);
  };
}

Command nodeActionCommand(Arguments& a, const std::string& name, const std::string& group,
                          const char* summary, const ManualAction& how) {
  Flag labels = selectorFlag(a,
                             "Act on the nodes with these labels instead of NODE. Skips nodes that "
                             "the command does not apply to");
  labels.excludes = {"NODE"};
  return {name,
          group,
          summary,
          {fmt::format("farrier {} gpu-17", name),
           fmt::format("farrier {} -l pool=training --dry-run", name)},
          nodeOperand(false),
          {labels, dryRunFlag(a), yesFlag(a)},
          Remote([&a, how](const Context& context) { return runActionOnNodes(context, a, how); })};
}

std::vector<Command> commandsFor(Arguments& arguments) {
  std::vector<Command> all;
  for (auto group :
       {startCommands(arguments), lookCommands(arguments), repairCommands(arguments),
        maintenanceCommands(arguments), testCommands(arguments), localCommands(arguments)})
    std::ranges::move(group, std::back_inserter(all));
  return all;
}

std::vector<Flag> connectionFlagsFor(Arguments& arguments) {
  kube::ConnectionFlags& flags = arguments.connection;
  const auto file = [](const char* name, const char* help, std::string& target) {
    return Flag{name, "FILE", help, &target, {}, {}, Names::Files};
  };
  return {file("--kubeconfig", "Default: KUBECONFIG, then ~/.kube/config", flags.kubeconfig),
          {"--context", "NAME", "The kubeconfig context to use", &flags.context},
          {"--cluster", "NAME", "The kubeconfig cluster to use", &flags.cluster},
          {"--user", "NAME", "The kubeconfig user to use", &flags.user},
          {"-n,--namespace", "NAME",
           "The namespace of `pods`, or of job/NAME. For `doctor`, the namespace to install "
           "Farrier in. "
           "Other commands ignore it",
           &arguments.ns},
          {"-s,--server", "URL", "The API server's address", &flags.server},
          {"--token", "TOKEN", "A bearer token", &flags.token},
          file("--certificate-authority", "The server's CA", flags.certificateAuthority),
          file("--client-certificate", "A client certificate", flags.clientCertificate),
          file("--client-key", "The certificate's key", flags.clientKey),
          {"--tls-server-name", "NAME", "The name to expect in the server's certificate",
           &flags.tlsServerName},
          {"--as", "USER", "A user to impersonate", &flags.as},
          {"--as-group", "GROUP", "A group to impersonate", &flags.asGroups},
          {"--request-timeout", "TIME", "The timeout of each request. Default: 30s",
           &flags.requestTimeout},
          {"--insecure-skip-tls-verify", "", "Do not verify the server's certificate",
           &flags.insecureSkipTlsVerify},
          {"--slurm", "",
           "Use Slurm, and not Kubernetes. This is the default on a host with a slurm.conf and no "
           "kubeconfig",
           &arguments.slurm}};
}

}  // namespace farrier::cli
