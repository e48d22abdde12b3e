#include "decide/power/plan.h"

#include "decide/power/budgets.h"
#include "decide/power/strategy.h"

namespace farrier::decide {
namespace {

std::vector<Gang> gangsOf(std::vector<Draft>& drafts) {
  std::vector<std::size_t> leader(drafts.size());
  for (std::size_t index = 0; index < leader.size(); ++index) leader[index] = index;
  const auto leaderOf = [&](std::size_t index) {
    while (leader[index] != index) index = leader[index] = leader[leader[index]];
    return index;
  };
  std::map<std::string_view, std::size_t> firstWith;
  for (std::size_t index = 0; index < drafts.size(); ++index) {
    const PowerNode& node = *drafts[index].node;
    if (!node.canBeOrdered() || node.isTested()) continue;
    for (const std::string& job : node.gangs)
      leader[leaderOf(index)] = leaderOf(firstWith.try_emplace(job, index).first->second);
  }
  std::vector<Gang> gangs(drafts.size());
  for (std::size_t index = 0; index < drafts.size(); ++index) {
    if (drafts[index].node->canBeOrdered()) gangs[leaderOf(index)].push_back(&drafts[index]);
  }
  std::erase_if(gangs, [](const Gang& gang) { return gang.empty(); });
  return gangs;
}

// The job goes at the pace of its slowest node, so watts above that node's buy it nothing. But a
// performance pod is never slowed for a neighbour's sake.
void levelCaps(const Gang& gang) {
  const auto percentOf = [](const Draft* each) {
    return each->node->percentUnder(each->plan.settings.gpuCap);
  };
  const bool lifts = std::ranges::any_of(
      gang, [](const Draft* each) { return each->node->work == Work::Performance; });
  const auto [lowest, highest] = std::ranges::minmax_element(gang, {}, percentOf);
  const Draft& pace = lifts ? **highest : **lowest;
  const double percent = percentOf(&pace);
  for (Draft* each : gang) {
    if (percentOf(each) == percent) continue;
    const bool alike = each->node->model == pace.node->model;
    each->plan.settings.gpuCap = alike ? pace.plan.settings.gpuCap : Cap{.percent = percent};
    each->plan.reason +=
        fmt::format(" It takes the cap of {}, as a job spans both.", pace.node->name);
  }
}

/// Where Farrier may not act, or cannot be heard, the strategy's wish is only told.
void restrain(Draft& draft) {
  const PowerNode& node = *draft.node;
  NodePlan& plan = draft.plan;
  if (node.grip == Grip::Manages) {
    if (!node.silence.empty()) plan.settings = node.ordered;
  } else if (node.grip == Grip::Frozen) {
    plan = {node.profile, node.ordered, fmt::format("Left as it is, because {}.", node.restraint)};
  } else {
    const std::string wish = node.grip == Grip::Observes ? " Otherwise: " + plan.reason : "";
    plan = {.reason = fmt::format("Not managed, because {}.{}", node.restraint, wish),
            .problem = plan.problem};
  }
}

void addRackWatts(std::vector<Draft>& drafts) {
  std::map<std::string_view, double> racks;
  for (const Draft& draft : drafts) {
    // Unknown is not nothing: such a node counts at its limit.
    const double watts = draft.node->measured.watts.value_or(draft.node->cappedWatts());
    racks[""] += watts;
    if (!draft.node->rack.empty()) racks[draft.node->rack] += watts;
  }
  for (Draft& draft : drafts) {
    const double watts = draft.node->measured.rackWatts.value_or(racks[draft.node->rack]);
    draft.plan.rackWatts = std::round(watts / 1000) * 1000;
  }
}

}  // namespace

PowerPlan planPower(const PowerFleet& fleet, Time now) {
  std::vector<Draft> drafts;
  drafts.reserve(fleet.nodes.size());
  for (const PowerNode* node : fleet.nodes) {
    const auto policy = fleet.policies.find(node->policy);
    drafts.push_back({node, policy == fleet.policies.end() ? nullptr : &policy->second.power});
  }
  applyStrategies(drafts, fleet);
  std::ranges::for_each(drafts, restrain);
  const std::vector<Gang> gangs = gangsOf(drafts);
  for (const Gang& gang : gangs) {
    if (gang.size() > 1) levelCaps(gang);
  }
  PowerPlan plan{.budgets = keepBudgets(drafts, gangs, fleet, now)};
  addRackWatts(drafts);

  plan.nodes.reserve(drafts.size());
  for (Draft& draft : drafts) plan.nodes.push_back(std::move(draft.plan));
  for (const auto& [name, budget] : fleet.budgets) {
    const Time from = budget.from.value_or(now);
    for (const Time turn : {from - kTimeToLand, budget.until.value_or(now)}) {
      if (turn > now) plan.wakeAt = std::min(plan.wakeAt.value_or(turn), turn);
    }
  }
  return plan;
}

}  // namespace farrier::decide
