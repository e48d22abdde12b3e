#include "host/kernel_log/record.h"

#include "base/text.h"
#include "host/kernel_log/pattern.h"

namespace farrier::host {
namespace {

/// The kernel's facility is 0, which it never gives to what a program writes.
Origin originOf(std::optional<std::int64_t> priority) {
  return priority && *priority < 8 ? Origin::Kernel : Origin::Program;
}

/// `priority,sequence,microseconds,flags;text`
std::optional<Record> parseKmsg(std::string_view line) {
  static const Pattern kHeader(R"(\d{1,4},\d{1,18},\d{1,20},[^;]*;)");
  std::string_view text = line;
  if (!kHeader.consume(text)) return std::nullopt;
  const auto fields = split(line.substr(0, line.size() - text.size()), ',');
  return Record{originOf(parseInteger(fields[0])), text, parseInteger(fields[1])};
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

}  // namespace farrier::host
