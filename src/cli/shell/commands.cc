#include "base/text.h"
#include "burn/tools/tools.h"
#include "cli/books.h"
#include "cli/control.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/init.h"
#include "cli/explain.h"
#include "cli/host/inspect.h"
#include "cli/import/import.h"
#include "cli/intake.h"
#include "cli/pods.h"
#include "cli/policy/plan.h"
#include "cli/policy/validate.h"
#include "cli/power.h"
#include "cli/records/certificate.h"
#include "cli/records/gpus.h"
#include "cli/shell/command.h"
#include "cli/shell/completion.h"
#include "cli/shell/steering.h"
#include "cli/shell/watch.h"
#include "cli/status.h"
#include "cli/top/top.h"

namespace farrier::cli {
namespace {

/// Each method lists the commands of one group of the help.
class Commands {
 public:
  explicit Commands(Arguments& arguments) : a_(arguments) {}

  [[nodiscard]] std::vector<Command> starting() const {
    const std::string group = "Start here";
    const Flag files{"-f,--filename", "FILE", "A file or a folder; - for standard input",
                     &a_.moreFiles,   {},     {},
                     Names::Files};
    const Operand moreFiles{"FILE...", "The same as -f", Names::Files};
    return {{"doctor",
             group,
             "Find what is wrong with a cluster's GPU nodes. It needs nothing installed, and only "
             "reads. Exit 0: nothing, 1: findings, 2: could not see it all",
             {"farrier doctor", "farrier doctor -l pool=training -o json"},
             {},
             {output(), selector(), watch()},
             watched(doctor)},
            {"init",
             group,
             "Print a commented FleetPolicy in mode Observe that fits the cluster",
             {"farrier init >policy.yaml", "farrier init -l pool=training  # for one pool"},
             {},
             {selector()},
             Remote(init)},
            {"validate",
             group,
             "Check files of policies and budgets, with no cluster. Exit 0: valid, 1: mistakes",
             {"farrier validate -f policy.yaml", "farrier validate policies/  # each file in it"},
             moreFiles,
             {files, output()},
             Local([&a = a_](const Output& out) { return validate(filesIn(a), out); })},
            {"plan",
             group,
             "Show what policies or budgets would do now, node by node, with no write. Exit 0: "
             "nothing disruptive, 1: a node would be disrupted or a problem arise, 2: no plan",
             {"farrier plan -f policy.yaml", "kustomize build . | farrier plan -f - -o json"},
             moreFiles,
             {files, output()},
             Remote([&a = a_](const Context& context) { return showPlan(context, filesIn(a)); })},
            {"import",
             group,
             "Print a FleetPolicy made from the settings of AMD's GPU Operator or of Joulie",
             {"kubectl get deviceconfig,configmap -n kube-amd-gpu -o yaml | farrier import -",
              "farrier import joulie-values.yaml"},
             {"FILE...",
              "A DeviceConfig, mappings, the test runner's config or Joulie's Helm values; - for "
              "standard input",
              Names::Files, true},
             {},
             Local([&a = a_](const Output&) { return importFiles(a.files); })}};
  }

