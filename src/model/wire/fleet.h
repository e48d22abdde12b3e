#pragma once

#include "base/codec.h"
#include "model/fleet_policy.h"
#include "model/fleet_state.h"

/// The JSON of the FleetState, and of a FleetPolicy's status.
namespace farrier::codec {

template <>
inline constexpr auto kFields<FleetStateSpec> = [](auto& spec, auto field) {
  field("pause", spec.pause);
  field("breakerResets", spec.breakerResets);
};

template <>
inline constexpr auto kFields<TrippedBreaker> = [](auto& breaker, auto field) {
  field("policy", breaker.policy);
  field("since", breaker.since);
  field("faulty", breaker.faulty);
  field("nodes", breaker.nodes);
  field("lastFaultAt", breaker.lastFaultAt);
  field("inCommon", breaker.inCommon);
};

template <>
inline constexpr auto kFields<FleetStateStatus> =
    [](auto& status, auto field) { field("breakers", status.breakers); };

template <>
inline constexpr auto kFields<PolicyCondition> = [](auto& condition, auto field) {
  field("type", condition.type);
  field("status", condition.status);
  field("reason", condition.reason);
  field("message", condition.message);
  field("observedGeneration", condition.observedGeneration);
  field("lastTransitionTime", condition.lastTransitionTime);
};

template <>
inline constexpr auto kFields<FleetPolicyStatus> =
    [](auto& status, auto field) { field("conditions", status.conditions); };

}  // namespace farrier::codec
