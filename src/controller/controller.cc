#include "controller/controller.h"

#include "decide/fleet.h"
#include "decide/node.h"
#include "decide/policies.h"

namespace farrier::controller {
namespace {

constexpr const char* kReporter = "farrier.dev/controller";
constexpr std::size_t kNodesAtOnce = 8;
/// A confirmation is seven requests at once, and the evictions after it are up to eight. With more
/// of them, each taint would wait for a busy API server, or for a new TLS connection.
constexpr std::size_t kConfirmationsAtOnce = 2;
/// If the confirming reads take longer than this, they may be out of date and are repeated.
constexpr Duration kLongestConfirmation = 10s;
/// Describing a tripped breaker visits its whole pool, so faults within this time are handled
/// together.
constexpr Duration kFleetDelay = 1s;
/// With this delay, agents that start together cause one update of a policy's status, not one each.
constexpr Duration kReadinessDelay = 3s;

}  // namespace

struct Controller::Turn {
  std::string node;
  Done done;
  bool confirmed = false;
  io::Handle step;
  /// Set while the turn is one of the kConfirmationsAtOnce.
  bool confirms = false;
};

Controller::Controller(kube::Client& client, const kube::Dial& dial, const Options& options,
                       Extender* extender)
    : loop_(client.loop()),
      extender_(extender),
      publishesFaults_(options.publishesFaults),
      tellsJobs_(options.publishesFaults && options.features.jobEvents),
      complaints_(loop_),
      events_(client, complaints_, kReporter, options.identity,
              [this] { return nodes_.isYielding(); }),
      eventsForJobs_(client, complaints_, kReporter, options.identity,
                     [this] { return nodes_.isYielding(); }),
      jobEvents_(client, eventsForJobs_),
      store_(client, complaints_, options.ns, options.features,
             {.onNodeChanged = [this](const std::string& node) { touch(node); },
              .onAllChanged = [this] { touchAll(); },
              .onDemand = [this] { hurryChecks(); },
              .onPerformanceDemand = [this] { power_.planSoon(); },
              .onMaintenanceChanged = [this](const std::string& name) { maintenances_.add(name); },
              .onGpuPodEnded =
                  [this](const Pod& pod) {
                    if (tellsJobs_) jobEvents_.noteEnded(pod);
                    if (jobs_) jobs_->noteEnded(pod);
                  },
              .onFabricTestChanged = [this](const std::string& name) { fabricTests_.add(name); },
              .onJobChanged =
                  [this](const std::string& name) {
                    if (jobs_) jobs_->lookSoon(name);
                  }}),
      externalCalls_(client, dial, options.ns,
                     [this](const std::string& node) { nodes_.add(node); }),
      executor_(client, store_, externalCalls_, options.ns, options.testPods),
      power_({client, options.ns, dial}, store_, executor_, limits_.power,
             {.wake = [this](const std::string& node) { nodes_.add(node); },
              .announce = std::bind_front(&Controller::announce, this, PowerBudget::kResource),
              .failed = std::bind_front(&Controller::failure, this)}),
      maintenances_(
          loop_, store_, executor_, limits_.replacements,
          {.announce = std::bind_front(&Controller::announce, this, Maintenance::kResource),
           .failed = std::bind_front(&Controller::failure, this)}),
      fabricTests_(loop_, store_, executor_,
                   {.announce = std::bind_front(&Controller::announce, this, FabricTest::kResource),
                    .failed = std::bind_front(&Controller::failure, this)}),
      soperator_(client, dial, store_, complaints_, options.soperator),
      nodes_(loop_, kNodesAtOnce,
             [this](const auto& node, Done done) { return beginTurn(node, std::move(done)); }),
      policies_(loop_, 1,
                [this](const auto& name, Done done) { return checkPolicy(name, std::move(done)); }),
      fleet_(loop_, 1, [this](const auto&, Done done) { return checkFleet(std::move(done)); }) {
  if (publishesFaults_) {
    const auto tell = [this](const decide::JobNotice& notice) {
      if (tellsJobs_) jobEvents_.tell(notice);
    };
    jobs_.emplace(loop_, store_, executor_,
                  JobReconciler::Hooks{tell, [this] { return nodes_.isYielding(); },
                                       std::bind_front(&Controller::failure, this)});
  }
  if (options.webhookUrl.empty()) return;
  const auto fleet = [this]() -> std::optional<view::Fleet> {
    if (!store_.synced()) return std::nullopt;
    return view::Fleet{store_.fleet(),
                       store_.cache<FleetPolicy>().objects(),
                       store_.cache<PowerBudget>().objects(),
                       {},
                       store_.cache<Maintenance>().objects()};
  };
  webhook_.emplace(loop_, complaints_, dial, options.webhookUrl, fleet,
                   [this] { fleet_.add(FleetState::kName); });
}

// The limits are updated here and not in the node's turn, so that every node is counted before the
// first decision after a start or a change of policy.
void Controller::touch(const std::string& node) {
  NodeObjects objects = store_.objectsOf(node);
  decide::Snapshot& snapshot = objects.snapshot;
  const auto change = limits_.observe(snapshot);
  nodes_.add(node, change.isUrgent);
  wake(change.woken);
  const Intake* intake = snapshot.openIntake();
  if (intake != nullptr && intake->step == IntakeStep::Queue)
    snapshot.testAvailability = limits_.tests.load(node);
  power_.note(snapshot);
  maintenances_.lookSoon();
  fabricTests_.note(snapshot);
  soperator_.note(snapshot);
  if (jobs_) jobs_->note(snapshot);
  if (extender_ != nullptr) extender_->follow(snapshot);
  if (webhook_) webhook_->observe(node, snapshot.gpuNode, snapshot.policy);
  if (readiness_.observe(snapshot) && !policiesDue_) {
    policiesDue_ = loop_.after(kReadinessDelay, [this] {
      policiesDue_ = {};
      for (const auto& [name, policy] : store_.policies()) policies_.add(name);
    });
  }
  const bool tripped = store_.fleet() != nullptr && !store_.fleet()->status.breakers.empty();
  if (fleetDue_ || (!change.countsTowardsBreaker && !tripped)) return;
  fleetDue_ = loop_.after(kFleetDelay, [this] {
    fleetDue_ = {};
    fleet_.add(FleetState::kName);
  });
}

void Controller::touchAll() {
  power_.followPolicies();
  if (extender_ != nullptr) extender_->followAll(store_);
  for (const std::string& node : store_.nodeNames()) touch(node);
  for (const auto& [name, policy] : store_.policies()) policies_.add(name);
  for (const auto& [name, each] : store_.cache<Maintenance>().all()) maintenances_.add(name);
  for (const auto& [name, each] : store_.cache<FabricTest>().all()) fabricTests_.add(name);
  if (jobs_) jobs_->lookAtAll();
  fleet_.add(FleetState::kName);
}

void Controller::hurryChecks() {
  for (const std::string& node : limits_.tests.checking()) nodes_.add(node, true);
}

void Controller::wake(const std::vector<std::string>& nodes) {
  for (const std::string& node : nodes) nodes_.add(node);
}

io::Handle Controller::beginTurn(const std::string& node, Done done) {
  auto turn = std::make_shared<Turn>(node, std::move(done));
  unsettled_.contains(node) ? confirm(*turn) : decideAndAct(*turn);
  return io::Handle([turn]() mutable { turn.reset(); });
}

void Controller::endTurn(Turn& turn, kube::WorkQueue::Outcome outcome) {
  if (turn.confirms) --confirming_;
  // The node that is woken may no longer need a confirmation. Its turn then wakes the next.
  if (confirming_ < kConfirmationsAtOnce && !awaitingConfirmation_.empty()) {
    nodes_.add(awaitingConfirmation_.front());
    awaitingConfirmation_.pop_front();
  }
  // The queue drops the turn from inside `done`.
  std::exchange(turn.done, nullptr)(outcome);
}

void Controller::confirm(Turn& turn) {
  if (!turn.confirms && confirming_ == kConfirmationsAtOnce) {
    if (!contains(awaitingConfirmation_, turn.node)) awaitingConfirmation_.push_back(turn.node);
    return endTurn(turn, {});
  }
  if (!std::exchange(turn.confirms, true)) ++confirming_;
  turn.step = store_.refresh(
      turn.node, [this, &turn, began = loop_.monotonic()](const kube::ApiResult<>& read) {
        turn.confirmed = loop_.monotonic() - began <= kLongestConfirmation;
        if (read) unsettled_.erase(turn.node);
        read ? decideAndAct(turn) : endTurn(turn, failure(read.error()));
      });
}

void Controller::decideAndAct(Turn& turn) {
  NodeObjects objects = store_.objectsOf(turn.node);
  decide::Snapshot& snapshot = objects.snapshot;
  snapshot.attempts = executor_.recentAttempts(turn.node);
  snapshot.external = externalCalls_.known(turn.node, snapshot.openRemediation());
  const Meta node = snapshot.node == nullptr ? Meta{.name = turn.node} : snapshot.node->meta;
  const Time now = loop_.now();
  limits_.addTo(snapshot, now);
  snapshot.watchedSince = startedAt_;
  snapshot.publishesFaults = publishesFaults_;
  const bool mayBeInTheWay = (snapshot.idleCheck() != nullptr && snapshot.idleCheck()->idleSince) ||
                             limits_.tests.checking().contains(turn.node) ||
                             !snapshot.testAvailability.peers.empty();
  if (snapshot.node != nullptr && mayBeInTheWay)
    snapshot.waiting = store_.pendingWork().firstFor(*snapshot.node, now);
  snapshot.power = power_.note(snapshot);
  const decide::Decision decision = decide::decideNode(snapshot, now);
  wake(limits_.claim(turn.node, decision.claims));
  if (tellsJobs_) jobEvents_.tell(snapshot);

  if (!decision.effect) {
    // An idle check that is in a job's way stops at a time that is known now.
    endTurn(turn,
            {.againAfter = decision.wakeAt ? std::optional(*decision.wakeAt - now) : std::nullopt,
             .urgent = limits_.tests.checking().contains(turn.node)});
  } else if (decision.needsConfirmation && !turn.confirmed) {
    confirm(turn);
  } else {
    turn.step =
        executor_.execute(turn.node, *decision.effect,
                          [this, &turn, node, notice = decision.notice,
                           claims = decision.claims.any()](const kube::ApiResult<>& result) {
                            if (!result && claims && !result.error().isRefusal())
                              unsettled_.insert(turn.node);
                            if (result && notice) announce(Node::kResource, node, *notice);
                            endTurn(turn, result ? kube::WorkQueue::Outcome{.againAfter = 0ms}
                                                 : failure(result.error()));
                          });
  }
}

void Controller::announce(const Resource& resource, const Meta& object,
                          const decide::Notice& notice) {
  const auto line = fmt::format("{}: {}: {}", object.name, notice.reason, notice.note);
  (notice.warning ? log::warning : log::info)(line);
  events_.record(resource, object, notice.warning, notice.reason, notice.note);
}

io::Handle Controller::checkFleet(Done done) {
  const FleetState* stored = store_.fleet();
  const FleetState before = stored == nullptr ? FleetState{{FleetState::kName}} : *stored;
  FleetState fleet = before;
  NodeObjects latest;
  const auto snapshotOf = [&](const std::string& node) {
    latest = store_.objectsOf(node);
    return latest.snapshot;
  };
  fleet.status =
      decide::statusOfFleet(store_.policies(), stored, limits_.disruption, snapshotOf, loop_.now());
  if (webhook_)
    fleet.status.notifications = webhook_->notifications().value_or(before.status.notifications);
  if (fleet.status == before.status) {
    done({});
    return {};
  }
  return executor_.writeStatus(
      fleet, [this, before, fleet, done = std::move(done)](const kube::ApiResult<>& result) {
        if (!result) return done(failure(result.error()));
        // A FleetState that has only now been created has yet to be given its status.
        if (!fleet.meta.uid.empty()) {
          for (const auto& notice : decide::noticesOfFleet(before.status, fleet.status))
            announce(FleetState::kResource, fleet.meta, notice);
        }
        done({.againAfter = kFleetDelay});
      });
}

io::Handle Controller::checkPolicy(const std::string& name, Done done) {
  const FleetPolicy* stored =
      store_.policies().contains(name) ? &store_.policies().at(name) : nullptr;
  FleetPolicy policy = stored == nullptr ? FleetPolicy{} : *stored;
  policy.status = decide::statusOf(policy, readiness_, loop_.now());
  if (stored == nullptr || policy.status == stored->status) {
    done({});
    return {};
  }
  return executor_.writeStatus(
      policy, [this, policy, done = std::move(done)](const kube::ApiResult<>& result) {
        if (const auto notice = decide::noticeOfPolicy(policy); result && notice)
          announce(FleetPolicy::kResource, policy.meta, *notice);
        done(result ? kube::WorkQueue::Outcome{} : failure(result.error()));
      });
}

kube::WorkQueue::Outcome Controller::failure(const kube::ApiError& error) {
  // A conflict or a missing object only means that the cache was behind, and the watch will update
  // it.
  if (!error.isConflict() && !error.objectMissing) complaints_.add(error.message);
  return {.failed = true};
}

}  // namespace farrier::controller
