#include "view/power_overview.h"

#include "support/helpers.h"

namespace farrier::testing {
namespace {

TEST(PowerOverview, SaysWhichNodesTheTotalLeavesOut) {
  view::PowerOverview power;
  const auto add = [&](const std::string& name, std::optional<PowerTwin> twin) {
    GpuNode gpuNode{.meta = {name}};
    gpuNode.status.power = std::move(twin);
    power.add(gpuNode);
  };
  add("measured", PowerTwin{.agentReporting = true, .measuredWatts = 700});
  add("silent", PowerTwin());
  add("blind", PowerTwin{.agentReporting = true});
  add("plain", std::nullopt);
  EXPECT_THAT(view::summaryOf(power),
              ElementsAre("700 W, measured on 1 of 4 nodes.",
                          "The agent is silent, or the Node is not Ready, on 1 node: silent.",
                          "There is no measurement for 1 node: blind.",
                          StartsWith("No policy enables power for 1 node: plain.")));
}

TEST(PowerOverview, AnUnmetBudgetComesFirstAndCountsMoreThanItAllows) {
  view::PowerOverview power;
  power.setBudgets(
      {{.meta = {"a"}, .watts = 9000, .status = {.state = BudgetState::Met, .limitWatts = 3000}},
       {.meta = {"b"},
        .watts = 9000,
        .status = {.state = BudgetState::Unmet, .measuredWatts = 3000, .shortWatts = 500}}});
  EXPECT_EQ(power.budgets.front().meta.name, "b");
  EXPECT_EQ(view::countedWatts(power.budgets.front()), 9500);
}

}  // namespace
}  // namespace farrier::testing
