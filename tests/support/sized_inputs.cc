#include "support/sized_inputs.h"

#include <fmt/format.h>

namespace farrier::testing {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = kKiB * kKiB;
constexpr std::string_view kPolicyStart = "apiVersion: farrier.dev/v1alpha1\nkind: FleetPolicy\n";

/// `item` has {0} for its number.
std::string numbered(std::string_view start, std::string_view item, std::size_t count) {
  std::string text(start);
  for (std::size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(item), i + 1);
  return text;
}

std::string comment(std::size_t bytes) {
  return std::string(bytes - 1, '#') + '\n';
}

std::string policyWith(std::string_view spec) {
  return fmt::format("{}metadata: {{name: p}}\nspec:\n{}", kPolicyStart, spec);
}

std::string policies(std::size_t count) {
  return numbered(
      "", fmt::format("---\n{}metadata: {{{{name: p{{0}}}}}}\nspec: {{{{}}}}\n", kPolicyStart),
      count);
}

std::string nestedLists(std::size_t levels) {
  return std::string(levels, '[') + "1" + std::string(levels, ']');
}

/// Each line has ten times the values of the last.
std::string aliases(std::size_t lines) {
  std::string text = "a0: &a0 x\n";
  for (std::size_t i = 1; i <= lines; ++i)
    text += fmt::format("a{0}: &a{0} [{1}]\n", i,
                        fmt::join(std::vector(10, fmt::format("*a{}", i - 1)), ","));
  return text;
}

std::string mappings(std::size_t count) {
  return numbered("", "- {{nodeCondition: Condition{0}}}\n", count);
}

std::string mappingWithMessage(std::size_t bytes) {
  return "- nodeCondition: A\n  notifyRemediationMessage: " + std::string(bytes, 'x');
}

std::string powerModels(std::size_t count) {
  return policyWith(numbered("  power:\n    models:\n", "    - {{name: m{0}}}\n", count));
}

std::string rules(std::size_t count) {
  return numbered("rules:\n",
                  "- {{driver: xe, match: 'word{0} ', code: Site{0}, action: None, meaning: m}}\n",
                  count);
}

std::string recipe(std::size_t tests) {
  return numbered("tests:\n", "- {{test: memory, duration: {0}s}}\n", tests);
}

std::string kernelLog(std::size_t lines) {
  return numbered(
      "", "3,{0},{0},-;NVRM: Xid (PCI:0000:3b:00): 13, pid={0}, name=job, Graphics Exception\n",
      lines);
}

std::string ncclOutput(std::size_t rows) {
  return numbered(
      "#  Rank  0 Group  0 Pid   71 on node-a device  0 [0000:1b:00] NVIDIA H200\n",
      "  {0}  {0}  float  sum  -1  3301.2  325.26  325.26  0  3299.8  325.40  325.40  0\n", rows);
}

std::string faultsOnOneNode(std::size_t count) {
  return numbered("node,start,end,fault\n", "n,2026-03-02 09:14,2026-03-02 15:00,Fault{0}\n",
                  count);
}

std::string faultsOverAYear(std::size_t count) {
  std::string text = "node,start,end\n";
  for (std::size_t i = 0; i < count; ++i)
    text += fmt::format("n{0},2026-{1:02}-{2:02} 09:00,2026-{1:02}-{2:02} 15:00\n", i % 5000,
                        1 + (i / 28 % 12), 1 + (i % 28));
  return text;
}

}  // namespace

std::vector<SizedInput> sizedInputs() {
  const std::vector<std::string> validate{"farrier", "validate"};
  const std::vector<std::string> import{"farrier", "import"};
  const std::vector<std::string> withRules{"farrier", "scan",
                                           FARRIER_SOURCE "/tests/fuzz/seeds/log-kmsg", "--rules"};
  const std::vector<std::string> recipes{"farrier-burn", "recipes"};
  const std::vector<std::string> parse{"farrier-burn", "parse", "--framework=nccl"};
  const std::vector<std::string> replay{"farrier-sim", "replay"};
  return {{"bytes of a policy file", validate, comment, 4 * kMiB, "4096 KiB"},
          {"policies in a file", validate, policies, 1000, "1000", 50},
          {"levels of YAML", validate, nestedLists, 32, "32"},
          {"tenfold aliases", validate, aliases, 5, "1000000"},
          {"power models", validate, powerModels, 64, "64"},
          {"mappings", import, mappings, 256, "256", 25},
          {"bytes of a mapping's message", import, mappingWithMessage, 2048, "2,048"},
          {"bytes of a rule file", withRules, comment, kMiB, "1024 KiB"},
          {"rules", withRules, rules, 2000, "2000", 200},
          {"lines of a log", {"farrier", "scan"}, kernelLog, 0, "", 20'000},
          {"bytes of a kubeconfig",
           {"farrier", "status", "--kubeconfig"},
           comment,
           16 * kMiB,
           "16384 KiB"},
          {"bytes of a recipe", recipes, comment, 64 * kKiB, "64 KiB"},
          {"tests in a recipe", recipes, recipe, 100, "100", 10},
          {"bytes of a tool's output", parse, comment, 64 * kMiB, "65536 KiB"},
          {"rows of a tool's output", parse, ncclOutput, 0, "", 10'000},
          {"bytes of a fault trace", replay, comment, 64 * kMiB, "65536 KiB"},
          {"faults in a trace", replay, faultsOverAYear, 200'000, "200000", 500},
          {"faults at once on a node", replay, faultsOnOneNode, 64, "64"},
          {"bytes of a trace of jobs",
           {"farrier-sim", "power", "--trace"},
           comment,
           16 * kMiB,
           "16384 KiB"}};
}

}  // namespace farrier::testing
