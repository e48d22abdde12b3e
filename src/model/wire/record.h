#pragma once

#include "base/codec.h"
#include "model/gpu_record.h"
#include "model/wire/report.h"

/// The JSON of a GpuRecord.
namespace farrier::codec {

template <>
inline constexpr auto kFields<Placement> = [](auto& place, auto field) {
  field("node", place.node);
  field("address", place.address);
  field("since", place.since);
};

template <>
inline constexpr auto kFields<RecordedFault> = [](auto& fault, auto field) {
  field("time", fault.time);
  field("node", fault.node);
  field("code", fault.code);
  field("action", fault.action);
  field("evidence", fault.evidence);
};

template <>
inline constexpr auto kFields<RecordedTest> = [](auto& test, auto field) {
  field("time", test.time);
  field("node", test.node);
  field("test", test.test);
  field("framework", test.framework);
  field("recipe", test.recipe);
  field("verdict", test.verdict);
  field("message", test.message);
  field("figures", test.figures);
};

template <>
inline constexpr auto kFields<GpuHistory> = [](auto& history, auto field) {
  field("serial", history.serial);
  field("vendor", history.vendor);
  field("model", history.model);
  field("firmware", history.firmware);
  field("placements", history.placements);
  field("faults", history.faults);
  field("repairs", history.repairs);
  field("tests", history.tests);
};

}  // namespace farrier::codec
