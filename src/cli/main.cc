#include "burn/tools/tools.h"
#include "cli/certificate.h"
#include "cli/control.h"
#include "cli/delivery.h"
#include "cli/explain.h"
#include "cli/gpus.h"
#include "cli/import.h"
#include "cli/inspect.h"
#include "cli/power.h"
#include "cli/rma.h"
#include "cli/scan.h"
#include "cli/status.h"
#include "cli/test.h"
#include "host/nvidia/nvml_helper.h"
#include "io/command_line.h"

namespace farrier::cli {
namespace {

void addConnectionFlags(CLI::App& app, kube::ConnectionFlags& flags) {
  const auto add = [&](const char* name, auto& target, const char* help) {
    return app.add_option(name, target, help)->group("Connection, as for kubectl");
  };
  add("--kubeconfig", flags.kubeconfig, "Default: KUBECONFIG, then ~/.kube/config");
  add("--context", flags.context, "The kubeconfig context to use");
  add("--cluster", flags.cluster, "The kubeconfig cluster to use");
  add("--user", flags.user, "The kubeconfig user to use");
  add("-s,--server", flags.server, "The API server's address");
  add("--token", flags.token, "A bearer token");
  add("--certificate-authority", flags.certificateAuthority, "A file with the server's CA");
  add("--client-certificate", flags.clientCertificate, "A file with a client certificate");
  add("--client-key", flags.clientKey, "A file with the certificate's key");
  add("--tls-server-name", flags.tlsServerName, "The name to expect in the server's certificate");
  add("--as", flags.as, "A user to impersonate");
  add("--as-group", flags.asGroups, "A group to impersonate")->allow_extra_args(false);
  add("--request-timeout", flags.requestTimeout, "For each request. Default: 30s");
  app.add_flag("--insecure-skip-tls-verify", flags.insecureSkipTlsVerify, "Trust any server")
      ->group("Connection, as for kubectl");
  // Every Farrier object is cluster-scoped, but scripts and aliases pass this anyway.
  app.add_option("-n,--namespace")->group("");
}

using Control = std::function<Result<std::string>(kube::Connection&)>;

/// Whichever of these commands is given leaves its work in `chosen`.
void addControlCommands(CLI::App& cli, std::string& name, std::string& reason, Control& chosen) {
  const auto add = [&](const char* command, const char* help, const Control& control) {
    return cli.add_subcommand(command, help)->callback([&chosen, control] { chosen = control; });
  };
  const auto onNode = [&](const char* command, const char* help, auto* control) {
    add(command, help, [&name, control](auto& cluster) { return control(cluster, name); })
        ->add_option("NODE", name, "The node's name")
        ->required();
  };
  onNode("approve", "Let a node's proposed repair, or its release from intake, go ahead", approve);
  // An empty variable in a script must not resume the whole fleet.
  add("resume", "Let a paused repair go on; with no NODE, end a pause of the fleet",
      [&](auto& cluster) { return name.empty() ? resumeFleet(cluster) : resume(cluster, name); })
      ->add_option("NODE", name, "The node's name")
      ->check([](const std::string& given) { return given.empty() ? "is empty" : ""; });
  onNode("abort", "Stop a node's repair, and leave it in quarantine", abort);
  onNode("retry", "Give a quarantined node a new repair and test", retry);
  CLI::App* holdCommand = add("hold", "Keep Farrier's hands off a node",
                              [&](auto& cluster) { return hold(cluster, name, reason); });
  holdCommand->add_option("NODE", name, "The node's name")->required();
  onNode("release", "End a node's hold, or else put it back in service untested", release);
  CLI::App* pauseCommand = add("pause", "Keep Farrier's hands off the whole fleet",
                               [&](auto& cluster) { return pauseFleet(cluster, reason); });
  for (CLI::App* command : {holdCommand, pauseCommand})
    command->add_option("--reason", reason, "For whoever finds it so");
  add("reset-breaker", "Let repairs go on in spite of the faults that tripped a breaker",
      [&](auto& cluster) { return resetBreaker(cluster, name); })
      ->add_option("POLICY", name, "The policy's name")
      ->required();
}

Result<int> print(const Result<std::string>& outcome) {
  if (!outcome) return std::unexpected(outcome.error());
  fmt::print("{}\n", printable(*outcome));
  return 0;
}

/// The commands for intake and for the GPUs' histories.
class RecordCommands {
 public:
  explicit RecordCommands(CLI::App& cli) {
    addIntake(cli);
    addCertificate(cli);
    gpus_ = cli.add_subcommand("gpus",
                               "Rank the GPUs that are slower than their model or their own past");
    CLI::Option* serial = gpus_->add_option("SERIAL", name_, "Show this GPU's history instead");
    gpus_->add_flag("--all", all_, "List every GPU")->excludes(serial);
    io::addOutputFlag(*gpus_, json_);
    rma_ = cli.add_subcommand("rma", "Write an archive to send to the vendor, and mark the node");
    rma_->add_option("NODE", name_, "The node's name")->required();
    CLI::Option* file = rma_->add_option("-f,--file", rmaOptions_.file,
                                         "The .tar.gz to create. Default: rma-NODE-TIME.tar.gz");
    CLI::Option* noMark = rma_->add_flag("--no-mark", rmaOptions_.noMark, "Only write the archive");
    rma_->add_flag("--clear", rmaOptions_.clear, "Only take the mark away")->excludes(file, noMark);
  }

