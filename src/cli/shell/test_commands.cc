#include "base/text.h"
#include "burn/tools/tools.h"
#include "cli/control.h"
#include "cli/fabric_test.h"
#include "cli/intake.h"
#include "cli/jobs.h"
#include "cli/records/certificate.h"
#include "cli/records/rma.h"
#include "cli/shell/groups.h"
#include "cli/test.h"

namespace farrier::cli {
namespace {

Command intakeCommand(Arguments& a, IntakeAction action, const char* summary,
                      const char* consequence) {
  const auto partner = std::make_shared<std::string>();
  Command command =
      nodeActionCommand(a, "intake " + lowercase(nameOf(action)), "Subcommands", summary,
                        {[action, partner](auto& cluster, const auto& name) {
                           return requestIntakeAction(cluster, name, action, *partner);
                         },
                         consequence});
  if (action == IntakeAction::Retry || action == IntakeAction::Repair)
    command.flags.push_back({"--partner",
                             "NODE",
                             "An idle node in service to test this node's rails against",
                             partner.get(),
                             {},
                             {},
                             Names::Nodes});
  return command;
}

Command testCommand(Arguments& a, const std::string& group) {
  const auto given = std::make_shared<TestOptions>();
  const auto keepGoing = std::make_shared<bool>();
  GpuTestSpec& spec = given->spec;
  std::vector<std::string> frameworks{"builtin"};
  std::ranges::copy(enumNames(burn::Tool{}), std::back_inserter(frameworks));
  Flag labels = selectorFlag(a, "For the recipe collective, the nodes with these labels");
  labels.excludes = {"NODE"};
  return {
      "test",
      group,
      "Test a node's GPUs, or the network between nodes, once they are free. Exit 0: Passed, 1: "
      "Failed, 2: Inconclusive",
      {"farrier test gpu-17", "farrier test gpu-17 --recipe standard --no-wait",
       "farrier test -l farrier.dev/rack=a7 --recipe collective",
       "farrier test job/train -n ml --recipe collective"},
      {"NODE...", "A node's name. The recipe collective takes several, or job/NAME", Names::Nodes},
      {labels,
       {"--recipe",
        "RECIPE",
        "A built-in recipe, collective, a YAML file, or a tool's recipe. Default: quick",
        &spec.recipe,
        {},
        {},
        Names::Files},
       {"--iterations", "COUNT", "How many times to run the recipe", &spec.iterations},
       {"--keep-going", "", "Keep testing a GPU that has failed", keepGoing.get()},
       {"--timeout-seconds", "COUNT",
        "The time limit for the whole test, including the wait for free GPUs. For collective, the "
        "limit of one round",
        &spec.timeoutSeconds},
       {"--framework", "TOOL", "A vendor's tool to run", &spec.framework, frameworks},
       {"--image", "IMAGE", "An image with the tool, or the GPU's libraries", &spec.image},
       {"--arg", "WORD", "One more argument for the tool, as --arg=-v", &spec.arguments},
       {"--min-bandwidth", "NUMBER",
        "The lowest speed that passes: GB/s for collective, nccl and nvbandwidth, Gb/s for "
        "perftest",
        &spec.minBandwidth},
       {"--resource", "NAME=COUNT", "An extra resource for the test pod, such as RDMA devices",
        &given->resources},
       {"--env", "NAME=VALUE", "A variable for the test pod, such as NCCL_IB_HCA=mlx5",
        &given->variables},
       {"--networks", "NETWORKS", "The Multus networks for the test pod", &spec.networks},
       {"--claim", "TEMPLATE",
        "A ResourceClaimTemplate in Farrier's namespace, for the test pod to claim",
        &spec.resourceClaimTemplates},
       {"--rack-label", "KEY",
        "For collective, the label that nodes on the same switches share. Default: "
        "farrier.dev/rack",
        &given->rackLabel},
       {"--wait-seconds", "COUNT", "For collective, how long to wait for a busy node. Default: 300",
        &given->waitSeconds},
       {"--no-wait", "", "Print the test's name, and do not wait for the result", &given->noWait},
       outputFlag(a),
       dryRunFlag(a),
       yesFlag(a)},
      Local([&a, given, keepGoing](const Output& out) -> Result<Shown> {
        // A bad recipe is refused before the command connects to a cluster.
        TestOptions options = *given;
        if (*keepGoing) options.spec.stopOnFailure = false;
        if (lowercase(options.spec.recipe) == kCollectiveRecipe)
          options.spec.recipe = kCollectiveRecipe;
        if (options.spec.isCollective()) {
          if (a.files.empty() && a.selector.empty())
            return fail("give some nodes, job/NAME, or -l with some labels");
          return withCluster(a, out, [&](const Context& context) {
            return testFabric(context, a.files, options);
          });
        }
        if (a.files.size() != 1 || jobIn(a.files.front()))
          return fail(
              "give one NODE; to test several together, give --recipe collective and no "
              "--framework");
        std::string_view node = a.files.front();
        consume(node, "node/");
        options.spec.nodeName = node;
        const auto made = specFrom(options);
        if (!made) return std::unexpected(made.error());
        return withCluster(
            a, out, [&](const Context& context) { return test(context, *made, options.noWait); });
      })};
}

}  // namespace

std::vector<Command> testCommands(Arguments& a) {
  const std::string group = "Tests and intake";
  const auto importFrom = std::make_shared<std::string>();
  const auto archive = std::make_shared<RmaOptions>();
  return {
      testCommand(a, group),
      {"intake",
       group,
       "Show the progress of new nodes through intake, or control one node's intake",
       {"farrier intake", "farrier intake --watch", "farrier intake retry new-3"},
       {},
       {outputFlag(a), selectorFlag(a), watchFlag(a)},
       watched(a, showIntake)},
      intakeCommand(a, IntakeAction::Start, "Start intake on a node that is already in service",
                    "The node takes no new job until it has passed its burn-in."),
      intakeCommand(a, IntakeAction::Approve, "Release a node that has passed intake",
                    "The node starts to take jobs."),
      intakeCommand(a, IntakeAction::Retry, "Start a node's intake again",
                    "Any test that is running on the node stops."),
      intakeCommand(a, IntakeAction::Repair, "Repair a node, and repeat its burn-in",
                    "Farrier may reboot the node."),
      intakeCommand(a, IntakeAction::Quarantine, "Stop a node's intake tests, and quarantine it",
                    "Any test that is running on the node stops."),
      intakeCommand(a, IntakeAction::Waive, "Put a node in service without passing intake",
                    "The node takes jobs UNTESTED."),
      {"certificate",
       group,
       "Print a node's acceptance certificate, or import one",
       {"farrier certificate new-3 -o html >new-3.html",
        "farrier certificate gpu-17 --import new-3.json"},
       nodeOperand(true),
       {{"-o,--output",
         "FORMAT",
         "html is a page to print, and json is what --import reads",
         &a.format,
         {"text", "json", "yaml", "html"}},
        {"--import",
         "FILE",
         "A certificate from another cluster; - for standard input",
         importFrom.get(),
         {},
         {"--output"},
         Names::Files},
        dryRunFlag(a)},
       Remote([&a, importFrom](const Context& context) {
         if (importFrom->empty()) return showCertificate(context, a.name);
         return runAction(context, a, {[&](auto& cluster, const auto& name) {
                            return importCertificate(cluster, name, *importFrom);
                          }},
                          {a.name});
       })},
      {"rma",
       group,
       "Write an archive to send to the vendor, and mark the node for RMA",
       {"farrier rma gpu-17", "farrier rma gpu-17 --no-mark -f evidence.tar.gz",
        "farrier rma 1652520004321  # the node that has this GPU"},
       {"NODE", "A node's name, or the serial of one of its GPUs", Names::Nodes, true},
       {{"-f,--file",
         "FILE",
         "The .tar.gz to create. Default: rma-NODE-TIME.tar.gz",
         &archive->file,
         {},
         {},
         Names::Files},
        {"--no-mark", "", "Only write the archive", &archive->noMark},
        {"--no-bug-report", "",
         "Leave out the vendor's own bug report, which names processes and addresses",
         &archive->noBugReport},
        {"--clear", "", "Only clear the RMA mark", &archive->clear, {}, {"--file", "--no-mark"}},
        dryRunFlag(a),
        yesFlag(a)},
       Remote([&a, archive](const Context& context) -> Result<Shown> {
         const auto node = nodeForRma(context.cluster, a.name);
         if (!node) return std::unexpected(node.error());
         const bool marks = !archive->noMark && !archive->clear;
         return runAction(context, a,
                          {[&](auto&, const auto& name) { return rma(context, name, *archive); },
                           marks ? "The node is marked for return to its vendor. If it is in "
                                   "intake, its intake stops."
                                 : ""},
                          {*node});
       })}};
}

}  // namespace farrier::cli
