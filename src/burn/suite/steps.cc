#include "burn/suite/steps.h"

#include "base/text.h"
#include "burn/judge/sag.h"
#include "burn/report.h"

namespace farrier::burn {
namespace {

/// One load on several GPUs, from its start to their judged results.
class LoadRun {
 public:
  LoadRun(Rig& rig, std::string name) : rig_(rig), name_(std::move(name)) { rig.activity = name_; }

  struct Entry {
    Assignment assignment;
    Outcome outcome;
  };

  void run(const std::vector<Assignment>& assignments) {
    ranTogether_ = assignments.size() > 1;
    auto assignment = assignments.begin();
    for (Outcome& outcome : rig_.run(assignments)) {
      for (TestResult& result : outcome.results)
        result.name = result.name.empty() ? name_ : fmt::format("{}/{}", name_, result.name);
      entries.emplace_back(*assignment++, std::move(outcome));
    }
  }

  void judge() {
    Sags sags = ranTogether_ ? suspectedSags() : Sags();
    const double cpuWaitShare = retrySlowMeasurements([this] { return repeatSlow(); });
    confirm(sags);
    // After an interruption the speeds are unconfirmed, so they are not judged.
    if (rig_.isInterrupted()) return;
    for (const auto& [test, group] : resultsByTest())
      judgeSpeeds(group.measurements, rig_.peers, cpuWaitShare);
    for (const auto& [entry, sag] : sags) mark(*entry, sag);
  }

  void record() {
    for (auto& [assignment, outcome] : entries) {
      for (const TestResult& result : outcome.results) rig_.record(*assignment.target, result);
      if (outcome.lost) assignment.target->retired = true;
    }
  }

  std::list<Entry> entries;

 private:
  struct ResultGroup {
    std::vector<Measurement> measurements;
    std::vector<Entry*> entries;
  };

  /// A GPU's best measurement with all the others loaded.
  struct Sag {
    Shortfall shortfall;
    std::optional<double> speed;
  };
  using Sags = std::map<Entry*, Sag>;

  std::map<std::string, ResultGroup> resultsByTest() {
    std::map<std::string, ResultGroup> byTest;
    for (Entry& entry : entries) {
      for (TestResult& result : entry.outcome.results) {
        byTest[result.name].measurements.push_back(measurementOf(entry.assignment, result));
        byTest[result.name].entries.push_back(&entry);
      }
    }
    return byTest;
  }

  Measurement measurementOf(const Assignment& assignment, TestResult& result) const {
    const auto& [target, task] = assignment;
    Measurement measurement{&result, target->device.model};
    // The baselines are those of the tensor cores, which OpenCL does not reach.
    const bool outOfReach = task.load == Load::Compute &&
                            target->device.backend == Backend::OpenCl && !target->device.cpu;
    if (const Baseline* known = target->baseline; known != nullptr && !outOfReach) {
      measurement.baseline = known->of(result.name);
      if (!measurement.baseline && task.load == Load::Compute)
        measurement.baseline = known->of(fmt::format("compute/{}", nameOf(task.format)));
    }
    const GpuState* sensors = rig_.sensorsOf(*target);
    if (sensors == nullptr) return measurement;
    if (task.load != Load::Pcie) measurement.knownLimit = knownLimitOf(*sensors);
    if (const auto& link = sensors->pcie; task.load == Load::Pcie && link && link->slotIsKnown) {
      // Only GPUs in equally fast PCIe slots are peers. A good link carries about 75 % of its raw
      // rate.
      const double raw = link->bestGigatransfers.value_or(0) * link->bestLanes.value_or(0) / 8;
      measurement.kind += fmt::format(" at {}", raw);
      if (measurement.baseline) measurement.baseline = std::min(*measurement.baseline, raw * 0.75);
    }
    return measurement;
  }

