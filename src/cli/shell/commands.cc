#include "cli/shell/groups.h"
#include "cli/shell/watch.h"

namespace farrier::cli {

Operand nodeOperand(bool required, const char* help) {
  return {"NODE", help, Names::Nodes, required};
}

Flag outputFlag(Arguments& a, std::vector<std::string> formats) {
  return {"-o,--output", "FORMAT", "wide drops no column to fit the terminal", &a.format,
          std::move(formats)};
}

Flag selectorFlag(Arguments& a, const char* help) {
  return {"-l,--selector", "LABELS", help, &a.selector};
}

Flag watchFlag(Arguments& a) {
  return {"-w,--watch", "", "Go on, and show each change", &a.watch};
}

Flag yesFlag(Arguments& a) {
  return {"-y,--yes", "", "Do not ask. Only at a terminal is there a question", &a.yes};
}

Flag dryRunFlag(Arguments& a) {
  return {"--dry-run",
          "",
          "Have the API server check it, and change nothing",
          &a.dryRun,
          {"none", "server", "client", "true", "false"}};
}

Remote watched(const Arguments& a, const Remote& show) {
  return [&a, show](const Context& context) {
    return a.watch ? keepShowing(context, show) : show(context);
  };
}

Command steeringCommand(Arguments& a, const std::string& name, const std::string& group,
                        const char* summary, const Steering& how) {
  Flag labels = selectorFlag(a, "In place of NODE, each node with these labels that it applies to");
  labels.excludes = {"NODE"};
  return {name,
          group,
          summary,
          {fmt::format("farrier {} gpu-17", name),
           fmt::format("farrier {} -l pool=training --dry-run", name)},
          nodeOperand(false),
          {labels, dryRunFlag(a), yesFlag(a)},
          Remote([&a, how](const Context& context) { return steerNodes(context, a, how); })};
}

std::vector<Command> commandsFor(Arguments& arguments) {
  std::vector<Command> all;
  for (auto group : {startCommands(arguments), lookCommands(arguments), repairCommands(arguments),
                     testCommands(arguments), localCommands(arguments)})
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
           "For pods, theirs. For doctor, where Farrier is to be installed. The rest ignore it",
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
          {"--request-timeout", "TIME", "For each request. Default: 30s", &flags.requestTimeout},
          {"--insecure-skip-tls-verify", "", "Trust any server", &flags.insecureSkipTlsVerify}};
}

}  // namespace farrier::cli
