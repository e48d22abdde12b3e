#include "controller/controller.h"

#include "decide/node.h"
#include "decide/policies.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kNodesAtOnce = 8;

}  // namespace

struct Controller::Turn {
  std::string node;
  Done done;
  bool confirmed = false;
  io::Handle step;

  // The queue drops the turn from inside `done`.
  void end(kube::WorkQueue::Outcome outcome) { std::exchange(done, nullptr)(outcome); }
};

Controller::Controller(kube::Client& client, const Options& options)
    : loop_(client.loop()),
      complaints_(loop_),
      events_(client, complaints_, "farrier.dev/controller", options.identity),
      store_(client, complaints_, options.ns,
             {.onNodeChanged = [this](const std::string& node) { touch(node); },
              .onAllChanged = [this] { touchAll(); }}),
      executor_(client, store_, {options.ns, options.testImage}),
      nodes_(loop_, kNodesAtOnce,
             [this](const auto& node, Done done) { return beginTurn(node, std::move(done)); }),
      policies_(loop_, 1, [this](const auto& name, Done done) {
        return checkPolicy(name, std::move(done));
      }) {}

// The ledger is brought up to date here and not in the node's turn, so that every limit is counted
// in full before the first decision after a start or a change of policy.
void Controller::touch(const std::string& node) {
  const decide::Standing standing = decide::standingOf(store_.snapshot(node));
  nodes_.add(node, standing.faultSince && !standing.tainted);
  wake(ledger_.record(node, standing));
}

void Controller::touchAll() {
  for (const std::string& node : store_.nodeNames()) touch(node);
  for (const auto& [name, policy] : store_.cache<FleetPolicy>().all()) policies_.add(name);
}

void Controller::wake(const std::vector<std::string>& nodes) {
  for (const std::string& node : nodes) nodes_.add(node);
}

io::Handle Controller::beginTurn(const std::string& node, Done done) {
  auto turn = std::make_shared<Turn>(node, std::move(done));
  decideAndAct(*turn);
  return io::Handle([turn]() mutable { turn.reset(); });
}

void Controller::decideAndAct(Turn& turn) {
  decide::Snapshot snapshot = store_.snapshot(turn.node);
  snapshot.attempts = executor_.recentAttempts(turn.node);
  if (snapshot.policy != nullptr) snapshot.pool = ledger_.load(turn.node, *snapshot.policy);
  const Meta node = snapshot.node == nullptr ? Meta{.name = turn.node} : snapshot.node->meta;
  const Time now = loop_.now();
  const decide::Decision decision = decide::decideNode(std::move(snapshot), now);
  wake(ledger_.claim(turn.node, decision));

  if (!decision.effect) {
    turn.end(
        {.againAfter = decision.wakeAt ? std::optional(*decision.wakeAt - now) : std::nullopt});
  } else if (decision.needsConfirmation && !turn.confirmed) {
    turn.confirmed = true;
    turn.step = store_.refresh(turn.node, [this, &turn](const kube::ApiResult<>& read) {
      read ? decideAndAct(turn) : turn.end(failure(read.error()));
    });
  } else {
    turn.step = executor_.execute(
        turn.node, *decision.effect,
        [this, &turn, node, notice = decision.notice](const kube::ApiResult<>& result) {
          if (result && notice) announce(node, *notice);
          turn.end(result ? kube::WorkQueue::Outcome{.againAfter = 0ms} : failure(result.error()));
        });
  }
}

void Controller::announce(const Meta& node, const decide::Notice& notice) {
  (notice.warning ? log::warning
                  : log::info)(fmt::format("{}: {}: {}", node.name, notice.reason, notice.note));
  events_.record(Node::kResource, node, notice.warning, notice.reason, notice.note);
}

io::Handle Controller::checkPolicy(const std::string& name, Done done) {
  const FleetPolicy* stored = store_.cache<FleetPolicy>().find(name);
  FleetPolicy policy = stored == nullptr ? FleetPolicy{} : *stored;
  policy.status = decide::statusOf(policy, loop_.now());
  if (stored == nullptr || policy.status == stored->status) {
    done({});
    return {};
  }
  return executor_.writeStatus(
      policy, [this, policy, done = std::move(done)](const kube::ApiResult<>& result) {
        if (result && !policy.problems.empty()) {
          const auto note = fmt::format("Policy {} is invalid and permits nothing: {}",
                                        policy.meta.name, policy.status.conditions.front().message);
          log::warning(note);
          events_.record(FleetPolicy::kResource, policy.meta, true, "InvalidPolicy", note);
        }
        done(result ? kube::WorkQueue::Outcome{} : failure(result.error()));
      });
}

kube::WorkQueue::Outcome Controller::failure(const kube::ApiError& error) {
  // These only mean that the cache was behind, and the watch is about to say so.
  if (!error.isConflict() && !error.objectMissing) complaints_.add(error.message);
  return {.failed = true};
}

}  // namespace farrier::controller