  /// Returns the slow GPUs and the fastest peer of each, so that both are measured again in the
  /// same way. The value is true for a slow GPU.
  std::map<Entry*, bool> worthRepeating() {
    std::map<Entry*, bool> chosen;
    for (const auto& [test, group] : resultsByTest()) {
      const auto& all = group.measurements;
      for (std::size_t slow = 0; slow < all.size(); ++slow) {
        const Duration taken(group.entries[slow]->assignment.task.milliseconds);
        const Shortfall shortfall = shortfallOf(all[slow], all, rig_.peers).value_or(Shortfall());
        if (taken >= kLongMeasurement || !shortfall.isWorthRetrying()) continue;
        std::size_t fastest = slow;
        for (std::size_t i = 0; i < all.size(); ++i) {
          if (all[i].kind == all[slow].kind && all[i].result->speed > all[fastest].result->speed)
            fastest = i;
        }
        chosen[group.entries[slow]] = true;
        chosen.try_emplace(group.entries[fastest], false);
      }
    }
    return chosen;
  }

  double repeatSlow() {
    double cpuWaitShare = 0;
    for (const auto& [entry, isSlow] : worthRepeating()) {
      const double waited = repeat(*entry);
      // Only a slow GPU's wait matters. If a peer waits for a CPU, the slow GPU just looks better.
      if (isSlow) cpuWaitShare = std::max(cpuWaitShare, waited);
    }
    return cpuWaitShare;
  }

  /// Returns the share of the time for which its worker waited for a CPU.
  double repeat(Entry& entry) {
    Assignment again = entry.assignment;
    again.task.milliseconds = kSpeedRetryTime.count();
    const Outcome outcome = rig_.run({again}).front();
    auto& results = entry.outcome.results;
    for (std::size_t i = 0; i < std::min(results.size(), outcome.results.size()); ++i)
      results[i].speed = std::max(results[i].speed, outcome.results[i].speed);
    keepFaults(entry, outcome);
    return outcome.cpuWaitShare;
  }

  /// A repeat also verifies its results, so any fault that it finds is kept.
  static void keepFaults(Entry& entry, const Outcome& repeated) {
    auto& results = entry.outcome.results;
    for (std::size_t i = 0; i < std::min(results.size(), repeated.results.size()); ++i) {
      if (repeated.results[i].verdict == Verdict::Passed) continue;
      const std::string name = results[i].name;
      results[i] = repeated.results[i];
      results[i].name = name;
    }
    entry.outcome.lost |= repeated.lost;
  }

  /// A load that runs on all GPUs at once gives each GPU exactly one result.
  static bool hasSpeed(const Outcome& outcome) {
    return outcome.results.size() == 1 && outcome.results.front().verdict == Verdict::Passed &&
           outcome.results.front().speed;
  }

  /// Returns the GPUs that were slow in one measurement of all the GPUs at once.
  Sags sagsIn(std::vector<std::pair<Entry*, Outcome>> measured) const {
    std::erase_if(measured, [](const auto& each) { return !hasSpeed(each.second); });
    std::vector<JointSpeed> speeds;
    for (auto& [entry, outcome] : measured) {
      TestResult& result = outcome.results.front();
      result.name = name_;
      speeds.push_back({measurementOf(entry->assignment, result), outcome.cpuWaitShare});
    }
    Sags sags;
    for (std::size_t i = 0; i < speeds.size(); ++i) {
      if (const auto shortfall = sagOf(i, speeds, rig_.peers))
        sags[measured[i].first] = {*shortfall, speeds[i].measurement.result->speed};
    }
    return sags;
  }

  Sags suspectedSags() {
    std::vector<std::pair<Entry*, Outcome>> measured;
    for (Entry& entry : entries) measured.emplace_back(&entry, entry.outcome);
    Sags sags = sagsIn(std::move(measured));
    std::erase_if(sags, [&](const auto& each) {
      const auto& [target, task] = each.first->assignment;
      // The partitions of one card slow each other by design.
      const bool isPartition = !target->card.empty() &&
                               std::ranges::count(rig_.targets, target->card, &Target::card) > 1;
      return isPartition || Duration(task.milliseconds) >= kLongMeasurement;
    });
    return sags;
  }

