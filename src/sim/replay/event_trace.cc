// InfiniteHBD's trace: a JSON list of fault_start and fault_end events, dated in days.
#include <deque>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "sandbox/virtual_time.h"
#include "sim/replay/trace.h"

namespace farrier::sim {
namespace {

constexpr std::array<std::string_view, 3> kLostGpu{"GPU Lost", "GPU device not found",
                                                   "GPU device unknow error"};

/// This is model-labelled from the faults' descriptions, as the cures are.
Impact impactOf(std::string_view description) {
  constexpr auto kHangs = std::to_array<std::string_view>(
      {"nvidia-smi Timeout", "NIC Lost", "Rnic Gid Error", "Link Down", "Server down",
       "Kernel Panic", "Motherboard Failed", "Machine Check Exception ( Uncorrectable )"});
  if (contains(kLostGpu, description) || contains(kHangs, description)) return Impact::Hang;
  return description.starts_with("GPU DBE") || description == "GPU xid Error" ? Impact::Crash
                                                                              : Impact::None;
}

/// The trace does not say what fixed each fault, so the cures are model-labelled from the faults'
/// descriptions.
PastFault classify(JsonView type) {
  constexpr std::array<std::string_view, 2> kFixedByReset{"GPU xid Error", "nvidia-smi Timeout"};
  constexpr std::array<std::string_view, 3> kFixedByReboot{"NIC Lost", "Rnic Gid Error",
                                                           "Server down"};
  const auto level = type["Level"].text();
  const auto description = type["Desc"].text();
  const auto as = [&](Action action, RemedyKind cure) {
    return PastFault{.code = fmt::format("{}: {}", type["Class"].text(), description),
                     .action = action,
                     .cure = cure,
                     .impact = impactOf(description)};
  };
  if (contains(kLostGpu, description))
    return {.code = "GpuMissing", .action = Action::Reboot, .cure = RemedyKind::Reboot};
  if (contains(kFixedByReset, description)) return as(Action::ResetGpu, RemedyKind::Reset);
  if (contains(kFixedByReboot, description) || level == "Software Failure")
    return as(Action::Reboot, RemedyKind::Reboot);
  if (description.starts_with("GPU DBE")) return as(Action::ResetGpu, RemedyKind::None);
  return as(description == "Unknown Error" ? Action::Reboot : Action::Inspect, RemedyKind::None);
}

/// Adds the line number to an error. The fast parser does not give one, so this parses the text
/// again.
Error locate(Error error, std::string_view text) {
  try {
    std::ignore = Json::parse(text, [](int, Json::parse_event_t, const Json&) { return false; });
  } catch (const Json::parse_error& found) {
    error.message = fmt::format(
        "line {}: {}", 1 + std::ranges::count(text.substr(0, found.byte), '\n'), error.message);
  } catch (const Json::out_of_range&) {
    return error;
  }
  return error;
}

}  // namespace

Result<Trace> parseEventTrace(std::string_view text) {
  const auto document = JsonDocument::parse(text);
  if (!document) return std::unexpected(locate(document.error(), text));
  Trace trace{
      .assumptions = {
          "The trace does not say what fixed a fault. A reset is assumed to fix Xid errors and "
          "nvidia-smi timeouts.",
          "A reboot is assumed to fix lost or failing GPUs and NICs, crashes and software "
          "failures.",
          "Double-bit ECC and unknown errors get remedies that do not work. Other faults go "
          "straight to a person.",
          "Farrier is assumed to learn of every fault, even those that its agent cannot see. Day "
          "0 is a Monday."}};

  std::map<std::pair<std::string, std::string>, std::deque<std::size_t>> open;
  Time last = sandbox::VirtualTime::kStart;
  for (int entry = 1; const JsonView event : document->root().items()) {
    const auto wrong = [number = entry++](std::string_view problem) {
      return fail("entry {}: {}", number, problem);
    };
    const auto days = event["event_time"].number().value_or(-1);
    if (days < 0 || days > 3650) return wrong("event_time is not a number of days from 0 to 3650");
    PastFault fault = classify(event["fault_type"]);
    fault.node = event["node_id"].text();
    fault.start = sandbox::VirtualTime::kStart + std::chrono::round<Duration>(24h * days);
    if (fault.node.empty()) return wrong("node_id is missing");
    last = std::max(last, fault.start);

    auto& begun = open[{fault.node, fault.code}];
    const auto type = event["event_type"].text();
    if (type == "fault_start") {
      begun.push_back(trace.faults.size());
      trace.faults.push_back(std::move(fault));
      continue;
    }
    if (type != "fault_end") return wrong("event_type is neither fault_start nor fault_end");
    if (begun.empty() || fault.start < trace.faults[begun.front()].start)
      return wrong("it ends a fault that has not started");
    trace.faults[begun.front()].end = fault.start;
    begun.pop_front();
  }
  for (const auto& [key, unended] : open) {
    for (const std::size_t index : unended) trace.faults[index].end = last;
  }
  return trace;
}

}  // namespace farrier::sim
