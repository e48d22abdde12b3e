#pragma once

#include "kube/connection.h"

/// With no controller, every phase and reason is only what was last stored. Its Lease tells.
namespace farrier::cli {

inline constexpr Resource kDeployment{"apps/v1", "Deployment", "deployments"};
/// Of the controller's Deployment, and of its Lease.
inline constexpr const char* kControllerName = "farrier-controller";

/// In whichever namespace it is.
kube::Request askForLease();

/// A sentence if the Lease was last renewed too long ago; otherwise empty.
std::string lapseSince(std::optional<Time> renewedAt, Time now);
/// The same for the answer to `askForLease`. It is empty too if there is no Lease to be seen.
std::string lapseIn(const kube::Reply& reply, Time now);

/// The same, and a sentence too if the controller has been removed along with its Lease.
std::string controllerLapse(kube::Connection& cluster);

}  // namespace farrier::cli
