#include "decide/maintenance/turns.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMostKnownJobs = 2000;

std::vector<std::string> gangsOf(const Candidate& candidate) {
  std::vector<std::string> names;
  for (const JobOnNode& job : candidate.jobs) {
    if (job.isGang && !contains(names, job.name)) names.push_back(job.name);
  }
  return names;
}

}  // namespace

Turns::Turns(const Maintenance& maintenance, const MaintenanceInputs& inputs,
             MaintenanceStatus& status, Time now)
    : inputs_(inputs),
      status_(status),
      now_(now),
      limit_(maintenance.maxUnavailable.of(status.nodes, 1)) {
  for (const MaintenanceTurn& turn : status.turns) seen_[turn.node] = inputs.candidate(turn.node);
  for (const KnownJob& job : status.jobs) jobs_[job.name] = job;
}

Turns::Load Turns::loadOf(const Candidate& candidate) const {
  const auto hasRestarted = [this](const JobOnNode& job) {
    const auto known = jobs_.find(job.name);
    return known != jobs_.end() && !known->second.covers(job.podCreatedAt);
  };
  if (candidate.jobs.empty()) return Load::Idle;
  return std::ranges::any_of(candidate.jobs, hasRestarted) ? Load::RunsRestartedJob : Load::Busy;
}

bool Turns::isWorking(const std::string& node) const {
  return seen_.at(node).state == Candidate::State::Working;
}

bool Turns::canBeDrained(const MaintenanceTurn& turn) const {
  const Load load = loadOf(seen_.at(turn.node));
  return load == Load::Idle || (load == Load::Busy && now_ >= turn.evictFrom);
}

bool Turns::fileIfEnded(const std::string& node, Candidate::State state) {
  if (state == Candidate::State::Done) ++status_.done;
  if (state == Candidate::State::Failed) status_.failed.push_back(node);
  if (state == Candidate::State::Skipped) status_.skipped.push_back(node);
  return state >= Candidate::State::Done;
}

void Turns::endTurnsIf(const std::function<bool(const Candidate&)>& isOver) {
  std::vector<std::string> returned;
  std::erase_if(status_.turns, [&](const MaintenanceTurn& turn) {
    const Candidate& candidate = seen_.at(turn.node);
    if (fileIfEnded(turn.node, candidate.state)) return true;
    if (!isOver(candidate)) return false;
    returned.push_back(turn.node);
    return true;
  });
  status_.waiting.insert(status_.waiting.begin(), returned.begin(), returned.end());
}

void Turns::collect() {
  endTurnsIf([](const Candidate& each) { return each.state == Candidate::State::Unavailable; });
}

void Turns::takeBack() {
  endTurnsIf([](const Candidate& each) { return each.state != Candidate::State::Working; });
}

// A pod's creation time has only whole seconds, and an evicted pod's successor may come in this
// one.
std::vector<std::string> Turns::noteJobsOf(const Candidate& candidate) {
  const Time lastSecond = std::chrono::floor<std::chrono::seconds>(now_) - 1s;
  std::vector<std::string> names;
  for (const JobOnNode& job : candidate.jobs) {
    if (!job.isGang || jobs_.contains(job.name)) continue;
    if (status_.jobs.size() >= kMostKnownJobs) status_.jobs.erase(status_.jobs.begin());
    jobs_[job.name] = status_.jobs.emplace_back(job.name, std::max(lastSecond, job.podCreatedAt));
    names.push_back(job.name);
  }
  return names;
}

void Turns::lookAtWaiting() {
  std::erase_if(status_.waiting, [this](const std::string& node) {
    const auto [entry, isNew] = seen_.try_emplace(node);
    if (isNew) entry->second = inputs_.candidate(node);
    return fileIfEnded(node, entry->second.state);
  });
}

// Of the busy nodes, those of the largest job come first, because one interruption frees the most.
void Turns::sortWaiting() {
  std::map<std::string, std::int64_t> sizes;
  for (const std::string& node : status_.waiting) {
    for (const std::string& job : gangsOf(seen_.at(node))) ++sizes[job];
  }
  std::vector<std::tuple<bool, Load, std::int64_t, std::string, std::string>> ranked;
  for (std::string& node : status_.waiting) {
    const Candidate& candidate = seen_.at(node);
    std::pair<std::int64_t, std::string> largest;
    for (const std::string& job : gangsOf(candidate))
      largest = std::max(largest, {sizes[job], job});
    ranked.emplace_back(candidate.state == Candidate::State::Unavailable, loadOf(candidate),
                        -largest.first, largest.second, std::move(node));
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, status_.waiting.begin(),
                         [](const auto& entry) { return std::get<4>(entry); });
}

void Turns::begin(const std::string& node) {
  const Candidate& candidate = seen_.at(node);
  noteJobsOf(candidate);
  status_.turns.push_back({node, now_ + candidate.letJobsFinish});
  std::erase(status_.waiting, status_.turns.back().node);
}

