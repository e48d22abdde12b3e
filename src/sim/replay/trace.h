#pragma once

#include "model/gpu_node.h"

namespace farrier::sim {

/// What a fault does to a gang job on its node.
enum class Impact : std::uint8_t { None, Crash, Hang };

/// One fault of the past.
struct PastFault {
  std::string node;
  Time start;
  /// When the site's own people had fixed it.
  Time end;
  std::string code;
  Action action = Action::Reboot;
  /// The cheapest remedy that would have fixed it; None if only a person could.
  RemedyKind cure = RemedyKind::None;
  Impact impact = Impact::Hang;
};

struct Trace {
  /// Earliest first.
  std::vector<PastFault> faults;
  /// What the parser had to assume, as sentences for the output.
  std::vector<std::string> assumptions;
  bool isFromSlurm = false;
};

inline constexpr std::size_t kMaxTraceBytes = std::size_t{64} << 20U;

/// Parses a time that starts with the year, or seconds or milliseconds since 1970. A time with no
/// zone is UTC.
std::optional<Time> parseMoment(const std::string& text);
/// The catalog's spelling of a fault's code, and its action; unset if it has no such code.
std::optional<std::pair<std::string, Action>> findCode(std::string_view text);

/// A CSV, the output of `sacctmgr show event`, or the JSON of InfiniteHBD's trace. An error names
/// the line or the entry.
Result<Trace> parseTrace(std::string_view text);

Result<Trace> parseCsvTrace(std::string_view text);
Result<Trace> parseEventTrace(std::string_view text);

}  // namespace farrier::sim
