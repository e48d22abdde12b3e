#pragma once

#include <vector>

#include "base/json.h"
#include "model/sensor_rule.h"

namespace farrier::host {

/// Adds the rule, or changes the given fields of the one that has its code.
Result<> addSensorRule(JsonView json, const std::string& file, std::vector<SensorRule>& rules);

}  // namespace farrier::host
