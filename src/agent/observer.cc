#include "agent/observer.h"

#include "base/text.h"

namespace farrier::agent {
namespace {

/// Whether this is a sensor fault from an earlier boot. Only a new reading can tell whether the
/// reboot cleared it.
bool awaitsReading(const Fault& fault, const AgentState& state) {
  return fault.measured && fault.bootId != state.bootId && fault.action != Action::Inspect;
}

bool needsSaving(AgentState now, const AgentState& saved) {
  // A moved cursor alone needs no save. After a restart the log is read again from the old cursor,
  // and lines that are not faults change nothing.
  now.cursor = saved.cursor;
  // A sync for each sample would be too many, and a crash loses at most this much.
  constexpr double kUnsavedWattHours = 500;
  const auto total = [](const AgentState& state) {
    double sum = 0;
    for (const auto& [day, wattHours] : state.wattHoursByDay) sum += wattHours;
    return sum;
  };
  if (std::abs(total(now) - total(saved)) < kUnsavedWattHours)
    now.wattHoursByDay = saved.wattHoursByDay;
  return now != saved;
}

}  // namespace

Observer::Observer(io::Loop& loop, Watch watch, io::Task onChange)
    : loop_(loop),
      host_(std::move(watch.host)),
      interval_(watch.interval),
      logInterval_(watch.logInterval),
      file_(std::move(watch.file)),
      logRules_(std::move(watch.rules.log)),
      onChange_(std::move(onChange)),
      complaints_(loop),
      follower_(loop, *host_, logRules_, file_, [this] { changed(); }),
      judge_(std::move(watch.rules.sensors)),
      checksToRun_(std::move(watch.rules.checks)),
      runCheck_(std::move(watch.runCheck)) {
  pollLog();
  takeSample();
}

void Observer::pollLog() {
  polling_ = loop_.after(logInterval_, [this] { pollLog(); });
  follower_.poll();
}

void Observer::takeSample() {
  sampling_ = {};
  sampleUnderWay_ = true;
  host_->sample([this] {
    sampleUnderWay_ = false;

    sampling_ = loop_.after(sampleAtOnceUntil_ > samplesTaken_ + 1 ? 0s : interval_,
                            [this] { takeSample(); });
    judgeSample();
    if (waiter_.second && waiter_.first <= samplesTaken_) std::exchange(waiter_.second, nullptr)();
  });
}

std::int64_t Observer::sampleNow() {
  sampleAtOnceUntil_ = samplesTaken_ + (sampleUnderWay_ ? 2 : 1);
  if (sampling_) takeSample();
  return sampleAtOnceUntil_;
}

io::Handle Observer::afterFreshSample(io::Task task) {
  host_->searchEveryProcess();
  waiter_ = {sampleNow(), std::move(task)};
  if (!sampleUnderWay_) takeSample();
  return io::Handle([this, number = waiter_.first] {
    if (waiter_.first == number) waiter_.second = nullptr;
  });
}

void Observer::letGoOfGpus() {
  sampling_ = {};
  host_->letGoOfGpus();
}

void Observer::noteReset(const std::vector<std::string>& gpus,
                         const std::vector<FaultOverride>& overrides) {
  // What the driver logged in the course of the reset belongs to the time before it.
  follower_.poll();
  std::erase_if(file_.state.faults, [&](const Fault& fault) {
    const auto meant = withOverrides({fault}, overrides);
    const bool fixedByReset =
        meant.empty() || meant.front().severity() <= severityOf(Action::ResetGpu);
    return fixedByReset && !fault.measured && contains(gpus, fault.address);
  });
  for (const std::string& address : gpus) judge_.forgetRises(address);
}

std::int64_t Observer::restoreState(AgentState earlier) {
  // An agent watched the host before this boot, so no fault in this boot's log is historical.
  if (earlier.bootId != state().bootId) earlier.historyUnread = false;
  host::enterBoot(earlier, state().bootId);
  file_.replace(std::move(earlier));
  judge_.restore(state());
  follower_.rewind();
  return sampleNow();
}

void Observer::judgeSample() {
  ++samplesTaken_;
  users_.observe(sample());
  judge_.judge(sample(), file_.state);
  for (const SourceState& source : sample().sources) {
    if (source.isGood()) lastGood_[{source.name, source.gpu}] = sample().time;
  }
  if (logProblem().empty()) lastGood_[{"kernel_log", ""}] = sample().time;
  // The checks start only now, because the SensorJudge has no state before the first sample.
  if (runCheck_ && !checks_) {
    checks_.emplace(loop_, checksToRun_, runCheck_,
                    [this](const auto& check, const auto& result) { judgeCheck(check, result); });
  }
  changed();
}

void Observer::judgeCheck(const SiteCheck& check, const host::CheckResult& result) {
  SourceState& source = checkStates_[check.code] = {check.signal()};
  if (result.passed) {
    lastGood_[{source.name, ""}] = loop_.now();
    const auto isOpen = [&] { return findBy(state().faults, &Fault::code, check.code) != nullptr; };
    const bool wasOpen = isOpen();
    judge_.judgeResult({.device = "host", .levels = {{check.signal(), *result.passed ? 0 : 1}}},
                       result.message, loop_.now(), file_.state);
    if (isOpen() && !wasOpen)
      log::warning(fmt::format("the check {} fails: {}", check.code, result.message));
    if (wasOpen && *result.passed) log::info(fmt::format("the check {} passes again", check.code));
  } else {
    source.unreadable.push_back({"the result of the check " + check.code, result.message});
    complaints_.add(fmt::format("the check {} gave no result: {}", check.code, result.message));
  }
  changed();
}

std::vector<SourceState> Observer::sources() const {
  auto all = sample().sources;
  for (const auto& [code, source] : checkStates_) all.push_back(source);
  return all;
}

void Observer::changed() {
  if (follower_.isReplaying()) return;
  users_.nameIn(file_.state.faults, follower_.backlogReadAt());
  // On the first start, the cursor that separates historical faults from new ones must be on disk
  // before any report goes out. Later saves are delayed, so that their sync does not delay the
  // report. If a crash loses one, the log is read again.
  if (file_.isFirstStart()) {
    if (logProblem().empty()) save();
  } else if (!saving_ && needsSaving(file_.state, saved_)) {
    saving_ = loop_.after(250ms, [this] { save(); });
  }
  if (samplesTaken_ == 0) return;
  for (const std::string& spot : blindSpots()) complaints_.add(spot);
  onChange_();
}

bool Observer::save() {
  saving_ = {};
  file_.state.historyUnread =
      file_.isFirstStart() && (follower_.isReplaying() || !logProblem().empty());
  const auto saved = file_.save();
  if (saved) {
    saved_ = file_.state;
  } else {
    complaints_.add(saved.error().message);
  }
  return saved.has_value();
}

std::vector<Fault> Observer::faults() const {
  auto faults = state().faults;
  std::erase_if(faults, [this](const Fault& fault) { return awaitsReading(fault, state()); });
  sortMostSeriousFirst(faults);
  return faults;
}

std::vector<std::string> Observer::blindSpots() const {
  constexpr std::size_t kMaxBlindSpots = 64;
  std::vector<std::string> spots;
  if (!logProblem().empty()) spots.push_back(printable(logProblem()));
  if (!sample().pciAddresses) spots.emplace_back("cannot list the PCI devices");
  if (state().bootId.empty()) spots.emplace_back("cannot read the boot id");
  for (const Fault& fault : state().faults) {
    if (awaitsReading(fault, state()) && spots.size() < kMaxBlindSpots) {
      spots.push_back(fmt::format("cannot yet tell whether {} is gone", fault.title()));
    }
  }
  return spots;
}

}  // namespace farrier::agent
