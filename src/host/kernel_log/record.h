#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace farrier::host {

/// Eight times the kernel's own limit on a record, even with every byte escaped.
inline constexpr std::size_t kMaxLogLineBytes = std::size_t{32} << 10U;

enum class Origin : std::uint8_t {
  /// Framed as the kernel's by kmsg, dmesg, the journal or syslog.
  Kernel,
  /// Framed as a program's.
  Program,
  /// Indented under an earlier line.
  Continuation,
  /// No known frame, as in `dmesg -t`, or in a file that is no log at all.
  Unframed,
};

/// One line of a log, without its frame.
struct Record {
  Origin origin = Origin::Unframed;
  std::string_view text;
  /// Only raw kmsg has one.
  std::optional<std::int64_t> sequence;
  /// How many messages it stands for.
  std::int64_t times = 1;
};

Record parseRecord(std::string_view line);

/// Parses the lines of one log. A frame that differs from the last kernel line's only in the digits
/// of its time is the same kind of frame, and that is much quicker to see than to parse.
class RecordParser {
 public:
  Record parse(std::string_view line);

 private:
  std::string frame_;
};

}  // namespace farrier::host