  Sags repeatTogether() {
    std::vector<std::pair<Entry*, Outcome>> measured;
    std::vector<Assignment> again;
    for (Entry& entry : entries) {
      if (!hasSpeed(entry.outcome)) continue;
      measured.emplace_back(&entry, Outcome());
      Task& task = again.emplace_back(entry.assignment).task;
      task.milliseconds =
          std::clamp(Duration(task.milliseconds), kSpeedRetryTime, kLongestJointRepeat).count();
    }
    for (std::size_t i = 0; Outcome & outcome : rig_.run(again)) {
      keepFaults(*measured[i].first, outcome);
      measured[i++].second = std::move(outcome);
    }
    return sagsIn(std::move(measured));
  }

  /// Keeps only the GPUs that are slow in every repeat, since noise seldom affects the same GPU
  /// each time.
  void confirm(Sags& sags) {
    // A GPU that also fails when it runs alone needs no more measurements.
    for (const auto& [test, group] : resultsByTest()) {
      for (std::size_t i = 0; i < group.entries.size(); ++i) {
        const auto alone = shortfallOf(group.measurements[i], group.measurements, rig_.peers);
        if (alone && alone->fails) sags.erase(group.entries[i]);
      }
    }
    for (int retry = 0; retry < kSpeedRetries && !sags.empty(); ++retry) {
      const Sags latest = repeatTogether();
      std::erase_if(sags, [&](const auto& each) { return !latest.contains(each.first); });
      for (auto& [entry, best] : sags) {
        const Sag& now = latest.at(entry);
        const bool fails = best.shortfall.fails && now.shortfall.fails;
        if (now.speed > best.speed) best = now;
        best.shortfall.fails = fails;
      }
    }
  }

  void mark(Entry& entry, Sag sag) const {
    if (!hasSpeed(entry.outcome)) return;
    TestResult& result = entry.outcome.results.front();
    if (result.outlier && !sag.shortfall.fails) return;
    sag.shortfall.message +=
        fmt::format(" while all GPUs are loaded, at best in {} measurements; alone it reaches {}",
                    kSpeedRetries + 1, formatSpeed(result.speed.value_or(0)));
    result.speed = sag.speed;
    markShortfall(result, sag.shortfall, measurementOf(entry.assignment, result).knownLimit);
  }

