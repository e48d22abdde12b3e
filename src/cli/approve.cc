#include "cli/approve.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/cluster.h"
#include "model/fleet_policy.h"
#include "model/remediation.h"

namespace farrier::cli {
namespace {

// Not by the GpuNode's pointer to it, which is written a moment after the Remediation.
Result<Remediation> findOpenRepair(kube::Connection& cluster, const std::string& node) {
  const auto record = findRecord(cluster, node);
  if (!record) return std::unexpected(record.error());
  const auto incidents = cluster.list<Remediation>();
  if (!incidents) return fail("{}", incidents.error().message);
  for (const Remediation& incident : *incidents) {
    if (incident.spec.nodeName == node && incident.status.isOpen()) return incident;
  }
  return fail("{} has no repair to approve. It is {}: {}", node, nameOf(record->status.phase),
              record->status.reason);
}

}  // namespace

Result<int> approve(kube::Connection& cluster, const std::string& node) {
  const auto repair = findOpenRepair(cluster, node);
  if (!repair) return std::unexpected(repair.error());
  const RemediationStatus& status = repair->status;
  if (repair->spec.approved) {
    fmt::print("Remediation {} is already approved. {}\n", repair->meta.name,
               printable(status.reason));
    return 0;
  }
  if (status.mode != nameOf(Mode::Approve)) {
    return fail("{} does not wait for approval, since no policy has it in mode Approve. {}", node,
                status.reason);
  }

  // By uid and not by version, which the controller changes as it reports progress.
  const Json operations{{{"op", "test"}, {"path", "/metadata/uid"}, {"value", repair->meta.uid}},
                        {{"op", "add"}, {"path", "/spec/approved"}, {"value", true}}};
  const auto reply =
      cluster.call(kube::jsonPatch(Remediation::kResource, repair->meta, operations));
  if (!reply) return fail("{}", reply.error().message);
  fmt::print("Approved remediation {}. Follow it with `farrier explain {}`.\n", repair->meta.name,
             node);
  return 0;
}

}  // namespace farrier::cli
