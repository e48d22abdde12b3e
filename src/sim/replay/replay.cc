#include "sim/replay/replay.h"

#include "decide/limits/disruption_budgets.h"
#include "decide/node.h"
#include "sim/replay/model_node.h"

namespace farrier::sim {
namespace {

/// Simulates the controller's work queue and disruption budgets for a fleet of ModelNodes.
class Replay {
 public:
  Replay(const Trace& trace, const FleetPolicy* policy, const Site& site)
      : context_{site, policy, trace.faults.front().start} {
    context_.onChange = [this](ModelNode& node) { touch(node); };
    for (const std::string& name : nodesOf(trace, site))
      touch(nodes_.try_emplace(name, context_, name, nodes_.size()).first->second);
    for (const PastFault& fault : trace.faults)
      context_.time.post(fault.start - context_.origin,
                         [this, &fault] { nodes_.at(fault.node).addFault(fault); });
  }

  Downtime run() {
    context_.time.runFor(std::chrono::years(20));
    std::ranges::sort(context_.downtime.repairTimes);
    return context_.downtime;
  }

 private:
  void touch(ModelNode& node) {
    node.account();
    wake(budgets_.observe(node.name(), decide::disruptionUsageOf(snapshotOf(node))));
    wake({node.name()});
  }

  void wake(const std::vector<std::string>& names) {
    for (const std::string& name : names)
      nextReconcile_[name] = context_.time.after(0ms, [this, name] { reconcile(nodes_.at(name)); });
  }

  decide::Snapshot snapshotOf(ModelNode& node) const {
    decide::Snapshot snapshot = node.snapshot();
    snapshot.fleet = &fleet_;
    return snapshot;
  }

  void reconcile(ModelNode& node) {
    decide::Snapshot snapshot = snapshotOf(node);
    snapshot.pool = budgets_.load(snapshot, context_.now());
    if (snapshot.pool.breakerTripped && context_.policy->whyForbidden().empty()) callAboutBreaker();
    const bool busy = snapshot.openRemediation() != nullptr;
    const decide::Decision decision = decide::decideNode(std::move(snapshot), context_.now());
    if (decision.effect) {
      if (decision.notice && decision.notice->needsPerson) node.callPerson();
      node.apply(*decision.effect);
      return touch(node);
    }
    // A node at rest asks to be woken only to see whether its agent has fallen silent.
    if (!busy || !decision.wakeAt || !node.isTainted()) return;
    nextReconcile_[node.name()] =
        context_.time.after(*decision.wakeAt - context_.now(), [this, &node] { reconcile(node); });
  }

  void callAboutBreaker() {
    if (breakerReset_) return;
    ++context_.downtime.callsOnAPerson;
    breakerReset_ = context_.time.after(context_.site.responseTime, [this] {
      fleet_.spec.breakerResets[context_.policy->meta.name] = context_.now();
      for (const auto& [name, faultSince] : budgets_.members(context_.policy->meta.name)) {
        if (faultSince) wake({name});
      }
      breakerReset_ = {};
    });
  }

  ReplayContext context_;
  FleetState fleet_;
  decide::DisruptionBudgets budgets_;
  std::map<std::string, ModelNode> nodes_;
  std::map<std::string, io::Handle> nextReconcile_;
  io::Handle breakerReset_;
};

}  // namespace

std::set<std::string> nodesOf(const Trace& trace, const Site& site) {
  std::set<std::string> names;
  for (const PastFault& fault : trace.faults) names.insert(fault.node);
  for (std::size_t spare = 0; std::ssize(names) < site.nodes; ++spare)
    names.insert(fmt::format("spare-{}", spare));
  return names;
}

Downtime replay(const Trace& trace, const FleetPolicy* policy, const Site& site) {
  return Replay(trace, policy, site).run();
}

}  // namespace farrier::sim
