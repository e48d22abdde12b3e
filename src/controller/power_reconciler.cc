#include "controller/power_reconciler.h"

#include "decide/power/budgets.h"
#include "io/catalog.h"
#include "io/yaml.h"

namespace farrier::controller {
namespace {

/// Planning visits every node, so changes are batched, and for longer in a larger fleet.
Duration planDelay(std::size_t nodes) {
  return 100ms + Duration(nodes / 5);
}

}  // namespace

const GpuModels& gpuModels() {
  static const GpuModels kModels =
      readGpuModels(io::parseYaml(io::catalogFile("power.yaml")).value().root());
  return kModels;
}

PowerReconciler::PowerReconciler(PowerFeed::Access access, const Store& store, Executor& executor,
                                 decide::PowerAllocator& allocator, Listener listener)
    : loop_(access.client.loop()),
      access_(std::move(access)),
      store_(store),
      executor_(executor),
      allocator_(allocator),
      listener_(std::move(listener)),
      budgets_(loop_, 1, std::bind_front(&PowerReconciler::writeBudget, this)) {}

const decide::NodePowerState* PowerReconciler::note(const decide::Snapshot& snapshot) {
  const auto feed =
      snapshot.policy == nullptr ? feeds_.end() : feeds_.find(snapshot.policy->meta.name);
  const auto measured =
      feed == feeds_.end() ? decide::PowerMeasurement() : feed->second.measure(*snapshot.node);
  auto node = decide::powerFactsOf(snapshot, store_.cache<PowerBudget>().all(), gpuModels(),
                                   measured, loop_.now());
  if (allocator_.observe(snapshot, std::move(node))) planSoon();
  return allocator_.find(snapshot.name);
}

void PowerReconciler::followPolicies() {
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
    feeds_.try_emplace(name, access_, *source, [this, name] {
      for (const auto& [node, entry] : allocator_.entries()) {
        if (entry.node.policy == name) listener_.wake(node);
      }
    });
  }
  planSoon();
}

void PowerReconciler::planSoon() {
  const bool hasWork = !allocator_.entries().empty() || !store_.cache<PowerBudget>().all().empty();
  if (hasWork && !planning_)
    planning_ = loop_.after(planDelay(allocator_.entries().size()), [this] { plan(); });
}

void PowerReconciler::plan() {
  planning_ = {};
  const Time now = loop_.now();
  const auto& budgets = store_.cache<PowerBudget>().all();
  for (const std::string& node : allocator_.replan(
           {{}, store_.policies(), budgets, gpuModels(), store_.waitingPerformancePods()}, now))
    listener_.wake(node);
  for (const auto& [name, budget] : budgets) budgets_.add(name);
  const auto wakeAt = allocator_.plan().wakeAt;
  nextTurn_ = wakeAt ? loop_.after(*wakeAt - now, [this] { planSoon(); }) : io::Handle();
}

io::Handle PowerReconciler::writeBudget(const std::string& name, kube::WorkQueue::Done done) {
  const PowerBudget* stored = store_.cache<PowerBudget>().find(name);
  const auto& statuses = allocator_.plan().budgets;
  if (stored == nullptr || !statuses.contains(name) || statuses.at(name) == stored->status) {
    done({});
    return {};
  }
  PowerBudget budget = *stored;
  budget.status = statuses.at(name);
  return executor_.writeStatus(budget, [this, budget, before = stored->status.state,
                                        done = std::move(done)](const kube::ApiResult<>& result) {
    if (!result) return done(listener_.failed(result.error()));
    if (budget.status.state != before)
      listener_.announce(budget.meta, decide::noticeOfBudget(budget.status));
    done({});
  });
}

}  // namespace farrier::controller
