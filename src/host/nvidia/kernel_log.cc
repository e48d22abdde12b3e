#include "host/nvidia/kernel_log.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "host/kernel_log/pattern.h"
#include "host/pci.h"

namespace farrier::host::nvidia {
namespace {

constexpr std::string_view kPrefix = "NVRM: ";

// A workload chooses its name, which comes before the driver's words and is followed by ", ".
// Reading fields only after the last comma therefore keeps it from supplying any.
std::string_view driversWords(std::string_view text) {
  const auto comma = text.rfind(',');
  return trim(comma == std::string_view::npos ? text : text.substr(comma + 1));
}

void readNvlinkFields(std::string_view words, DriverMessage& message) {
  static const Pattern kFields(R"((\w+) +(Fatal|Nonfatal) +XC\d +i(\d) +Link +-?\d+ +)"
                               R"(\(0x([[:xdigit:]]{8}) +0x([[:xdigit:]]{8}))");
  std::string unit;
  std::string severity;
  std::string injected;
  std::string interrupt;
  std::string status;
  if (!kFields.consume(words, &unit, &severity, &injected, &interrupt, &status)) return;
  const auto bits = [](const std::string& word) {
    return static_cast<std::uint32_t>(parseInteger(word, 16).value_or(0));
  };
  message.fields = {{"unit", unit},
                    {"severity", severity},
                    {"injected", injected},
                    {"status", fmt::format("{:#x}", bits(status))},
                    {"subcode", std::to_string((bits(interrupt) >> 20U) & 0x3fU)}};
}

void readRecoveryAction(std::string_view words, DriverMessage& message) {
  static const Pattern kChange(R"(GPU recovery action changed from 0x\w+ \([^()]*\) to (0x\w+))");
  if (std::string value; kChange.consume(words, &value)) message.fields["recovery"] = value;
}

std::optional<DriverMessage> readXid(std::string_view text) {
  static const Pattern kHead(R"(Xid \((?:PCI:)?([[:xdigit:]:.]+)[ \w:-]*\): (\d{1,6})(?:, *|$))");
  static const Pattern kProcess(R"(pid=(\d+), (?:name=(.*?), )?)");
  DriverMessage message{.source = Source::Xid};
  if (!kHead.consume(text, &message.address, &message.number)) return std::nullopt;
  message.address = normalAddress(message.address);
  if (message.address.empty()) return std::nullopt;
  message.text = text;

  if (message.number == 154) readRecoveryAction(driversWords(text), message);
  if (message.number >= 144 && message.number <= 150) readNvlinkFields(driversWords(text), message);
  std::string pid;
  std::string name;
  if (kProcess.consume(text, &pid, &name)) message.process = describeProcess(name, pid);
  return message;
}

// One error prints several lines; only the one that states its severity is an event.
std::optional<DriverMessage> readSxid(std::string_view text) {
  static const Pattern kHead(
      R"(nvidia-nvswitch\d+: SXid \(PCI:([[:xdigit:]:.]+)\): (\d{1,6}), (Fatal|Non-fatal), *)");
  DriverMessage message{.source = Source::Sxid};
  std::string severity;
  if (!kHead.consume(text, &message.address, &message.number, &severity)) return std::nullopt;
  message.address = normalAddress(message.address);
  message.fields["severity"] = severity;
  message.text = text;
  return message;
}

}  // namespace

std::optional<DriverMessage> LogReader::read(std::string_view text) {
  static const Pattern kGpu(R"(GPU ([[:xdigit:]:]+\.\d): )");
  static const Pattern kNamesGpu(R"(The NVIDIA GPU ([[:xdigit:]:]+\.\d))");
  if (text.starts_with("nvidia-nvswitch")) return readSxid(text);
  if (auto ending = readContinuation(text)) return ending;
  if (!consume(text, kPrefix)) return std::nullopt;
  if (text.starts_with("Xid ")) return readXid(text);

  std::string address;
  if (kNamesGpu.consume(text, &address)) {
    namedGpu_ = normalAddress(address);
    // In raw kmsg all three lines are one record, with the newlines escaped.
    const auto lastLine = text.rfind(kPrefix);
    if (lastLine != std::string_view::npos) return readContinuation(text.substr(lastLine));
  } else {
    kGpu.consume(text, &address);
  }
  return DriverMessage{.source = Source::Nvidia, .address = normalAddress(address), .text = text};
}

std::optional<DriverMessage> LogReader::readContinuation(std::string_view text) {
  if (namedGpu_.empty() || !consume(text, kPrefix) || !text.starts_with("fallen off the bus")) {
    return std::nullopt;
  }
  return DriverMessage{
      .source = Source::Nvidia, .address = std::exchange(namedGpu_, {}), .text = text};
}

}  // namespace farrier::host::nvidia
