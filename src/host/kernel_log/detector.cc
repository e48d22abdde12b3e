#include "host/kernel_log/detector.h"

#include "base/text.h"
#include "host/amd/kernel_log.h"
#include "host/intel/kernel_log.h"

namespace farrier::host {
namespace {

constexpr std::size_t kMaxLineBytes = 400;
constexpr std::size_t kMaxProcessBytes = 80;

/// Whether `seen` starts the fault afresh, instead of only adding to its count.
bool supersedes(const Sighting& seen, const Fault& known) {
  const Fault& fault = seen.fault;
  if (known.historical && !fault.historical) return true;
  if (seen.counting == Counting::State) return fault.action != known.action;
  return fault.action > known.action;
}

void open(Fault fault, std::vector<Fault>& faults) {
  if (faults.size() >= Detector::kMaxFaults) {
    const auto harmless = std::ranges::find_if_not(faults, &Fault::needsRepair);
    if (!fault.needsRepair() || harmless == faults.end()) return;
    faults.erase(harmless);
  }
  faults.push_back(std::move(fault));
}

void add(Sighting seen, std::string_view line, std::vector<Fault>& faults) {
  Fault& fault = seen.fault;
  fault.process = shorten(printable(fault.process), kMaxProcessBytes);
  const auto known = std::ranges::find_if(faults, [&](const Fault& other) {
    return other.code == fault.code && other.address == fault.address;
  });
  const std::int64_t events = seen.counting == Counting::Echo ? 0 : fault.count;
  if (known != faults.end() && !supersedes(seen, *known)) {
    known->count += events;
    known->lastSeen = fault.lastSeen;
    known->bootId = fault.bootId;
    if (!fault.process.empty()) known->process = fault.process;
    return;
  }
  fault.line = shorten(printable(trim(line)), kMaxLineBytes);
  if (known == faults.end()) return open(std::move(fault), faults);
  fault.count = known->count + events;
  *known = std::move(fault);
}

}  // namespace

bool Detector::read(const Record& record, const Occasion& occasion, std::vector<Fault>& faults) {
  const auto message = driverMessage(record);
  if (!message) return false;
  if (auto seen = rules_.judge(*message)) {
    seen->fault.firstSeen = seen->fault.lastSeen = occasion.time;
    seen->fault.count = record.times;
    seen->fault.bootId = occasion.bootId;
    seen->fault.historical = occasion.historical;
    add(std::move(*seen), record.text, faults);
  }
  return true;
}

std::optional<DriverMessage> Detector::driverMessage(const Record& record) {
  if (record.origin == Origin::Program) return std::nullopt;
  if (record.origin == Origin::Continuation) return nvidia_.readContinuation(record.text);
  if (auto message = nvidia_.read(record.text)) return message;
  if (auto message = amd::readLogLine(record.text)) return message;
  return intel::readLogLine(record.text);
}

}  // namespace farrier::host
