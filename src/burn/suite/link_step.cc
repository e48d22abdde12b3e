#include "base/text.h"
#include "burn/judge/links.h"
#include "burn/report.h"
#include "burn/suite/steps.h"

namespace farrier::burn {
namespace {

std::optional<double> speedIn(const Target& target, const std::string& test) {
  const TestResult* result = findBy(target.result.tests, &TestResult::name, test);
  return result == nullptr ? std::nullopt : result->speed;
}

/// The GPU-to-GPU matrix of the devices of one back end.
class Matrix {
 public:
  Matrix(Rig& rig, std::vector<Target*> targets) : rig_(rig), targets_(std::move(targets)) {}

  void run(Duration duration) {
    const Duration began = rig_.loop.monotonic();
    // In each round every GPU sends to one peer and receives from another.
    for (std::size_t shift = 1; shift < targets_.size(); ++shift) {
      const auto roundsLeft = static_cast<std::int64_t>(targets_.size() - shift);
      const Duration share = std::max(0ms, began + duration - rig_.loop.monotonic()) / roundsLeft;
      runRound(shift, share);
    }
    const double cpuWaitShare = retrySlowMeasurements([this] { return repeatSlow(); });
    // After an interruption the speeds are unconfirmed, so they are dropped. Wrong data still fails
    // a link.
    for (LinkResult& link : links_) {
      if (rig_.isInterrupted()) link.speed.reset();
    }
    const std::chrono::duration<double> taken = rig_.loop.monotonic() - began;
    for (auto& [id, result] : judgeLinks(links_, rig_.peers, references(), cpuWaitShare)) {
      result.name = "links";
      result.seconds = taken.count();
      rig_.record(targetOf(id), result);
    }
    for (const LinkResult& link : links_) keepWorst(link);
  }

 private:
  void runRound(std::size_t shift, Duration duration) {
    std::vector<Assignment> round;
    std::vector<Target*> receivers;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      Target* to = targets_[(i + shift) % targets_.size()];
      if (targets_[i]->retired || to->retired) continue;
      round.push_back(sending(*targets_[i], *to, duration));
      receivers.push_back(to);
    }
    const auto outcomes = rig_.run(round);
    std::set<Target*> suspects;
    for (std::size_t i = 0; i < round.size(); ++i) {
      add(*round[i].target, *receivers[i], outcomes[i]);
      if (outcomes[i].lost) suspects.insert({round[i].target, receivers[i]});
    }
    dropDead(suspects);
  }

  // Either GPU can make a copy hang. A GPU that also hangs when tested alone is the cause. It is
  // removed, so that it does not hang another GPU in every round.
  void dropDead(const std::set<Target*>& suspects) {
    std::vector<Assignment> checks;
    checks.reserve(suspects.size());
    for (Target* target : suspects)
      checks.push_back({target, rig_.taskFor(*target, Load::Bandwidth, 0s)});
    const auto outcomes = rig_.run(checks);
    for (std::size_t i = 0; i < checks.size(); ++i) {
      if (!outcomes[i].lost) continue;
      Target& dead = *checks[i].target;
      TestResult result = outcomes[i].results.front();
      result.name = "links";
      rig_.record(dead, result);
      dead.retired = true;
      std::erase_if(links_, [&](const LinkResult& link) {
        return link.from == dead.result.id || link.to == dead.result.id;
      });
    }
  }
  Assignment sending(Target& from, const Target& to, Duration duration) const {
    Assignment assignment{&from, rig_.taskFor(from, Load::Link, duration)};
    assignment.task.peer = to.device;
    return assignment;
  }

  void add(Target& from, const Target& to, const Outcome& outcome) {
    if (!outcome.notOffered.empty())
      note(from.result.notes, "links not tested: " + outcome.notOffered);
    for (const TestResult& result : outcome.results) {
      links_.push_back({from.result.id, to.result.id, outcome.route, result.verdict, result.message,
                        result.speed});
    }
  }

  double repeatSlow() {
    double cpuWaitShare = 0;
    const auto shortfalls = shortfallsOf(links_, rig_.peers, references());
    for (std::size_t i = 0; LinkResult & link : links_) {
      if (!shortfalls[i++].value_or(Shortfall()).isWorthRetrying()) continue;
      const auto outcomes =
          rig_.run({sending(targetOf(link.from), targetOf(link.to), kSpeedRetryTime / 2)});
      for (const TestResult& result : outcomes.front().results) {
        link.speed = std::max(link.speed, result.speed);
        link.verdict = result.verdict;
        link.message = result.message;
      }
      cpuWaitShare = std::max(cpuWaitShare, outcomes.front().cpuWaitShare);
    }
    return cpuWaitShare;
  }

  LinkReferences references() {
    return [this](const LinkResult& link) {
      const Target& from = targetOf(link.from);
      std::vector<ReferenceSpeed> all;
      // The baseline applies on any route, so that a board with direct links fails if it falls back
      // to PCIe.
      if (const auto baseline =
              from.baseline == nullptr ? std::nullopt : from.baseline->ofLinks(targets_.size());
          baseline && (from.device.backend != Backend::OpenCl || from.device.cpu)) {
        all.push_back({"the baseline", *baseline, kBaselineTolerance});
      }
      // This is the only reference speed for a node with two GPUs of an unknown model.
      const auto out = speedIn(from, "pcie/to-host");
      const auto in = speedIn(targetOf(link.to), "pcie/to-gpu");
      if (out && in)
        all.push_back({"a copy through the host", *out * *in / (*out + *in), {25, 25}});
      return all;
    };
  }

  Target& targetOf(const std::string& id) {
    return **std::ranges::find(targets_, id,
                               [](const Target* target) { return target->result.id; });
  }

  void keepWorst(const LinkResult& link) {
    const auto earlier = std::ranges::find_if(rig_.links, [&](const LinkResult& other) {
      return other.from == link.from && other.to == link.to;
    });
    const auto asResult = [](const LinkResult& each) {
      return TestResult{.verdict = each.verdict, .speed = each.speed, .outlier = each.outlier};
    };
    if (earlier == rig_.links.end()) return rig_.links.push_back(link);
    if (isWorse(asResult(link), asResult(*earlier))) *earlier = link;
  }

  Rig& rig_;
  std::vector<Target*> targets_;
  std::vector<LinkResult> links_;
};

}  // namespace

void runLinks(Rig& rig, const RecipeStep& step) {
  rig.activity = "links";
  std::map<Backend, std::vector<Target*>> groups;
  for (Target* target : rig.active()) {
    if (!target->device.uuid.empty() || rig.shared) {
      note(target->result.notes,
           rig.shared ? "links not tested: it is shared" : "links not tested: the node has MIG on");
      continue;
    }
    auto& group = groups[target->device.backend];
    // Only one partition of each card is tested.
    const auto sharesCard = [&](const Target* other) { return other->card == target->card; };
    if (target->card.empty() || std::ranges::none_of(group, sharesCard)) group.push_back(target);
  }
  for (const auto& [backend, group] : groups) {
    if (group.size() == 1)
      note(group.front()->result.notes, "links not tested: no other working GPU to copy to");
    Matrix(rig, group).run(step.duration / std::ssize(groups));
    // Each worker has opened its peers, and holds memory on them that later tests should cover.
    for (Target* target : group) target->worker->stop();
  }
}

}  // namespace farrier::burn
