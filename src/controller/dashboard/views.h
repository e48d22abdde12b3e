#pragma once

#include "controller/store.h"

/// The JSON behind each of the dashboard's views. Only web/ reads it, and it may change.
namespace farrier::controller {

Json fleetView(const Store& store);
/// Null if there is no such node.
Json nodeView(const Store& store, const std::string& name);
Json testsView(const Store& store);
/// `object` is the GpuTest as the API server has it, with its full report.
Json testView(JsonView object);
Json intakeView(const Store& store, Time now);
Json powerView(const Store& store);

}  // namespace farrier::controller
