#include "cli/lease.h"

#include "kube/leader_election.h"
#include "view/document.h"

namespace farrier::cli {

kube::Request askForLease() {
  return kube::listPage({kube::kLease, kube::byName("farrier-controller")}, "");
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

}  // namespace farrier::cli