  [[nodiscard]] bool wasGiven() const { return *intake_ || *certificate_ || *gpus_ || *rma_; }

  Result<int> run(kube::Connection& cluster) {
    if (*rma_) return print(rma(cluster, name_, rmaOptions_));
    if (*gpus_)
      return gpus_->count("SERIAL") == 0 ? rankGpus(cluster, all_, json_)
                                         : showGpu(cluster, name_, json_);
    if (*intake_)
      return action_ ? print(steerIntake(cluster, name_, *action_, partner_))
                     : showIntake(cluster, json_);
    return certificate_->count("--import") == 0 ? printCertificate(cluster, name_, format_)
                                                : print(importCertificate(cluster, name_, file_));
  }

 private:
  void addIntake(CLI::App& cli) {
    intake_ =
        cli.add_subcommand("intake", "Show a delivery's progress, or steer one node's intake");
    intake_->require_subcommand(0, 1);
    intake_->footer(
        "`farrier explain NODE` tells one node's story, and `farrier rma NODE` marks it for RMA.");
    io::addOutputFlag(*intake_, json_);
    const auto add = [this](IntakeAction action, const char* help) {
      CLI::App* command = intake_->add_subcommand(lowercase(nameOf(action)), help);
      command->callback([this, action] { action_ = action; });
      command->add_option("NODE", name_, "The node's name")->required();
      if (action == IntakeAction::Retry || action == IntakeAction::Repair)
        command->add_option("--partner", partner_,
                            "An idle node in service to test its rails against");
    };
    add(IntakeAction::Start, "Take in a node that already serves");
    add(IntakeAction::Approve, "Release a node that has passed");
    add(IntakeAction::Retry, "Start again at the gate");
    add(IntakeAction::Repair, "Repair the node, and burn it in again");
    add(IntakeAction::Quarantine, "End its tests, and hold it");
    add(IntakeAction::Waive, "Lift its taint without a pass");
  }

  void addCertificate(CLI::App& cli) {
    certificate_ =
        cli.add_subcommand("certificate", "Print a node's acceptance record, or import one");
    certificate_->add_option("NODE", name_, "The node's name in this cluster")->required();
    CLI::Option* format =
        certificate_
            ->add_option("-o,--output", format_,
                         "html is a page to print, and json is what --import reads")
            ->check(CLI::IsMember({"text", "json", "html"}));
    certificate_
        ->add_option("--import", file_, "A certificate from another cluster; - for standard input")
        ->excludes(format);
  }