  Rig& rig_;
  std::string name_;
  bool ranTogether_ = false;
};

std::vector<Assignment> assign(const Rig& rig, const std::vector<Target*>& targets, Load load,
                               Duration duration, Format format = {}, std::int64_t percent = 0) {
  std::vector<Assignment> assignments;
  for (Target* target : targets) {
    Task& task = assignments.emplace_back(target, rig.taskFor(*target, load, duration)).task;
    task.format = format;
    task.percent = percent;
  }
  return assignments;
}

bool hasResult(const Target& target, std::string_view prefix) {
  return std::ranges::any_of(target.result.tests,
                             [&](const TestResult& test) { return test.name.starts_with(prefix); });
}

void runCompute(Rig& rig, const RecipeStep& step) {
  std::vector<Format> formats = step.formats;
  for (std::size_t i = 0; step.formats.empty() && i < enumNames(Format{}).size(); ++i)
    formats.push_back(static_cast<Format>(i));
  // A format that no GPU offers leaves its time to those that follow.
  const Duration end = rig.loop.monotonic() + step.duration;
  std::map<Target*, std::map<std::string, std::vector<std::string>>> refusals;
  for (auto left = std::ssize(formats); const Format format : formats) {
    LoadRun loadRun(rig, fmt::format("compute/{}", nameOf(format)));
    const Duration share = std::max(0ms, end - rig.loop.monotonic()) / left--;
    loadRun.run(assign(rig, rig.active(), Load::Compute, share, format));
    loadRun.judge();
    loadRun.record();
    for (const auto& [assignment, outcome] : loadRun.entries) {
      if (!outcome.notOffered.empty())
        refusals[assignment.target][outcome.notOffered].emplace_back(nameOf(format));
    }
  }
  for (const auto& [target, byReason] : refusals) {
    for (const auto& [why, names] : byReason)
      note(target->result.notes, fmt::format("{} not tested: {}", join(names), why));
    if (rig.isInterrupted() || target->retired) continue;
    const bool missedTensorCores =
        step.formats.empty() && target->device.backend != Backend::OpenCl &&
        !hasResult(*target, "compute/bf16") && !hasResult(*target, "compute/fp16");
    if (missedTensorCores || !hasResult(*target, "compute/")) {
      rig.record(*target, {.name = "compute",
                           .message = (missedTensorCores ? "its tensor cores were not tested: "
                                                         : "no format could be tested: ") +
                                      byReason.begin()->first});
    }
  }
}

void recordPower(Rig& rig, const LoadRun& loadRun,
                 std::map<std::string, SensorSummary>& summaries) {
  std::vector<Target*> targets;
  std::vector<Draw> draws;
  for (const auto& [assignment, outcome] : loadRun.entries) {
    // A GPU whose load ended early was not loaded for the whole time, so it is left out.
    if (outcome.results.empty() || !outcome.results.front().speed) continue;
    targets.push_back(assignment.target);
    draws.push_back({assignment.target->device.model, &summaries[assignment.target->card]});
  }
  // A shared GPU also draws power for other work, so it is not compared with its peers.
  const auto peers = rig.shared || rig.isInterrupted() ? std::vector<Draw>() : draws;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (const auto result = judgePower(draws[i], peers)) rig.record(*targets[i], *result);
  }
}

void runHeat(Rig& rig, const RecipeStep& step) {
  LoadRun loadRun(rig, "heat");
  auto assignments = assign(rig, rig.active(), Load::Compute, step.duration);
  for (auto& [target, task] : assignments) task.format = hottestFormat(rig, *target);
  rig.watch.takeSummaries();
  loadRun.run(assignments);
  auto summaries = rig.watch.takeSummaries();
  loadRun.judge();
  for (auto& [assignment, outcome] : loadRun.entries) {
    if (!outcome.notOffered.empty()) outcome.results = {{"heat", {}, outcome.notOffered}};
    for (TestResult& result : outcome.results) {
      if (!judgeHeat(summaries[assignment.target->card], result))
        note(assignment.target->result.notes, "its temperature, clocks and power were not read");
    }
  }
  loadRun.record();
  recordPower(rig, loadRun, summaries);
}

// The GPUs are tested one at a time, since they share PCIe switches and the host's memory.
void runPcie(Rig& rig, const RecipeStep& step) {
  LoadRun loadRun(rig, "pcie");
  const auto targets = rig.active();
  for (Target* target : targets)
    loadRun.run(assign(rig, {target}, Load::Pcie, step.duration / std::ssize(targets)));
  loadRun.judge();
  loadRun.record();
  for (Target* target : targets) {
    const auto link =
        judgePcieLink(rig.watch.summary(target->card), !rig.watch.ignores("PcieLinkDegraded"));
    if (link) rig.record(*target, *link);
    if (!link) note(target->result.notes, "its PCIe link's width and speed were not read");
  }
}

}  // namespace

/// bf16 and fp16 draw the most power, so they are tried first.
Format hottestFormat(Rig& rig, Target& target) {
  for (const Format format : {Format::Bf16, Format::Fp16}) {
    if (hasResult(target, fmt::format("compute/{}", nameOf(format)))) return format;
    Task task = rig.taskFor(target, Load::Offer, 0s);
    task.format = format;
    if (rig.run({{&target, task}}).front().notOffered.empty()) return format;
  }
  return Format::Fp32;
}

void runStep(Rig& rig, const RecipeStep& step) {
  if (step.test == Test::Compute) return runCompute(rig, step);
  if (step.test == Test::Heat) return runHeat(rig, step);
  if (step.test == Test::Pcie) return runPcie(rig, step);
  if (step.test == Test::Links) return runLinks(rig, step);
  LoadRun loadRun(rig, std::string(nameOf(step.test)));
  const Load load = step.test == Test::Memory ? Load::Memory : Load::Bandwidth;
  loadRun.run(assign(rig, rig.active(), load, step.duration, {}, step.percent));
  loadRun.judge();
  loadRun.record();
}

}  // namespace farrier::burn
