// Reads and writes Farrier's own objects. The names in wire/ are public, because the CRDs
// are generated from them.

#include "base/text.h"
#include "model/wire/fabric.h"
#include "model/wire/fleet.h"
#include "model/wire/job.h"
#include "model/wire/maintenance.h"
#include "model/wire/remediation.h"
#include "model/wire/report_month.h"

namespace farrier {
namespace {

// Format 1 marked this state with a sentence in front of the reason. The controller marks it again,
// with a code, if it still holds.
void migrateQuarantineNotEnforced(Reason& reason) {
  constexpr std::string_view kMark =
      "It registered again and is NOT tainted, since no policy allows that. ";
  if (reason.code.empty() && reason.text.starts_with(kMark)) reason.text.erase(0, kMark.size());
}

}  // namespace

template <class T>
T fromJson(JsonView json) {
  T value{};
  std::string unknown;
  if constexpr (requires { T::kResource; }) {
    value.meta = fromJson<Meta>(json["metadata"]);
    if constexpr (requires { value.spec; }) {
      if (auto found = codec::read(json["spec"], value.spec); !found.empty())
        unknown = ".spec" + found;
    }
    if (auto found = codec::read(json["status"], value.status); !found.empty())
      unknown = ".status" + found;
  } else {
    unknown = codec::read(json, value);
  }
  if constexpr (requires { value.unknown; }) {
    if (!unknown.empty()) value.unknown = shorten(printable(unknown.substr(1)), 200);
  }
  if constexpr (std::is_same_v<T, GpuNode>) {
    migrateQuarantineNotEnforced(value.status.reason);
    // The default phase, InService, would show the node as healthy.
    if (unknown.starts_with(".status.phase ")) value.status.phase = NodePhase::Quarantined;
  }
  return value;
}

template <class T>
Json toJson(const T& value) {
  return codec::write(value);
}

template AgentState fromJson(JsonView);
template BurnReport fromJson(JsonView);
template Certificate fromJson(JsonView);
template FabricTest fromJson(JsonView);
template FleetPolicyStatus fromJson(JsonView);
template FleetState fromJson(JsonView);
template GpuNode fromJson(JsonView);
template GpuRecord fromJson(JsonView);
template GpuTest fromJson(JsonView);
template JobRecord fromJson(JsonView);
template NodeReport fromJson(JsonView);
template PowerBudgetStatus fromJson(JsonView);
template Remediation fromJson(JsonView);
template ReportMonth fromJson(JsonView);

template Json toJson(const AgentState&);
template Json toJson(const BurnIn&);
template Json toJson(const BurnReport&);
template Json toJson(const Certificate&);
template Json toJson(const FabricTestSpec&);
template Json toJson(const FabricTestStatus&);
template Json toJson(const FleetPolicyStatus&);
template Json toJson(const FleetStateSpec&);
template Json toJson(const FleetStateStatus&);
template Json toJson(const GpuHistory&);
template Json toJson(const GpuNodeSpec&);
template Json toJson(const GpuNodeStatus&);
template Json toJson(const GpuTestSpec&);
template Json toJson(const GpuTestStatus&);
template Json toJson(const IdleCheck&);
template Json toJson(const Intake&);
template Json toJson(const JobRecordStatus&);
template Json toJson(const MaintenanceStatus&);
template Json toJson(const NodeRequest&);
template Json toJson(const NodeReportStatus&);
template Json toJson(const PowerBudgetStatus&);
template Json toJson(const PowerOrder&);
template Json toJson(const PowerReport&);
template Json toJson(const PowerTwin&);
template Json toJson(const RemediationSpec&);
template Json toJson(const RemediationStatus&);
template Json toJson(const ReportMonthStatus&);

template Json toJson(const std::vector<Fault>&);
template Json toJson(const std::vector<Gpu>&);
template Json toJson(const std::vector<Order>&);
template Json toJson(const std::vector<Outage>&);
template Json toJson(const std::vector<PastRepair>&);

}  // namespace farrier