  [[nodiscard]] std::vector<Command> looking() const {
    const std::string group = "Look";
    const auto ofName = [&a = a_](auto* show) {
      return [&a, show](const Context& context) { return show(context, a.name); };
    };
    return {{"status",
             group,
             "Show what needs a person, and each GPU node's phase and reason",
             {"farrier status", "farrier status -l pool=training -o wide",
              "farrier status --watch  # a line for each change"},
             {},
             {output(),
              selector(),
              watch(),
              {"-W", "", "The same as `farrier top`", &a_.top, {}, {"--watch", "--output"}}},
             Remote([&a = a_](const Context& context) {
               if (a.top) return top(context);
               return a.watch ? watchStatus(context) : status(context);
             })},
            {"top",
             group,
             "Watch the fleet, a node and its GPUs, live. ? lists the keys, and q quits",
             {"farrier top", "farrier top -l pool=training"},
             {},
             {selector()},
             Remote(top)},
            {"explain",
             group,
             "Tell what happened to a node, why nothing else does, and what to run next",
             {"farrier explain gpu-17", "farrier explain gpu-17 --watch"},
             node(true),
             {output(), watch()},
             watched(ofName(explain))},
            {"pods",
             group,
             "Show each GPU pod's memory, spill, watts and power profile",
             {"farrier pods", "farrier pods -n ml -l app=train -o wide", "farrier pods gpu-17"},
             node(false, "Only this node's"),
             {output(),
              selector("Only pods with these labels"),
              watch(),
              {"-A,--all-namespaces", "", "As without -n", &a_.all}},
             watched([&a = a_](Context context) {
               if (a.all) context.ns.clear();
               return showPods(context, a.name);
             })},
            {"power",
             group,
             "Show the nodes' watts and caps, the budgets, and pods on the wrong profile",
             {"farrier power", "farrier power gpu-17  # each device"},
             node(false, "Only this node, with each of its devices"),
             {output(), selector(), watch()},
             watched(ofName(showPower))},
            {"gpus",
             group,
             "Rank the GPUs that are slower than their model or their own past",
             {"farrier gpus", "farrier gpus 692251001124"},
             {"SERIAL", "Show this GPU's history instead"},
             {output(), selector(), {"--all", "", "List every GPU", &a_.all, {}, {"SERIAL"}}},
             Remote([&a = a_](const Context& context) {
               return a.hasName ? showGpu(context, a.name) : rankGpus(context, a.all);
             })},
            {"report",
             group,
             "Give availability, GPU hours lost, time to repair, faults caught and energy; or, "
             "with a NAME, a test's full report, and exit as test does",
             {"farrier report --since 30d", "farrier report --since 7d -o csv >week.csv",
              "farrier report gpu-17  # its latest test"},
             {"NAME", "A GpuTest, or a node for its latest", Names::Nodes},
             {output({"text", "wide", "json", "yaml", "csv"}),
              selector(),
              {"--since",
               "WHEN",
               "A length such as 12h or 30d, or a date. Default: 30d",
               &a_.since,
               {},
               {"NAME"}}},
             Remote([&a = a_](const Context& context) -> Result<Shown> {
               if (!a.hasName) return showBooks(context, a.since.empty() ? "30d" : a.since);
               if (parseSince(a.name, context.loop.now()))
                 return fail("for a period's figures, give `--since {}`", a.name);
               if (context.output.format == "csv")
                 return fail("a test's report comes as text, json or yaml");
               return report(context, a.name);
             })}};
  }

