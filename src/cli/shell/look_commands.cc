#include "cli/cost_report.h"
#include "cli/explain.h"
#include "cli/pods.h"
#include "cli/power.h"
#include "cli/records/gpus.h"
#include "cli/shell/groups.h"
#include "cli/status.h"
#include "cli/test.h"
#include "cli/top/top.h"

namespace farrier::cli {

std::vector<Command> lookCommands(Arguments& a) {
  const std::string group = "View the fleet";
  const auto ofName = [&a](auto* show) {
    return [&a, show](const Context& context) { return show(context, a.name); };
  };
  const auto asTop = std::make_shared<bool>();
  const auto allNamespaces = std::make_shared<bool>();
  const auto allGpus = std::make_shared<bool>();
  const auto period = std::make_shared<PeriodFlags>();
  return {{"status",
           group,
           "Show what needs a person, and each GPU node's phase and reason",
           {"farrier status", "farrier status -l pool=training -o wide",
            "farrier status --watch  # a line for each change"},
           {"NODES", "Under Slurm, only the nodes in a host list such as gpu[01-64]"},
           {outputFlag(a),
            selectorFlag(a),
            watchFlag(a),
            {"-W", "", "The same as `farrier top`", asTop.get(), {}, {"--watch", "--output"}}},
           Remote([&a, asTop](const Context& context) -> Result<Shown> {
             if (a.hasName)
               return fail("for one node, run `farrier explain {}`; to select nodes, give -l",
                           a.name);
             if (*asTop) return top(context);
             return a.watch ? watchStatus(context) : status(context);
           })},
          {"top",
           group,
           "Watch the fleet, a node and its GPUs, live. Press ? for the keys, and q to quit",
           {"farrier top", "farrier top -l pool=training"},
           {},
           {selectorFlag(a)},
           Remote(top)},
          {"explain",
           group,
           "Show what happened to a node or a job, and what to run next",
           {"farrier explain gpu-17", "farrier explain gpu-17 --watch",
            "farrier explain job/train -n ml"},
           nodeOperand(true, "A node's name, or job/NAME. Under Slurm, a host list or job/ID"),
           {outputFlag(a), watchFlag(a), hostRootFlag(a)},
           watched(a, ofName(explain))},
          {"pods",
           group,
           "Show each GPU pod's GPU memory, spill to host memory, watts and power profile",
           {"farrier pods", "farrier pods -n ml -l app=train -o wide", "farrier pods gpu-17"},
           nodeOperand(false, "Only the pods on this node"),
           {outputFlag(a),
            selectorFlag(a, "Only pods with these labels"),
            watchFlag(a),
            {"-A,--all-namespaces", "", "Show the pods of all namespaces. This is the default",
             allNamespaces.get()}},
           watched(a,
                   [&a, allNamespaces](Context context) {
                     if (*allNamespaces) context.ns.clear();
                     return showPods(context, a.name);
                   })},
          {"power",
           group,
           "Show the nodes' watts and caps, the budgets, and pods on the wrong profile",
           {"farrier power", "farrier power gpu-17  # each device"},
           nodeOperand(false, "Only this node, with each of its devices"),
           {outputFlag(a), selectorFlag(a), watchFlag(a)},
           watched(a, ofName(showPower))},
          {"gpus",
           group,
           "List the GPUs that are slower than their peers, or slower than they used to be",
           {"farrier gpus", "farrier gpus 692251001124"},
           {"SERIAL", "Show this GPU's history instead"},
           {outputFlag(a),
            selectorFlag(a),
            {"--all", "", "List every GPU", allGpus.get(), {}, {"SERIAL"}}},
           Remote([&a, allGpus](const Context& context) {
             return a.hasName ? showGpu(context, a.name) : rankGpus(context, *allGpus);
           })},
          {"report",
           group,
           "Show availability, GPU hours lost, time to repair, faults caught and energy. With "
           "NAME, show a test's full report, with the same exit codes as test",
           {"farrier report --since 30d", "farrier report --month 2026-12 -o csv >december.csv",
            "farrier report gpu-17  # its latest test"},
           {"NAME", "The name of a GpuTest or a FabricTest, or of a node to see its latest test",
            Names::Nodes},
           {outputFlag(a, {"text", "wide", "json", "yaml", "csv"}),
            selectorFlag(a),
            hostRootFlag(a),
            {"--since",
             "WHEN",
             "The start of the period: a duration such as 12h or 30d, or a date. Default: 30 days "
             "before its end",
             &period->since,
             {},
             {"NAME"}},
            {"--until",
             "WHEN",
             "The end of the period, in the same forms. A date means the start of that day. "
             "Default: now",
             &period->until,
             {},
             {"NAME"}},
            {"--month",
             "MONTH",
             "One calendar month, such as 2026-12",
             &period->month,
             {},
             {"NAME", "--since", "--until"}}},
           Remote([&a, period](const Context& context) -> Result<Shown> {
             if (!a.hasName) return showCostReport(context, *period);
             if (!a.name.empty() && parsePeriod({a.name}, context.loop.now()))
               return fail("for a period's figures, give `--since {}`", a.name);
             if (context.output.format == "csv")
               return fail("a test's report has no CSV form; use -o text, json or yaml");
             return report(context, a.name);
           })}};
}

}  // namespace farrier::cli
