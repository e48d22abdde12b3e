#include "slurm/node_manager.h"

#include "base/text.h"
#include "decide/policies.h"
#include "slurm/commands.h"
#include "slurm/drain.h"
#include "slurm/words.h"

namespace farrier::slurm {
namespace {

/// A turn that has taken this long may rest on a read that is out of date.
constexpr Duration kLongestTurn = 10s;
constexpr int kMostStepsInTurn = 100;

}  // namespace

struct NodeManager::Turn {
  Cluster cluster;
  std::optional<Note> note;
  NodeReport report;
  Policies policies;
  const FleetPolicy* policy = nullptr;
  std::vector<Peer> peers;
  Shares held;
  /// Unset once it has been won.
  std::optional<Claim> claim;
  NodeObjects objects;
};

NodeManager::NodeManager(io::Loop& loop, io::ProcessRunner run, NodeHost& host, NodeRecord record,
                         Options options, Hooks hooks)
    : loop_(loop),
      run_(std::move(run)),
      host_(host),
      record_(std::move(record)),
      options_(std::move(options)),
      hooks_(std::move(hooks)) {}

void NodeManager::wake() {
  isWanted_ = true;
  if (!isBusy_) read();
}

void NodeManager::read() {
  isBusy_ = true;
  step_ = readCluster(run_, [this](Result<Cluster> cluster) {
    cluster ? begin(std::move(*cluster)) : retry(cluster.error());
  });
}

void NodeManager::rest(Duration length) {
  backoff_.reset();
  isBusy_ = false;
  step_ = loop_.after(isWanted_ ? 0ms : length, [this] { read(); });
}

void NodeManager::retry(const Error& error) {
  complaints_.add(error.message);
  step_ = loop_.after(backoff_.next(loop_), [this] { read(); });
}

// Each read lists the whole cluster, so the agents of a large one read less often. At rest, all of
// them together make about three reads a second.
Duration NodeManager::pollInterval(std::size_t nodes) const {
  const GpuNodeStatus status = record_.gpuNode.value_or(GpuNode()).status;
  const bool isUnderWay = status.phase == NodePhase::Repairing ||
                          status.phase == NodePhase::Staging || status.phase == NodePhase::BurnIn ||
                          (status.idleCheck && status.idleCheck->step != CheckStep::Waiting);
  const auto count = static_cast<std::int64_t>(nodes);
  return isUnderWay ? std::max<Duration>(options_.interval / 5, count * 10ms)
                    : std::max<Duration>(options_.interval, count * 300ms);
}

bool NodeManager::store(NodeRecord next) {
  const bool isNew = encode(next) != encode(record_);
  if (const auto saved = isNew ? host_.save(next) : Result<>(); !saved) {
    retry(saved.error());
    return false;
  }
  record_ = std::move(next);
  if (isNew && record_.gpuNode) hooks_.onGpuNode(*record_.gpuNode);
  return true;
}

void NodeManager::run(const io::Command& command,
                      std::function<void(const Result<std::string>&)> then) {
  step_ = run_(command,
               [then = std::move(then)](const Result<io::Exit>& exit) { then(outputOf(exit)); });
}

// A policy that cannot be used allows nothing, and keeps the name of the node's pool.
Policies NodeManager::policiesFor(const SlurmNode& node) {
  const Result<Policies>& policies = host_.policies();
  const auto extra = withNote(node.extra, {});
  if (policies && (extra || policies->empty())) return *policies;
  const std::string& problem = (policies ? extra.error() : policies.error()).message;
  complaints_.add(problem);
  const std::string last = record_.gpuNode.value_or(GpuNode()).status.policy;
  const FleetPolicy invalid{.meta = {last.empty() ? "unknown" : last}, .problems = {problem}};
  return {{invalid.meta.name, invalid}};
}

void NodeManager::begin(Cluster cluster) {
  isWanted_ = false;
  const auto found = cluster.nodes.find(options_.node);
  if (found == cluster.nodes.end())
    return retry(
        {fmt::format("no partition of Slurm has a node named {}; give its name with "
                     "--node-name",
                     options_.node)});
  node_ = found->second;
  auto note = noteOf(node_);
  if (!note) return retry(note.error());
  if (!hooks_.recall(*note)) return rest(1s);

  const Time now = loop_.now();
  Turn turn{std::move(cluster), std::move(*note), {.status = hooks_.report()}, policiesFor(node_)};
  turn.report.status.updatedAt = now;
  turn.policy =
      decide::policyFor(objectsOf(node_, {}, record_, turn.report, 0).node, turn.policies);
  turn.peers = peersOf(options_.node, turn.cluster,
                       turn.policy == nullptr ? "" : turn.policy->meta.name, now);
  if (turn.note && now + kLongestTurn < turn.note->until)
    std::tie(turn.held, turn.claim) = std::tie(turn.note->held, turn.note->claim);
  std::erase_if(attempts_, [&](const auto& entry) { return now - entry.second.time > 1min; });

  // A request, a hold and a lost record all need a GpuNode to be written in.
  NodeRecord next = record_;
  if (!next.gpuNode && !turn.report.status.gpus.empty())
    next.apply(decide::Create<GpuNode>{{.meta = {.name = options_.node}}}, now);
  const auto refusal = followPeople(next, node_, turn.note, turn.policy, turn.report.status.bootId);
  if (!refusal.empty()) complaints_.add(inSlurmWords(refusal));
  followRuns(next, turn.cluster.jobs);
  if (!store(std::move(next))) return;

  const Duration began = loop_.monotonic();
  for (int steps = 0; steps < kMostStepsInTurn && loop_.monotonic() - began < kLongestTurn;
       ++steps) {
    if (!step(turn)) return;
  }
  retry({"the node's decisions do not come to rest"});
}

bool NodeManager::step(Turn& turn) {
  const Time now = loop_.now();
  turn.objects = objectsOf(node_, turn.cluster.jobs, record_, turn.report, options_.user);
  decide::Snapshot snapshot = snapshotOf(turn.objects, record_, turn.report, turn.policy);
  snapshot.attempts = attempts_;
  snapshot.watchedSince = startedAt_;
  const Plan plan = planWithin(turn.peers, snapshot, turn.held, turn.claim, now);
  const decide::Decision& decision = plan.decision;
  if (plan.won.any()) {
    turn.claim.reset();
    turn.held.repairSlot |= plan.won.repairSlot;
    if (!plan.won.testSlot.empty()) turn.held.testSlot = plan.won.testSlot;
  }
  if (updateSlurm(turn, snapshot, plan)) return false;

  if (NodeRecord next = record_; decision.effect && next.apply(*decision.effect, now)) {
    if (!store(std::move(next))) return false;
    if (const auto& notice = decision.notice)
      (notice->warning ? log::warning : log::info)(
          fmt::format("{}: {}: {}", options_.node, notice->reason, inSlurmWords(notice->note)));
    return true;
  }
  if (cancelReboot(turn, snapshot) || tellJobs(turn, snapshot, decision)) return false;
  return carryOut(turn, decision);
}

// Stored steps follow each other within one turn, so the note is written once, after the last of
// them. A drain or a resume cannot wait for that.
bool NodeManager::updateSlurm(const Turn& turn, const decide::Snapshot& snapshot,
                              const Plan& plan) {
  if (turn.policy == nullptr && !turn.note && !record_.keepsOut()) return false;
  const Time now = loop_.now();
  Note note = noteFor(snapshot, turn.held, turn.note, now);
  const AgentState& state = hooks_.state();
  note.knownGpus = state.knownGpus;
  if (turn.note) note.cured = turn.note->cured;
  note.claim = plan.claim;
  auto changes = changesToDrain(record_, node_, turn.note, note.keepsOut, reasonOfDrain(snapshot));
  const auto& effect = plan.decision.effect;
  const bool changesState = !changes.empty() && changes.front().starts_with("State=");
  if (!changesState && effect && NodeRecord(record_).apply(*effect, now)) return false;

  if (note != turn.note || changesState) {
    // The log moves on all the time, so its position is never a reason to write.
    if (std::ranges::none_of(state.faults, &Fault::needsRepair))
      note.cured = {state.bootId, state.cursor};
    if (const auto extra = withNote(node_.extra, note)) changes.push_back("Extra=" + *extra);
  }
  if (changes.empty()) return false;
  run(updateNodes(options_.node, changes), [this](const Result<std::string>& output) {
    output ? read() : retry({"cannot update the node in Slurm: " + output.error().message});
  });
  return true;
}

// Slurm keeps a request to reboot until the node is idle, which may be long after a person has
// taken the node over.
bool NodeManager::cancelReboot(const Turn& turn, const decide::Snapshot& snapshot) {
  const Remediation* repair = snapshot.latestRemediation();
  if (repair == nullptr || (repair->status.isOpen() && !repair->status.isSuspended()) ||
      repair->status.remedy.rebootFrom != turn.report.status.bootId)
    return false;
  const std::string order = repair->orderId(RemedyKind::Reboot);
  if (findBy(turn.report.status.orders, &OrderResult::id, order) == nullptr ||
      contains(record_.done, order))
    return false;
  const auto noteDone = [this, order](const Result<std::string>& output) {
    NodeRecord next = record_;
    if (output) next.noteDone(order);
    if (store(std::move(next))) output ? read() : retry(output.error());
  };
  if (node_.is("REBOOT_REQUESTED")) {
    run(slurmCommand({"scontrol", "cancel_reboot", options_.node}), noteDone);
  } else {
    noteDone("");
  }
  return true;
}

// A job is told before it is requeued, while it still has an output to write to.
bool NodeManager::tellJobs(const Turn& turn, decide::Snapshot snapshot,
                           const decide::Decision& decision) {
  if (turn.policy == nullptr || !turn.policy->whyForbidden().empty()) return false;
  const auto* eviction = decision.effect ? std::get_if<decide::Evict>(&*decision.effect) : nullptr;
  snapshot.attempts.clear();
  for (const Pod* pod : snapshot.pods) {
    if (eviction != nullptr && !pod->mustFinish && contains(eviction->pods, pod->meta))
      snapshot.attempts[pod->meta.uid] = {};
  }
  for (const decide::JobNotice& notice :
       decide::noticesForJobs(snapshot, turn.objects.ended, loop_.now())) {
    const std::string id = fmt::format("{}/{}", notice.id, notice.pod.uid);
    if (contains(record_.done, id)) continue;
    // Each fails for a job that has ended meanwhile, which is no reason to hold up the repair.
    const auto finish = [this, id](const Result<std::string>& /*output*/) {
      NodeRecord next = record_;
      next.noteDone(id);
      if (store(std::move(next))) read();
    };
    run(notify(notice), [this, notice, finish](const Result<std::string>& /*output*/) {
      run(readComment(notice.pod), [this, notice, finish](const Result<std::string>& comment) {
        comment ? run(addToComment(*comment, notice), finish) : finish(comment);
      });
    });
    return true;
  }
  return false;
}

bool NodeManager::evict(const Turn& turn, const decide::Evict& eviction) {
  const Meta job = eviction.pods.front();
  const bool mustFinish = findBy(turn.objects.pods, &Pod::meta, job)->mustFinish;
  if (mustFinish && !eviction.overridesBudgets) {
    attempts_[job.uid] = {loop_.now(), "the job does not allow a requeue"};
    return true;
  }
  run(mustFinish ? slurmCommand({"scancel", job.name}) : requeue(job),
      [this, job](const Result<std::string>& output) {
        attempts_[job.uid] = {loop_.now(), output ? "" : printable(output.error().message)};
        read();
      });
  return false;
}

bool NodeManager::carryOut(Turn& turn, const decide::Decision& decision) {
  const Duration poll = pollInterval(turn.cluster.nodes.size());
  if (!decision.effect) {
    // The claims that are in this one's way are being won or withdrawn.
    const Duration wait = turn.claim ? std::min<Duration>(poll, 500ms) : poll;
    rest(decision.wakeAt ? std::clamp(*decision.wakeAt - loop_.now(), 1ms, wait) : wait);
    return false;
  }
  const decide::Effect& effect = *decision.effect;
  if (const auto* eviction = std::get_if<decide::Evict>(&effect)) return evict(turn, *eviction);
  if (const auto* start = std::get_if<decide::StartTestPod>(&effect)) return startRun(*start);
  if (const auto* stop = std::get_if<decide::Delete<Pod>>(&effect)) return stopRun(stop->meta);
  retry({"a decision has an effect that needs Kubernetes"});
  return false;
}

io::Handle NodeManager::readFacts(std::function<void(Result<decide::OrderCheckInputs>)> done) {
  return readCluster(run_, [this, done = std::move(done)](Result<Cluster> cluster) {
    if (!cluster) return done(std::unexpected(cluster.error()));
    const SlurmNode& node = cluster->nodes[options_.node];
    const auto note = noteOf(node).value_or(std::nullopt);
    if (!note || !note->held.repairSlot || loop_.now() + 1min >= note->until)
      return done(fail("the order waits until Slurm shows the node's repair slot"));
    decide::OrderCheckInputs facts{.report = {.status = hooks_.report()},
                                   .policies = policiesFor(node)};
    NodeRecord record = record_;
    NodeObjects objects = objectsOf(node, cluster->jobs, record, facts.report, options_.user);
    followPeople(record, node, note, decide::policyFor(objects.node, facts.policies),
                 facts.report.status.bootId);
    objects.node.taints = node.isOut() ? record.marks.taints : std::vector<Taint>();
    facts.node = std::move(objects.node);
    facts.pods = std::move(objects.pods);
    facts.gpuNode = record.gpuNode;
    if (const Remediation* repair = record.openRemediation()) facts.remediation = *repair;
    done(std::move(facts));
  });
}

void NodeManager::visit(const std::function<void(const decide::Snapshot&)>& look) {
  NodeReport report{.status = hooks_.report()};
  report.status.updatedAt = loop_.now();
  const NodeObjects objects = objectsOf(node_, {}, record_, report, options_.user);
  const Policies policies = policiesFor(node_);
  look(snapshotOf(objects, record_, report, decide::policyFor(objects.node, policies)));
}

}  // namespace farrier::slurm