  [[nodiscard]] std::vector<Command> repairing() const {
    const std::string group = "Steer repairs";
    const Flag reason{"--reason", "TEXT", "For whoever finds it so", &a_.reason};
    Command holding = steering(
        "hold", group, "Keep Farrier's hands off a node",
        {[&a = a_](auto& cluster, const auto& name) { return hold(cluster, name, a.reason); }});
    holding.flags.push_back(reason);
    holding.examples = {"farrier hold gpu-17 --reason 'debugging NCCL'",
                        "farrier hold -l farrier.dev/rack=a7"};
    Command resuming = steering("resume", group,
                                "Let a paused repair go on; with no NODE, end a pause of the fleet",
                                {resume, "Its repair goes on, and may reboot it."});
    resuming.examples.emplace_back("farrier resume  # the fleet");
    // An empty variable in a script must not resume the whole fleet.
    resuming.run =
        Remote([&a = a_, ofNode = std::get<Remote>(resuming.run)](const Context& context) {
          if (a.hasName || a.hasSelector) return ofNode(context);
          return steer(context, a,
                       {[](auto& cluster, const auto&) { return resumeFleet(cluster); },
                        "Farrier taints, drains and reboots again, as the policies allow."},
                       {""});
        });
    return {
        steering("approve", group,
                 "Let a node's proposed repair, or its release from intake, go ahead",
                 {approve,
                  "What it waits for goes ahead. A repair evicts the pods in its way, and may end "
                  "in a reboot."}),
        resuming,
        steering("abort", group, "Stop a node's repair, and leave it in quarantine",
                 {abort, "Its repair stops, and a node that is tainted stays so."}),
        steering("retry", group, "Give a quarantined node a new repair and test",
                 {retry, "It is repaired again, which may reboot it."}),
        holding,
        steering("release", group, "End a node's hold, or else put it back in service untested",
                 {release,
                  "A hold ends, so that Farrier may act. With no hold, the node takes jobs again "
                  "UNTESTED."}),
        {"pause",
         group,
         "Keep Farrier's hands off the whole fleet",
         {"farrier pause --reason 'driver rollout'"},
         {},
         {reason, dryRun(), yes()},
         Remote([&a = a_](const Context& context) {
           return steer(
               context, a,
               {[&a](auto& cluster, const auto&) { return pauseFleet(cluster, a.reason); }}, {""});
         })},
        {"reset-breaker",
         group,
         "Let repairs go on in spite of the faults that tripped a breaker",
         {"farrier reset-breaker training"},
         {"POLICY", "The policy's name", Names::Policies, true},
         {dryRun(), yes()},
         Remote([&a = a_](const Context& context) {
           return steer(context, a,
                        {[&a](auto& cluster, const auto&) { return resetBreaker(cluster, a.name); },
                         "Every faulty node of the policy is tainted, drained and repaired, within "
                         "its other limits."},
                        {""});
         })}};
  }

  [[nodiscard]] std::vector<Command> proving() const {
    const std::string group = "Test and take in";
    return {
        testing(group),
        {"intake",
         group,
         "Show a delivery's progress, or steer one node's intake",
         {"farrier intake", "farrier intake --watch", "farrier intake retry new-3"},
         {},
         {output(), selector(), watch()},
         watched(showIntake)},
        intake(IntakeAction::Start, "Take in a node that already serves",
               "It takes no new job until it has passed its burn-in."),
        intake(IntakeAction::Approve, "Release a node that has passed", "It begins to take jobs."),
        intake(IntakeAction::Retry, "Start again at the gate", "Any test that it is running ends."),
        intake(IntakeAction::Repair, "Repair the node, and burn it in again",
               "It may be rebooted."),
        intake(IntakeAction::Quarantine, "End its tests, and hold it",
               "Any test that it is running ends."),
        intake(IntakeAction::Waive, "Lift its taint without a pass", "It takes jobs UNTESTED."),
        {"certificate",
         group,
         "Print a node's acceptance record, or import one",
         {"farrier certificate new-3 -o html >new-3.html",
          "farrier certificate gpu-17 --import new-3.json"},
         node(true),
         {{"-o,--output",
           "FORMAT",
           "html is a page to print, and json is what --import reads",
           &a_.format,
           {"text", "json", "yaml", "html"}},
          {"--import",
           "FILE",
           "A certificate from another cluster; - for standard input",
           &a_.importFrom,
           {},
           {"--output"},
           Names::Files},
          dryRun()},
         Remote([&a = a_](const Context& context) {
           if (a.importFrom.empty()) return showCertificate(context, a.name);
           return steer(context, a, {[&a](auto& cluster, const auto& name) {
                          return importCertificate(cluster, name, a.importFrom);
                        }},
                        {a.name});
         })},
        {"rma",
         group,
         "Write an archive to send to the vendor, and mark the node",
         {"farrier rma gpu-17", "farrier rma gpu-17 --no-mark -f evidence.tar.gz"},
         node(true),
         {{"-f,--file",
           "FILE",
           "The .tar.gz to create. Default: rma-NODE-TIME.tar.gz",
           &a_.rma.file,
           {},
           {},
           Names::Files},
          {"--no-mark", "", "Only write the archive", &a_.rma.noMark},
          {"--clear", "", "Only take the mark away", &a_.rma.clear, {}, {"--file", "--no-mark"}},
          dryRun(),
          yes()},
         Remote([&a = a_](const Context& context) {
           const bool marks = !a.rma.noMark && !a.rma.clear;
           return steer(
               context, a,
               {[&a](auto& cluster, const auto& name) { return rma(cluster, name, a.rma); },
                marks ? "It is marked to go back to its vendor, and its intake, if any, ends."
                      : ""},
               {a.name});
         })}};
  }

