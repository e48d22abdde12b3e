#pragma once

#include "kube/connection.h"
#include "model/fleet_state.h"

namespace farrier::cli {

/// Empty if there is no such object.
template <class T>
Result<std::optional<T>> find(kube::Connection& cluster, const std::string& name) {
  const auto reply = cluster.call(kube::get(T::kResource, {.name = name}));
  if (reply) return fromJson<T>(reply->root());
  if (reply.error().objectMissing) return std::nullopt;
  return fail("{}", reply.error().message);
}

/// An empty one if nobody has had need of it yet.
inline Result<FleetState> findFleet(kube::Connection& cluster) {
  const auto fleet = find<FleetState>(cluster, FleetState::kName);
  if (!fleet) return std::unexpected(fleet.error());
  return fleet->value_or(FleetState());
}

inline Result<GpuNode> findRecord(kube::Connection& cluster, const std::string& node) {
  auto record = node.empty() ? std::nullopt : find<GpuNode>(cluster, node);
  if (!record) return std::unexpected(record.error());
  if (auto& found = *record) return std::move(*found);
  return fail("Farrier knows no GPU node named \"{}\"; `farrier status` lists them", node);
}

}  // namespace farrier::cli
