#include "cli/lease.h"

#include <algorithm>

#include "kube/leader_election.h"
#include "view/document.h"

namespace farrier::cli {

kube::Request askForLease() {
  return kube::listPage({kube::kLease, kube::byName(kControllerName)}, "");
}

std::string lapseSince(std::optional<Time> renewedAt, Time now) {
  // Twice the usual Lease, which leaves room for a failover and for this machine's clock.
  constexpr Duration kLapse = 30s;
  if (!renewedAt || now - *renewedAt <= kLapse) return {};
  return fmt::format("No controller has held the Lease for {}, so nothing is being decided.",
                     view::ageOf(*renewedAt, now));
}

std::string lapseIn(const kube::Reply& reply, Time now) {
  if (!reply) return {};
  std::optional<Time> renewedAt;
  for (const JsonView lease : (*reply)["items"].items())
    renewedAt = std::max(renewedAt, parseTime(lease["spec"]["renewTime"].text()));
  return lapseSince(renewedAt, now);
}

std::string controllerLapse(kube::Connection& cluster) {
  const kube::Reply leases = cluster.call(askForLease());
  if (!leases || !(*leases)["items"].items().empty())
    return lapseIn(leases, cluster.client().loop().now());
  const kube::Reply deployments =
      cluster.call(kube::listPage({kDeployment, kube::byName(kControllerName)}, ""));
  const auto hasReplicas = [](JsonView each) { return each["spec"]["replicas"].integer() > 0; };
  if (!deployments || std::ranges::any_of((*deployments)["items"].items(), hasReplicas)) return {};
  return "No controller is deployed, so nothing is being decided unless you run one by hand.";
}

}  // namespace farrier::cli
