#include "host/kernel_log/record.h"

#include <array>

#include "base/text.h"
#include "host/kernel_log/pattern.h"

namespace farrier::host {
namespace {

/// The kernel's facility is 0, which it never gives to what a program writes.
Origin originOf(std::optional<std::int64_t> priority) {
  return priority && *priority < 8 ? Origin::Kernel : Origin::Program;
}

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

/// `priority,sequence,microseconds,flags;text`
std::optional<Record> parseKmsg(std::string_view line) {
  constexpr std::size_t kMaxDigits = 18;
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    std::size_t digits = 0;
    for (; digits < std::min(line.size(), kMaxDigits) && isDigit(line[digits]); ++digits) {
      number = (number * 10) + (line[digits] - '0');
    }
    line.remove_prefix(digits);
    if (digits == 0 || !consume(line, ",")) return std::nullopt;
  }
  const auto end = line.find(';');
  if (end == std::string_view::npos) return std::nullopt;
  return Record{originOf(numbers[0]), line.substr(end + 1), numbers[1]};
}

/// Drops what dmesg puts in front: seconds since boot, -T, -H or ISO time, and the caller's id.
bool consumeDmesgStamp(std::string_view& text) {
  static const Pattern kStamp(R"((?:\[ *\+? *\d+\.\d+(?: *< *[\d.]+>)?\])"
                              R"(|\[[^\s\d\]]+ +[^\]]{1,16} \d\d:\d\d:\d\d \d{4}\])"
                              R"(|\[[^\s\d\]]+ ?\d+ \d\d:\d\d\])"
                              R"(|\d{4}-\d\d-\d\dT[\d:]{8},\d+(?:Z|[-+][\d:]+)))"
                              R"((?: ?\[ *[TC]\d+\])? ?)");
  return kStamp.consume(text);
}

/// Drops the `<4>` of `dmesg -r` and syslog, or the `kern  :warn  : ` of `dmesg -x`.
std::optional<Origin> consumeFacility(std::string_view& text) {
  static const Pattern kNumber(R"(<(\d{1,3})>(?:1 )?)");
  static const Pattern kName(R"((\w+) *:(?:emerg|alert|crit|err|warn|notice|info|debug) *: )");
  std::string facility;
  if (kNumber.consume(text, &facility)) return originOf(parseInteger(facility));
  if (kName.consume(text, &facility)) return facility == "kern" ? Origin::Kernel : Origin::Program;
  return std::nullopt;
}

/// Drops a wall-clock time in any style of syslog, journalctl or a log viewer.
bool consumeClockStamp(std::string_view& text) {
  static const Pattern kStamp(
      R"(\[?(?:[^\s\d]{2,10} +){0,2}(?:[\d/.-]{1,10}[ T]+)?(?:\d{4} )?\d\d?:\d\d:\d\d(?:[.,]\d+)?)"
      R"((?:Z|[-+][\d:]+| [AP]M| [-+]\d{2,4}| [A-Z]{1,4}T| UTC)?\]? +|\d{9,11}\.\d+ +)");
  return kStamp.consume(text);
}

/// Drops `host kernel: `. The tag must come straight after the host, where no message can put it.
bool consumeKernelTag(std::string_view& text) {
  static const Pattern kTag(R"((?:[\w.-]+ )?(?:kern\.\w+ )?kernel(?:: ?| - - - ))");
  if (!kTag.consume(text)) return false;
  consumeDmesgStamp(text);
  return true;
}

/// rsyslog folds repeats into `message repeated 5 times: [ text]`.
Record fromSyslog(std::string_view text) {
  static const Pattern kRepeated(R"(message repeated (\d{1,9}) times: \[ ?)");
  Record record{Origin::Kernel};
  if (text.ends_with(']') && kRepeated.consume(text, &record.times)) {
    text.remove_suffix(1);
    consumeDmesgStamp(text);
  }
  record.text = text;
  return record;
}

/// `host program[pid]: `. Driver prefixes look alike, but have one word before the colon, or an
/// address.
bool hasProgramTag(std::string_view text) {
  static const Pattern kTag(R"([\w.-]+ [^\s:]+\[\d+\]: )");
  return kTag.consume(text);
}

}  // namespace

Record parseRecord(std::string_view line) {
  consume(line, "\xef\xbb\xbf");
  if (const auto record = parseKmsg(line)) return *record;
  if (line.starts_with(' ') || line.starts_with('\t')) return {Origin::Continuation, trim(line)};

  std::string_view text = line;
  const auto facility = consumeFacility(text);
  if (facility == Origin::Program) return {Origin::Program, text};
  const bool fromDmesg = consumeDmesgStamp(text);
  if (!fromDmesg) consumeClockStamp(text);

  if (consumeKernelTag(text)) return fromSyslog(text);
  if (hasProgramTag(text)) return {Origin::Program, text};
  return {fromDmesg || facility ? Origin::Kernel : Origin::Unframed, text};
}

Record RecordParser::parse(std::string_view line) {
  if (const auto record = parseKmsg(line)) return *record;
  const auto isAlike = [](char a, char b) { return a == b || (isDigit(a) && isDigit(b)); };
  if (!frame_.empty() && line.size() > frame_.size() &&
      std::ranges::equal(frame_, line.substr(0, frame_.size()), isAlike)) {
    // These could be more of the frame, or a program's tag, which only a whole parse can tell.
    const std::string_view text = line.substr(frame_.size());
    const bool isPlain = !text.starts_with('[') && !text.starts_with(' ') &&
                         !text.starts_with("message repeated") && !text.contains("kernel:") &&
                         !text.contains("kernel - ") && !text.contains("]: ");
    if (isPlain) return {Origin::Kernel, text};
  }
  const Record record = parseRecord(line);
  // A frame that begins with a priority has digits that matter.
  if (record.origin == Origin::Kernel && record.text.end() == line.end() &&
      !line.starts_with('<')) {
    frame_ = line.substr(0, line.size() - record.text.size());
  }
  return record;
}

}  // namespace farrier::host