void Turns::beginNodesOf(const std::vector<std::string>& jobs) {
  const auto isOneOfThem = [&](const JobOnNode& job) { return contains(jobs, job.name); };
  for (const std::string& node : std::vector(status_.waiting)) {
    if (std::ranges::any_of(seen_.at(node).jobs, isOneOfThem)) begin(node);
  }
}

// A node that is kept from new work before it can be drained stands idle for nothing. So an idle
// node gets its turn only when it can be drained next, and only as many busy nodes wait for their
// jobs as may be drained at once. The nodes of one job are never parted.
void Turns::beginNext() {
  const auto isNext = [this](const MaintenanceTurn& turn) {
    return isWorking(turn.node) || canBeDrained(turn);
  };
  const auto hasRoomFor = [&](Load load) {
    if (load == Load::Idle) return std::ranges::count_if(status_.turns, isNext) < limit_;
    return std::ranges::count_if(status_.turns, [&](const MaintenanceTurn& turn) {
             return !isWorking(turn.node) && loadOf(seen_.at(turn.node)) <= load;
           }) < limit_;
  };
  if (!hasRoomFor(Load::Idle) && !hasRoomFor(Load::Busy)) return;
  lookAtWaiting();
  const std::vector<std::string> order = status_.waiting;
  const std::size_t before = status_.turns.size();
  sortWaiting();
  while (!status_.waiting.empty()) {
    const std::string node = status_.waiting.front();
    const Candidate& candidate = seen_.at(node);
    if (candidate.state == Candidate::State::Unavailable || !hasRoomFor(loadOf(candidate))) break;
    begin(node);
    beginNodesOf(gangsOf(candidate));
  }
  // Jobs come and go all the time, and a new order alone is not worth a write.
  if (status_.turns.size() == before) status_.waiting = order;
}

// A node that lost its turn to a fault may be rebooted for that fault, and that does the work too.
// Its test can stop the Maintenance, so it has to count like any other node that is worked on.
void Turns::beginNodesInWork() {
  lookAtWaiting();
  for (const std::string& node : std::vector(status_.waiting)) {
    if (isWorking(node)) begin(node);
  }
}

// A node counts until its outcome is stored here. So the write that lets the next node be drained
// also has every failure before it.
void Turns::allowDrains() {
  const auto awaitsDrain = [this](const MaintenanceTurn& turn) {
    return seen_.at(turn.node).state == Candidate::State::KeptOff && canBeDrained(turn);
  };
  if (std::ranges::any_of(status_.turns, awaitsDrain)) beginNodesInWork();
  std::int64_t counted = std::ranges::count_if(
      status_.turns, [this](const MaintenanceTurn& turn) { return isWorking(turn.node); });
  for (MaintenanceTurn& turn : status_.turns) {
    if (!turn.mayDrain || isWorking(turn.node)) continue;
    turn.mayDrain = awaitsDrain(turn) && counted < limit_;
    // The node may begin its drain before this is stored, so its place stays taken until then.
    ++counted;
  }
  for (MaintenanceTurn& turn : status_.turns) {
    if (counted >= limit_) break;
    if (turn.mayDrain || !awaitsDrain(turn)) continue;
    turn.mayDrain = true;
    ++counted;
  }
}

void Turns::give() {
  // A job may have landed on a node just before its taint.
  std::vector<std::string> newcomers;
  for (const MaintenanceTurn& turn : status_.turns)
    std::ranges::move(noteJobsOf(seen_.at(turn.node)), std::back_inserter(newcomers));
  if (!newcomers.empty()) {
    lookAtWaiting();
    beginNodesOf(newcomers);
  }
  beginNext();
  allowDrains();
}

std::string Turns::activity() const {
  std::vector<std::string> working;
  std::string firstWait;
  std::string workWait;
  const auto look = [&](const std::string& node) {
    const auto found = seen_.find(node);
    if (found == seen_.end()) return;
    if (isWorking(node)) working.push_back(node);
    std::string& wait = isWorking(node) ? workWait : firstWait;
    if (wait.empty()) wait = found->second.why;
  };
  for (const MaintenanceTurn& turn : status_.turns) look(turn.node);
  if (status_.turns.empty() && !status_.waiting.empty()) look(status_.waiting.front());
  if (working.empty()) return firstWait;
  return std::string(trim(fmt::format("Working on {}. {}", someOf(working), workWait)));
}

std::optional<Time> Turns::nextDeadline() const {
  std::optional<Time> next;
  for (const MaintenanceTurn& turn : status_.turns) {
    if (turn.evictFrom > now_) next = std::min(next.value_or(Time::max()), turn.evictFrom);
  }
  return next;
}

}  // namespace farrier::decide
