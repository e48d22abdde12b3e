#include "decide/jobs/fault_origin.h"

#include "base/text.h"
#include "decide/situation.h"

namespace farrier::decide {
namespace {

/// The vendors document these as mistakes of an application.
constexpr auto kApplicationErrors =
    std::to_array<std::string_view>({"Xid11", "Xid13", "Xid25", "Xid31", "Xid69", "AmdPageFault",
                                     "AmdBadInstruction", "XeMemoryFault"});
/// This is an error of the GPU's memory, although the node stays in service.
constexpr std::string_view kContainedMemoryError = "Xid94";

}  // namespace

bool mayBeHang(const std::string& code, const Snapshot& snapshot) {
  static const BlamePolicy kDefaults;
  return contains(kDefaults.hangs, code) || contains(rulesOf(snapshot).blame.hangs, code);
}

IncidentOrigin originOf(const Fault& fault, const Snapshot& snapshot) {
  if (fault.code == kContainedMemoryError ||
      ((takesNodeOut(fault.action) || fault.measured) && !mayBeHang(fault.code, snapshot)))
    return IncidentOrigin::Hardware;
  // Faulty hardware can also show as an application's error.
  const bool isGpuFaulty = std::ranges::any_of(
      snapshot.report->status.faults,
      [&](const Fault& other) { return other.address == fault.address && other.needsRepair(); });
  return contains(kApplicationErrors, fault.code) && !isGpuFaulty ? IncidentOrigin::Application
                                                                  : IncidentOrigin::Unknown;
}

}  // namespace farrier::decide
