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
};

inline constexpr std::size_t kMaxTraceBytes = std::size_t{64} << 20U;

/// A CSV, or the JSON of InfiniteHBD's trace. An error names the line or the entry.
Result<Trace> parseTrace(std::string_view text);

Result<Trace> parseCsvTrace(std::string_view text);
Result<Trace> parseEventTrace(std::string_view text);

}  // namespace farrier::sim