  [[nodiscard]] std::vector<Command> withoutCluster() const {
    const std::string group = "With no cluster";
    const std::string rules = "A file of fault rules that go before the built-in ones";
    return {
        {"scan",
         group,
         "Find GPU faults in a saved kernel log. Exit 0: healthy, 1: a fault needs action, 2: "
         "could not tell",
         {"farrier scan kern.log", "journalctl -k | farrier scan -"},
         {"FILE", "Raw kmsg, dmesg, journalctl -k or syslog; - for standard input", Names::Files,
          true},
         {output(), {"--rules", "FILE", rules, &a_.scan.ruleFiles, {}, {}, Names::Files}},
         Local([&a = a_](const Output& out) { return scan({a.name, a.scan.ruleFiles}, out); })},
        {"inspect",
         group,
         "Show this host's GPUs, NICs and faults. Exits as scan does",
         {"sudo farrier inspect", "farrier inspect -o json"},
         {},
         {output(),
          {"--host-root",
           "DIR",
           "Where the host's sys, proc, dev and var are. Default: /",
           &a_.hostRoot,
           {},
           {},
           Names::Files},
          {"--rules", "FILE", rules, &a_.host.ruleFiles, {}, {}, Names::Files},
          {"--nvml-library",
           "FILE",
           "Where to look for NVML, in order; none turns it off. Default: libnvidia-ml.so.1",
           &a_.host.nvmlLibraries,
           {},
           {},
           Names::Files}},
         Local([&a = a_](const Output& out) {
           return inspect({a.hostRoot, a.host.ruleFiles, a.host.nvmlLibraries}, out);
         })},
        {"completion",
         group,
         "Print the script that completes commands, flags and node names in a shell",
         {"source <(farrier completion bash)", "source <(farrier completion zsh)  # after compinit",
          "farrier completion fish | source"},
         {"SHELL", "bash, zsh or fish", Names::Nothing, true, {"bash", "zsh", "fish"}},
         {},
         Local([&a = a_](const Output&) { return Shown{completionScript(a.name)}; })}};
  }

 private:
  static std::vector<std::string> filesIn(const Arguments& arguments) {
    std::vector<std::string> files = arguments.moreFiles;
    files.insert(files.end(), arguments.files.begin(), arguments.files.end());
    return files;
  }

  static Result<Shown> importFiles(const std::vector<std::string>& names) {
    const auto files = readInputs(names);
    const auto yaml = files ? importSettings(*files) : std::unexpected(files.error());
    return yaml ? Result<Shown>(Shown{*yaml}) : std::unexpected(yaml.error());
  }

  static Operand node(bool required, const char* help = "The node's name") {
    return {"NODE", help, Names::Nodes, required};
  }
  [[nodiscard]] Flag output(std::vector<std::string> formats = {"text", "wide", "json",
                                                                "yaml"}) const {
    return {"-o,--output", "FORMAT", "wide drops no column to fit the terminal", &a_.format,
            std::move(formats)};
  }
  [[nodiscard]] Flag selector(
      const char* help = "Only nodes with these labels, as for kubectl") const {
    return {"-l,--selector", "LABELS", help, &a_.selector};
  }
  [[nodiscard]] Flag watch() const {
    return {"-w,--watch", "", "Go on, and show each change", &a_.watch};
  }
  [[nodiscard]] Flag yes() const {
    return {"-y,--yes", "", "Do not ask. Only at a terminal is there a question", &a_.yes};
  }
  [[nodiscard]] Flag dryRun() const {
    return {"--dry-run",
            "",
            "Have the API server check it, and change nothing",
            &a_.dryRun,
            {"none", "server", "client", "true", "false"}};
  }

