#include "burn/suite/rig.h"

#include "burn/report.h"

namespace farrier::burn {

std::vector<Outcome> Rig::run(const std::vector<Assignment>& assignments) {
  std::vector<Outcome> outcomes(assignments.size());
  if (isInterrupted()) return outcomes;
  const Duration began = loop.monotonic();
  for (const auto& [slot, task] : assignments) slot->worker->start(task);
  loop.runUntil([&] {
    std::set<std::string> loaded;
    bool busy = false;
    for (const auto& [slot, task] : assignments) {
      if (slot->worker->outcome()) continue;
      busy = true;
      if (task.load > Load::Open) loaded.insert(slot->card);
    }
    watch.setLoaded(std::move(loaded));
    return !busy || isInterrupted();
  });
  const std::chrono::duration<double> taken = loop.monotonic() - began;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    outcomes[i] = assignments[i].slot->worker->outcome().value_or(Outcome());
    for (TestResult& result : outcomes[i].results) result.seconds = taken.count();
  }
  return outcomes;
}

void Rig::refreshSensors() {
  // The first to finish may have begun before now.
  const std::int64_t enough = watch.samples() + 2;
  loop.runUntil([&] {
    if (watch.samples() >= enough || isInterrupted()) return true;
    watch.hurry();
    return false;
  });
}

Task Rig::taskFor(const Slot& slot, Load load, Duration duration) const {
  return {.load = load,
          .device = slot.device,
          .milliseconds = duration.count(),
          .seed = static_cast<std::int64_t>(loop.random() * 0x1p48)};
}

std::vector<Slot*> Rig::active() {
  std::vector<Slot*> found;
  for (Slot& slot : slots) {
    if (!slot.retired) found.push_back(&slot);
  }
  return found;
}

void Rig::record(Slot& slot, TestResult result) const {
  if (result.verdict == Verdict::Failed && recipe.repeats.stopOnFailure) slot.retired = true;
  burn::record(slot.result, std::move(result));
}

}  // namespace farrier::burn
