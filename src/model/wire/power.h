#pragma once

#include "base/codec.h"
#include "model/power_budget.h"

/// The JSON of what power adds to Farrier's own objects.
namespace farrier::codec {

template <>
inline constexpr auto kFields<PowerOrder> = [](auto& order, auto field) {
  field("id", order.id);
  field("gpuCapWatts", order.settings.gpuCap.watts);
  field("gpuCapPercent", order.settings.gpuCap.percent);
  field("cpuCapWatts", order.settings.cpuCap.watts);
  field("cpuCapPercent", order.settings.cpuCap.percent);
  field("gpuGovernor", order.settings.gpuGovernor);
  field("gpuClockPercent", order.settings.gpuClockPercent);
  field("cpuGovernor", order.settings.cpuGovernor);
  field("cpuBoost", order.settings.cpuBoost);
  field("since", order.since);
  field("earlierWatts", order.earlierWatts);
};

template <>
inline constexpr auto kFields<PowerDevice> = [](auto& device, auto field) {
  field("id", device.id);
  field("controllable", device.controllable);
  field("result", device.result);
  field("message", device.message);
  field("askedWatts", device.askedWatts);
  field("limitWatts", device.limitWatts);
  field("originalWatts", device.originalWatts);
  field("defaultWatts", device.defaultWatts);
  field("minWatts", device.minWatts);
  field("maxWatts", device.maxWatts);
};

template <>
inline constexpr auto kFields<GovernorState> = [](auto& governor, auto field) {
  field("id", governor.id);
  field("result", governor.result);
  field("message", governor.message);
};

template <>
inline constexpr auto kFields<PowerReport> = [](auto& report, auto field) {
  field("order", report.order);
  field("devices", report.devices);
  field("governors", report.governors);
  field("watts", report.watts);
};

template <>
inline constexpr auto kFields<Original> = [](auto& original, auto field) {
  field("value", original.value);
  field("defaultWatts", original.defaultWatts);
};

template <>
inline constexpr auto kFields<PowerTwin> = [](auto& twin, auto field) {
  field("profile", twin.profile);
  field("reason", twin.reason);
  field("problems", twin.problems);
  field("capResult", twin.capResult);
  field("agentReporting", twin.agentReporting);
  field("model", twin.model);
  field("gpus", twin.gpus);
  field("rack", twin.rack);
  field("gpuRatedWatts", twin.gpuRatedWatts);
  field("cpuRatedWatts", twin.cpuRatedWatts);
  field("ratedWatts", twin.ratedWatts);
  field("cappedWatts", twin.cappedWatts);
  field("source", twin.source);
  field("measuredWatts", twin.measuredWatts);
  field("measuredAt", twin.measuredAt);
  field("trendWattsPerMinute", twin.trendWattsPerMinute);
  field("headroomPercent", twin.headroomPercent);
  field("coolingStress", twin.coolingStress);
  field("supplyStress", twin.supplyStress);
  field("estimatedPue", twin.estimatedPue);
};

template <>
inline constexpr auto kFields<PowerBudgetStatus> = [](auto& status, auto field) {
  field("state", status.state);
  field("reason", status.reason);
  field("nodes", status.nodes);
  field("limitWatts", status.limitWatts);
  field("measuredWatts", status.measuredWatts);
  field("shortWatts", status.shortWatts);
};

}  // namespace farrier::codec