  [[nodiscard]] Remote watched(const Remote& show) const {
    return [&a = a_, show](const Context& context) {
      return a.watch ? keepShowing(context, show) : show(context);
    };
  }

  [[nodiscard]] Command steering(const std::string& name, const std::string& group,
                                 const char* summary, const Steering& how) const {
    Flag labels = selector("In place of NODE, each node with these labels that it applies to");
    labels.excludes = {"NODE"};
    return {name,
            group,
            summary,
            {fmt::format("farrier {} gpu-17", name),
             fmt::format("farrier {} -l pool=training --dry-run", name)},
            node(false),
            {labels, dryRun(), yes()},
            Remote([&a = a_, how](const Context& context) { return steerNodes(context, a, how); })};
  }

  [[nodiscard]] Command intake(IntakeAction action, const char* summary,
                               const char* consequence) const {
    Command command = steering("intake " + lowercase(nameOf(action)), "Subcommands", summary,
                               {[&a = a_, action](auto& cluster, const auto& name) {
                                  return steerIntake(cluster, name, action, a.partner);
                                },
                                consequence});
    if (action == IntakeAction::Retry || action == IntakeAction::Repair)
      command.flags.push_back({"--partner",
                               "NODE",
                               "An idle node in service to test its rails against",
                               &a_.partner,
                               {},
                               {},
                               Names::Nodes});
    return command;
  }

  [[nodiscard]] Command testing(const std::string& group) const {
    GpuTestSpec& spec = a_.test.spec;
    std::vector<std::string> frameworks{"builtin"};
    std::ranges::copy(enumNames(burn::Tool{}), std::back_inserter(frameworks));
    return {
        "test",
        group,
        "Test a node's GPUs once they are free. Exit 0: Passed, 1: Failed, 2: Inconclusive",
        {"farrier test gpu-17", "farrier test gpu-17 --recipe standard --no-wait"},
        node(true),
        {{"--recipe",
          "RECIPE",
          "A built-in recipe, a YAML file, or a tool's recipe. Default: quick",
          &spec.recipe,
          {},
          {},
          Names::Files},
         {"--iterations", "COUNT", "How often to run the recipe", &spec.iterations},
         {"--keep-going", "", "Go on testing a GPU that has failed", &a_.keepGoing},
         {"--timeout-seconds", "COUNT", "For all of it, the wait included", &spec.timeoutSeconds},
         {"--framework", "TOOL", "A vendor's tool to run", &spec.framework, frameworks},
         {"--image", "IMAGE", "An image with the tool, or the GPU's libraries", &spec.image},
         {"--arg", "WORD", "One more argument for the tool, as --arg=-v", &spec.arguments},
         {"--min-bandwidth", "NUMBER", "As for farrier-burn", &spec.minBandwidth},
         {"--resource", "NAME=COUNT", "For the pod, such as RDMA devices", &a_.test.resources},
         {"--no-wait", "", "Print the GpuTest's name, and do not follow it", &a_.test.noWait},
         output(),
         dryRun(),
         yes()},
        Local([&a = a_](const Output& out) -> Result<Shown> {
          // A bad recipe is refused before any cluster is asked for.
          TestOptions options = a.test;
          options.spec.nodeName = a.name;
          if (a.keepGoing) options.spec.stopOnFailure = false;
          const auto made = specFrom(options);
          if (!made) return std::unexpected(made.error());
          return withCluster(
              a, out, [&](const Context& context) { return test(context, *made, options.noWait); });
        })};
  }

  Arguments& a_;
};

}  // namespace

std::vector<Command> commandsFor(Arguments& arguments) {
  const Commands groups(arguments);
  std::vector<Command> all;
  for (auto group : {groups.starting(), groups.looking(), groups.repairing(), groups.proving(),
                     groups.withoutCluster()})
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
