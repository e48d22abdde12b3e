#include "controller/power_desk.h"

#include "io/catalog.h"
#include "io/yaml.h"

namespace farrier::controller {
namespace {

/// A plan visits every node, so changes are taken together, and for longer in a larger fleet.
Duration planDelay(std::size_t nodes) {
  return 100ms + Duration(nodes / 5);
}

}  // namespace

const GpuModels& gpuModels() {
  static const GpuModels kModels =
      readGpuModels(io::parseYaml(io::catalogFile("power.yaml")).value().root());
  return kModels;
}

PowerDesk::PowerDesk(io::Loop& loop, kube::Dial dial, const Store& store, Executor& executor,
                     Listener listener)
    : loop_(loop),
      dial_(std::move(dial)),
      store_(store),
      executor_(executor),
      listener_(std::move(listener)),
      budgets_(loop, 1, std::bind_front(&PowerDesk::writeBudget, this)) {}

const decide::PowerEntry* PowerDesk::note(const decide::Snapshot& snapshot) {
  const auto feed =
      snapshot.policy == nullptr ? feeds_.end() : feeds_.find(snapshot.policy->meta.name);
  const auto measured =
      feed == feeds_.end() ? decide::Measurement() : feed->second.measure(*snapshot.node);
  auto node = decide::powerNodeOf(snapshot, store_.cache<PowerBudget>().all(), gpuModels(),
                                  measured, loop_.now());
  if (ledger_.record(snapshot, std::move(node))) planSoon();
  return ledger_.find(snapshot.name);
}

void PowerDesk::followPolicies() {
  const auto sourceOf = [this](const std::string& name) -> std::optional<PrometheusPolicy> {
    const auto policy = store_.policies().find(name);
    const bool counts = policy != store_.policies().end() && policy->second.problems.empty() &&
                        policy->second.power.enable;
    return counts ? policy->second.power.prometheus : std::nullopt;
  };
  std::erase_if(feeds_,
                [&](const auto& feed) { return sourceOf(feed.first) != feed.second.source(); });
  for (const auto& [name, policy] : store_.policies()) {
    const auto source = sourceOf(name);
    if (!source) continue;
    feeds_.try_emplace(name, loop_, dial_, *source, [this, name] {
      for (const auto& [node, entry] : ledger_.entries()) {
        if (entry.node.policy == name) listener_.wake(node);
      }
    });
  }
  planSoon();
}

void PowerDesk::planSoon() {
  const bool hasWork = !ledger_.entries().empty() || !store_.cache<PowerBudget>().all().empty();
  if (hasWork && !planning_)
    planning_ = loop_.after(planDelay(ledger_.entries().size()), [this] { plan(); });
}

void PowerDesk::plan() {
  planning_ = {};
  const Time now = loop_.now();
  const auto& budgets = store_.cache<PowerBudget>().all();
  for (const std::string& node : ledger_.replan(
           {{}, store_.policies(), budgets, gpuModels(), store_.waitingPerformancePods()}, now))
    listener_.wake(node);
  for (const auto& [name, budget] : budgets) budgets_.add(name);
  const auto wakeAt = ledger_.plan().wakeAt;
  nextTurn_ = wakeAt ? loop_.after(*wakeAt - now, [this] { planSoon(); }) : io::Handle();
}

io::Handle PowerDesk::writeBudget(const std::string& name, kube::WorkQueue::Done done) {
  const PowerBudget* stored = store_.cache<PowerBudget>().find(name);
  const auto& statuses = ledger_.plan().budgets;
  if (stored == nullptr || !statuses.contains(name) || statuses.at(name) == stored->status) {
    done({});
    return {};
  }
  PowerBudget budget = *stored;
  budget.status = statuses.at(name);
  return executor_.writeStatus(budget, [this, budget, before = stored->status.state,
                                        done = std::move(done)](const kube::ApiResult<>& result) {
    if (!result) return done(listener_.failed(result.error()));
    const BudgetState state = budget.status.state;
    const bool needsPerson =
        contains(std::array{BudgetState::Unmet, BudgetState::Invalid, BudgetState::Empty}, state);
    if (state != before)
      listener_.announce(budget.meta, {needsPerson, fmt::format("Budget{}", nameOf(state)),
                                       budget.status.reason, needsPerson});
    done({});
  });
}

}  // namespace farrier::controller