  CLI::App* intake_ = nullptr;
  CLI::App* certificate_ = nullptr;
  CLI::App* gpus_ = nullptr;
  CLI::App* rma_ = nullptr;
  std::string name_;
  std::string partner_;
  std::string format_;
  std::string file_;
  std::optional<IntakeAction> action_;
  RmaOptions rmaOptions_;
  bool all_ = false;
  bool json_ = false;
};

CLI::App& addTestCommand(CLI::App& cli, TestOptions& options) {
  GpuTestSpec& spec = options.spec;
  std::vector<std::string> frameworks{"builtin"};
  std::ranges::copy(enumNames(burn::Tool{}), std::back_inserter(frameworks));
  CLI::App& command = *cli.add_subcommand(
      "test", "Test a node's GPUs once they are free. Exit 0: Passed, 1: Failed, 2: Inconclusive");
  command.add_option("NODE", spec.nodeName, "The node's name")->required();
  command.add_option("--recipe", spec.recipe, "A built-in recipe, a YAML file, or a tool's recipe")
      ->capture_default_str();
  command.add_option("--iterations", spec.iterations, "How often to run the recipe")
      ->check(CLI::Range(1, 1000));
  command.add_flag_callback(
      "--keep-going", [&] { spec.stopOnFailure = false; }, "Go on testing a GPU that has failed");
  command.add_option("--timeout-seconds", spec.timeoutSeconds, "For all of it, the wait included")
      ->check(CLI::Range(1, 1'000'000));
  command.add_option("--framework", spec.framework, "A vendor's tool to run")
      ->transform(CLI::IsMember(frameworks, CLI::ignore_case));
  command.add_option("--image", spec.image, "An image with the tool, or the GPU's libraries");
  command.add_option("--arg", spec.arguments, "One more argument for the tool, as --arg=-v")
      ->allow_extra_args(false);
  command.add_option("--min-bandwidth", spec.minBandwidth, "As for farrier-burn");
  command
      .add_option("--resource", options.resources, "NAME=COUNT for the pod, such as RDMA devices")
      ->allow_extra_args(false);
  command.add_flag("--no-wait", options.noWait, "Print the GpuTest's name, and do not follow it");
  return command;
}

int run(int argc, char** argv) {
  host::nvidia::serveIfHelper({argv, static_cast<std::size_t>(argc)});
  kube::ConnectionFlags connection;
  ScanOptions scanOptions;
  TestOptions testOptions;
  host::Options host;
  std::string node;
  std::string reason;
  Control control;
  std::vector<std::string> files;
  bool json = false;

  io::CommandLine cli("farrier", "Shows what Farrier does to GPU nodes, and why.");
  cli.require_subcommand(1)->fallthrough();
  addConnectionFlags(cli, connection);
  CLI::App& statusCommand =
      *cli.add_subcommand("status", "List the GPU nodes, with each one's phase and reason");
  CLI::App& explainCommand =
      *cli.add_subcommand("explain", "Tell what happened to a node, and what it waits for");
  addControlCommands(cli, node, reason, control);
  CLI::App& testCommand = addTestCommand(cli, testOptions);
  CLI::App& reportCommand =
      *cli.add_subcommand("report", "Show the full report of a test. Exits as test does");
  reportCommand.add_option("NAME", node, "A GpuTest, or a node for its latest")->required();
  RecordCommands recordCommands(cli);
  CLI::App& powerCommand = *cli.add_subcommand(
      "power", "Show the nodes' watts and caps, the budgets, and pods on the wrong profile");
  powerCommand.add_option("NODE", node, "Only this node, with each of its devices");
  CLI::App& importCommand = *cli.add_subcommand(
      "import", "Print a FleetPolicy made from the settings of AMD's GPU Operator or of Joulie");
  importCommand
      .add_option("FILE", files,
                  "A DeviceConfig, mappings, the test runner's config or Joulie's Helm values; - "
                  "for standard input")
      ->required();
  CLI::App& scanCommand =
      *cli.add_subcommand("scan",
                          "Find GPU faults in a saved kernel log. Exit 0: healthy, 1: a fault "
                          "needs action, 2: could not tell");
  CLI::App& inspectCommand = *cli.add_subcommand(
      "inspect", "Show this host's GPUs, NICs and faults, with no cluster. Exits as scan does");
  io::addHostFlags(inspectCommand, host);
  for (CLI::App* command : {&statusCommand, &explainCommand, &scanCommand, &inspectCommand,
                            &testCommand, &reportCommand, &powerCommand})
    io::addOutputFlag(*command, json);
  explainCommand.add_option("NODE", node, "The node's name")->required();
  scanCommand
      .add_option("FILE", scanOptions.file,
                  "Raw kmsg, dmesg, journalctl -k or syslog; - for standard input")
      ->required();
  scanCommand
      .add_option("--rules", scanOptions.ruleFiles,
                  "A file of fault rules that go before the built-in ones")
      ->allow_extra_args(false);

  return cli.run(argc, argv, [&]() -> Result<int> {
    scanOptions.json = json;
    if (scanCommand) return scan(scanOptions);
    if (importCommand) return importFiles(files);
    if (inspectCommand) return inspect(host, json);
    const auto spec = testCommand ? specFrom(testOptions) : GpuTestSpec();
    if (!spec) return std::unexpected(spec.error());
    io::SystemLoop loop;
    const auto cluster = kube::Connection::open(loop, connection);
    if (!cluster) return std::unexpected(cluster.error());
    if (explainCommand) return explain(**cluster, node, json);
    if (testCommand) return test(loop, **cluster, *spec, testOptions.noWait, json);
    if (reportCommand) return report(**cluster, node, json);
    if (powerCommand) return showPower(**cluster, node, json);
    if (recordCommands.wasGiven()) return recordCommands.run(**cluster);
    if (control) return print(control(**cluster));
    return status(**cluster, json);
  });
}

}  // namespace
}  // namespace farrier::cli

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::cli::run, argc, argv);
}
