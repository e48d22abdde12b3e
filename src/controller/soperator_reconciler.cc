#include "controller/soperator_reconciler.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "decide/lifecycle/stand_in.h"
#include "slurm/drain.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kWorkersAtOnce = 4;
constexpr Duration kWorkerPoll = 5s;

/// The update that the worker needs; null if it needs none, or is not Farrier's to change.
Json updateOfWorker(const std::vector<std::string>& states, std::string_view reason,
                    const std::string& wanted) {
  const bool isOwn = reason.starts_with(slurm::kOwnPrefix);
  const bool isDrained = contains(states, "DRAIN");
  // RESUME would also end a DOWN.
  if (wanted.empty()) return isOwn && isDrained ? Json{{"state", {"UNDRAIN"}}} : Json();
  // A reason of Slurm's own would outlast the repair, and keep the worker drained.
  const bool isTheirs = !isOwn && !slurm::isSlurmsOwnReason(reason) &&
                        (isDrained || contains(states, "DOWN") || contains(states, "FAIL"));
  if (isTheirs || (isOwn && isDrained)) return {};
  return {{"state", {"DRAIN"}}, {"reason", wanted}};
}

}  // namespace

struct SoperatorReconciler::Turn {
  Pod pod;
  kube::WorkQueue::Done done;
  io::Handle step;

  // The queue drops the turn from inside `done`.
  void end(kube::WorkQueue::Outcome outcome) { std::exchange(done, nullptr)(outcome); }
};

SoperatorReconciler::SoperatorReconciler(kube::Client& client, const kube::Dial& dial,
                                         const Store& store, log::Complaints& complaints,
                                         const std::vector<SlurmCluster>& clusters)
    : client_(client),
      store_(store),
      complaints_(complaints),
      queue_(client.loop(), kWorkersAtOnce,
             [this](const auto& key, auto done) { return reconcile(key, std::move(done)); }) {
  for (const SlurmCluster& cluster : clusters)
    clusters_.try_emplace(Meta{cluster.name, cluster.ns}.key(), client, dial, cluster);
}

// Any workload can have a worker's labels, so they count only in the cluster's own namespace.
Slurmrestd* SoperatorReconciler::slurmOf(const Pod& pod) {
  if (!pod.slurmd || pod.phase != PodPhase::Running || pod.terminating) return nullptr;
  const auto found = clusters_.find(Meta{pod.slurmd->cluster, pod.meta.ns}.key());
  return found == clusters_.end() ? nullptr : &found->second;
}

std::string SoperatorReconciler::reasonToDrain(const std::string& node) const {
  const NodeObjects objects = store_.objectsOf(node);
  return objects.node ? decide::reasonToDrainInSlurm({objects.snapshot, client_.loop().now()}) : "";
}

void SoperatorReconciler::note(const decide::Snapshot& snapshot) {
  for (const Pod* pod : snapshot.pods) {
    if (slurmOf(*pod) == nullptr || snapshot.node == nullptr) continue;
    const bool isInService = decide::reasonToDrainInSlurm({snapshot, client_.loop().now()}).empty();
    if (!isInService || settled_[pod->meta.key()] != pod->meta.uid)
      queue_.add(pod->meta.key(), !isInService);
  }
}

io::Handle SoperatorReconciler::reconcile(const std::string& key, kube::WorkQueue::Done done) {
  settled_.erase(key);
  const auto pod = store_.unpack<Pod>(key);
  Slurmrestd* rest = pod ? slurmOf(*pod) : nullptr;
  if (rest == nullptr) {
    done({});
    return {};
  }
  auto turn = std::make_shared<Turn>(*pod, std::move(done));
  turn->step =
      rest->call(pod->meta.name, "", [this, self = turn.get()](const Result<JsonDocument>& read) {
        if (!read) return giveUp(*self, read.error());
        const auto workers = (*read)["nodes"].items();
        if (workers.size() != 1) return giveUp(*self, {"Slurm does not list it"});
        act(*self, workers[0]);
      });
  return io::Handle([turn]() mutable { turn.reset(); });
}

void SoperatorReconciler::act(Turn& turn, JsonView worker) {
  std::vector<std::string> states;
  for (const JsonView state : worker["state"].items()) states.push_back(state.string());
  const std::string wanted = reasonToDrain(turn.pod.nodeName);
  const Json update = updateOfWorker(states, worker["reason"].text(), wanted);
  if (!update.is_null()) {
    log::info(fmt::format("{}: {} worker {} in Slurm", turn.pod.nodeName,
                          wanted.empty() ? "undraining" : "draining", turn.pod.meta.key()));
    turn.step = slurmOf(turn.pod)->call(
        turn.pod.meta.name, dump(update), [this, &turn](const Result<JsonDocument>& written) {
          written ? turn.end({.againAfter = 100ms}) : giveUp(turn, written.error());
        });
  } else if (wanted.empty()) {
    settled_[turn.pod.meta.key()] = turn.pod.meta.uid;
    show(turn, "", {});
  } else {
    show(turn, shorten(join(states, "+"), 200), {.againAfter = kWorkerPoll});
  }
}

void SoperatorReconciler::show(Turn& turn, const std::string& state,
                               kube::WorkQueue::Outcome outcome) {
  if (turn.pod.slurmd.value_or(Slurmd()).state == state) return turn.end(outcome);
  const Json annotations{{kSlurmStateAnnotation, state.empty() ? Json() : Json(state)}};
  turn.step = client_.send(kube::mergePatch(Pod::kResource, turn.pod.meta,
                                            {{"metadata", {{"annotations", annotations}}}}),
                           [this, &turn, outcome](const kube::Reply& reply) {
                             if (!reply && !reply.error().isConflict())
                               complaints_.add(reply.error().message);
                             turn.end(reply ? outcome : kube::WorkQueue::Outcome{.failed = true});
                           });
}

// A state that can no longer be read must not stay on the pod, where it could say that no job runs.
void SoperatorReconciler::giveUp(Turn& turn, const Error& error) {
  complaints_.add(
      fmt::format("cannot reach worker {} in Slurm: {}", turn.pod.meta.key(), error.message));
  const bool isInService = reasonToDrain(turn.pod.nodeName).empty();
  show(turn, "", {.againAfter = isInService ? 1min : kWorkerPoll});
}

}  // namespace farrier::controller
