#include "host/kernel_log/scanner.h"

#include "base/text.h"
#include "host/kernel_log/pattern.h"

namespace farrier::host {
namespace {

std::string_view whyNoKernelLine(std::string_view firstBytes) {
  if (firstBytes.empty()) return "it is empty";
  if (firstBytes.starts_with("\x1f\x8b")) return "it is compressed; pipe it through zcat";
  if (firstBytes.starts_with("\xff\xfe") || firstBytes.starts_with("\xfe\xff")) {
    return "it is saved as UTF-16; pipe it through iconv -f UTF-16";
  }
  return "it has no kernel line in the form of /dev/kmsg, dmesg, journalctl -k or syslog";
}

}  // namespace

void Scanner::feed(std::string_view bytes) {
  if (firstBytes_.empty()) endsLinesWithCr_ = bytes.contains('\r') && !bytes.contains('\n');
  if (firstBytes_.size() < 2) firstBytes_ += bytes.substr(0, 2);
  std::string converted;
  if (endsLinesWithCr_) {
    converted = bytes;
    std::ranges::replace(converted, '\r', '\n');
    bytes = converted;
  }
  lines_.feed(bytes, [this](std::string_view line) { read(line); });
}

void Scanner::read(std::string_view line) {
  static const Pattern kColour("\x1b\\[[\\d;]*m");
  std::string plain;
  if (line.contains('\x1b')) {
    plain = line;
    RE2::GlobalReplace(&plain, kColour, "");
    line = plain;
  }
  if (trim(line).empty()) return;

  Record record = parser_.parse(line);
  // An indent continues the line above, unless the log was indented as it was pasted.
  if (record.origin == Origin::Continuation) {
    const Record inner = parseRecord(record.text);
    if (inner.origin == Origin::Kernel || !sawUnindentedRecord_) record = inner;
  } else if (record.origin != Origin::Unframed) {
    sawUnindentedRecord_ = true;
  }
  const bool fromDriver = detector_.read(record, {}, scan_.faults);
  if (record.origin == Origin::Continuation) return;
  ++(fromDriver || record.origin == Origin::Kernel ? scan_.kernelLines : scan_.skippedLines);
}

Result<Scan> Scanner::finish() {
  lines_.finish([this](std::string_view line) { read(line); });
  if (scan_.kernelLines == 0) return fail("{}", whyNoKernelLine(firstBytes_));
  scan_.longLines = static_cast<std::int64_t>(lines_.droppedLines());
  scan_.skippedLines += scan_.longLines;
  return std::move(scan_);
}

}  // namespace farrier::host
