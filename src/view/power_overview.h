#pragma once

#include "model/gpu_node.h"
#include "model/power_budget.h"

/// The fleet's power, for `farrier power` and the dashboard.
namespace farrier::view {

struct PowerOverview {
  /// By node.
  std::map<std::string, PowerTwin> twins;
  /// The nodes whose power no policy or budget covers.
  std::vector<std::string> leftOut;
  /// Those that are not met come first.
  std::vector<PowerBudget> budgets;

  void add(const GpuNode& gpuNode);
  void setBudgets(std::vector<PowerBudget> all);
};

/// Sentences on the total draw, and on each group of nodes that is not in that total.
std::vector<std::string> summaryOf(const PowerOverview& power);

/// The watts that decide the budget's state: its nodes' limits, and their fans, memory and NICs.
double countedWatts(const PowerBudget& budget);

Json asJson(const PowerOverview& power);

}  // namespace farrier::view
