#include "slurm/words.h"

#include <re2/re2.h>

#include <array>
#include <deque>

namespace farrier::slurm {
namespace {

// Each applies to the result of those above it. A word must stand between spaces or punctuation,
// so that a node named pod-7 keeps its name.
constexpr auto kSlurmWords = std::to_array<std::pair<const char*, const char*>>({
    {R"(kubectl cordon )", "farrier hold "},
    {R"(kubectl describe node )", "scontrol show node "},
    {R"(kubectl get pods \S+ --field-selector spec.nodeName=)", "squeue --nodelist="},
    {R"(kubectl get poddisruptionbudgets \S+  +#.*)",
     "scancel JOB  # ends a job that does not allow a requeue"},
    {R"(kubectl get poddisruptionbudgets \S+)", "scancel JOB"},
    {R"(No PodDisruptionBudget blocks a drain)", "Every job allows a requeue"},
    {R"(check the agent's --reboot-command)",
     "check RebootProgram in slurm.conf, or the agent's --reboot-command"},
    {R"(\\x0a)", "; "},
    {R"(kubectl edit fleetpolicy \S+  +#.*)",
     "sudoedit /etc/farrier/policy.yaml  # opens the policy; change it on each node"},
    {R"(kubectl edit fleetpolicy \S+)", "sudoedit /etc/farrier/policy.yaml"},
    {R"(kubectl describe gputest|farrier doctor)", "journalctl -u farrier-agent"},
    {R"(Tainted the node with \S+( \S+:NoSchedule\S)*)", "Drained the node in Slurm."},
    {R"(Tainted for )", "Drained for "},
    {R"(([Rr])emoved the taint)", R"(\1esumed the node)"},
    {R"(taint the node, then drain, )", "drain the node, then "},
    {R"(taint(, | and )drain)", "drain"},
    {R"(UTC  Drain )", "UTC  Empty "},
    {R"(UTC  Taint )", "UTC  Drain "},
    {R"(The Node's labels show that (\S+) ended in quarantine\. .* were deleted\.)",
     R"(Slurm shows that \1 had not ended, but the node's record of it is lost.)"},
    {R"(Draining (\d+ pod))", R"(Emptying the node of \1)"},
    {R"(Move or delete the pod|Delete it yourself)", "Cancel the job"},
    {R"(The node is drained\.)", "The node is empty."},
    {R"(no FleetPolicy selects the node)", "the agent has no --policy that selects the node"},
    {R"((^|[ (])taint(ed|s)?([ .,;)]|$))", R"(\1drain\2\3)"},
    {R"((^|[ (])pod(s|'s)?([ .,:;)]|$))", R"(\1job\2\3)"},
    {R"((^|[ (])Pod(s)?([ .,:;)]))", R"(\1Job\2\3)"},
    {R"(\b([Aa])n eviction)", R"(\1 requeue)"},
    {R"(\bevicted\b)", "requeued"},
    {R"(\bEvicted\b)", "Requeued"},
    {R"(\bevicting\b)", "requeueing"},
    {R"(\bevict(ion)?(s)?\b)", R"(requeue\2)"},
    {R"(\bEvict\b)", "Requeue"},
    {R"(\b([Tt]he) Node\b)", R"(\1 node)"},
    {R"(\b(is|be|not|been) Ready\b)", R"(\1 up)"},
});

}  // namespace

std::string inSlurmWords(std::string text) {
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (const auto& [pattern, rewrite] : kSlurmWords) patterns.emplace_back(pattern);
    return patterns;
  }();
  for (std::size_t index = 0; index < kSlurmWords.size(); ++index)
    RE2::GlobalReplace(&text, kPatterns[index], kSlurmWords.at(index).second);
  return text;
}

}  // namespace farrier::slurm
