#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "decide/reasons/idle_check.h"
#include "decide/reasons/intake.h"
#include "decide/reasons/job.h"
#include "decide/reasons/maintenance.h"
#include "decide/reasons/node.h"
#include "decide/reasons/power.h"
#include "decide/reasons/repair.h"
#include "decide/reasons/test.h"

namespace farrier::decide {

/// One table of reasons, with its heading in the reference.
struct ReasonGroup {
  std::string_view title;
  std::span<const ReasonRow> rows;
};

inline constexpr auto kReasonGroups = std::to_array<ReasonGroup>({
    {"A node", kNodeReasons},
    {"A repair", kRepairReasons},
    {"What stops a repair, as `limitCode` or `whyCode`", kObstacleReasons},
    {"Planned work and replacements", kWorkReasons},
    {"A Maintenance", kMaintenanceReasons},
    {"Intake", kIntakeReasons},
    {"A test", kTestReasons},
    {"A FabricTest", kFabricReasons},
    {"A job", kJobReasons},
    {"Idle checks", kIdleCheckReasons},
    {"A node's power", kPowerReasons},
    {"A power budget", kBudgetReasons},
});

/// Returns a row with an empty code if this release does not know `code`.
constexpr ReasonRow rowOfReason(std::string_view code) {
  for (const ReasonGroup& group : kReasonGroups) {
    const auto found = std::ranges::find(group.rows, code, &ReasonRow::code);
    if (found != group.rows.end()) return *found;
  }
  return {};
}

/// The names of a row's arguments, each once, in the order in which they first appear.
constexpr std::vector<std::string_view> argumentNamesOf(const ReasonRow& row) {
  std::vector<std::string_view> names;
  for (const std::string_view text : {row.sentence, row.advice}) {
    for (auto open = text.find('{'); open != std::string_view::npos;
         open = text.find('{', open + 1)) {
      const std::string_view name = text.substr(open + 1, text.find('}', open) - open - 1);
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }
  return names;
}

}  // namespace farrier::decide
