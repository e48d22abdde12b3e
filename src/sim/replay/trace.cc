#include "sim/replay/trace.h"

#include <set>

#include "sim/csv.h"
#include "sim/replay/slurm_trace.h"

namespace farrier::sim {
namespace {

constexpr std::size_t kMaxPastFaults = 200'000;
constexpr std::size_t kMaxAtOnce = 64;

Result<> checkLimits(const std::vector<PastFault>& faults) {
  if (faults.empty()) return fail("the trace has no faults");
  if (faults.size() > kMaxPastFaults)
    return fail("the trace has more than {} faults", kMaxPastFaults);
  std::map<std::string, std::multiset<Time>> endsByNode;
  for (const PastFault& fault : faults) {
    if (fault.end - faults.front().start > std::chrono::years(10))
      return fail("the trace spans more than ten years, to {}", describeTime(fault.end));
    auto& ends = endsByNode[fault.node];
    ends.erase(ends.begin(), ends.upper_bound(fault.start));
    ends.insert(fault.end);
    if (ends.size() > kMaxAtOnce)
      return fail("node {} has more than {} faults at once", fault.node, kMaxAtOnce);
  }
  return {};
}

}  // namespace

Result<Trace> parseTrace(std::string_view text) {
  if (const auto plain = requireText(text); !plain) return std::unexpected(plain.error());
  auto* parse = isSlurmListing(text) ? parseSlurmEvents : parseCsvTrace;
  auto trace = trim(text).starts_with('[') ? parseEventTrace(text) : parse(text);
  if (!trace) return trace;
  std::ranges::sort(trace->faults, {}, [](const PastFault& fault) {
    return std::tie(fault.start, fault.node, fault.code, fault.end);
  });
  if (const auto checked = checkLimits(trace->faults); !checked)
    return std::unexpected(checked.error());
  return trace;
}

}  // namespace farrier::sim
