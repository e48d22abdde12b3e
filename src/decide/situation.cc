#include "decide/situation.h"

#include <functional>

#include "base/text.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/blame.h"
#include "decide/repair/ladder.h"

namespace farrier::decide {
namespace {

constexpr std::string_view kUpgrading = "its GPU driver is being upgraded";

bool isFromThisBoot(const NodeReport& report, const Node& node) {
  return node.bootId.empty() || report.status.bootId == node.bootId;
}

std::string idOf(const NodeCondition& condition) {
  return fmt::format("{}@{}", condition.type, formatTime(condition.since));
}

Cause causeFrom(const Fault& fault, const NodeReport& report) {
  const Gpu* gpu =
      fault.device.empty() ? findBy(report.status.gpus, &Gpu::address, fault.address) : nullptr;
  return {.id = fault.id(),
          .code = fault.code,
          .address = gpu == nullptr ? "" : gpu->address,
          .serial = gpu == nullptr ? "" : gpu->serial,
          .title = fault.title(),
          .action = fault.action,
          .message = fault.message,
          .advice = fault.advice,
          .rule = fault.rule,
          .evidence = fault.line,
          .measured = fault.measured,
          .since = fault.firstSeen.value_or(Time{}),
          .drainAfterSeconds = fault.drainAfterSeconds};
}

Cause causeFrom(const NodeCondition& condition, const Mapping& mapping) {
  return {.id = idOf(condition),
          .condition = condition.type,
          .code = condition.type,
          .title = mapping.signal().title(),
          .action = Action::Reboot,
          .message = fmt::format("Another tool set the node condition {} to {}.", condition.type,
                                 condition.status),
          .advice = mapping.notifyRemediationMessage,
          .evidence = condition.message,
          .since = condition.since};
}

// A label or a taint has no time of its own, so it counts only once the GpuNode has dated it.
std::optional<Cause> causeFromMark(const Snapshot& snapshot, const Mapping& mapping) {
  const NodeSignal signal = mapping.signal();
  if (snapshot.gpuNode == nullptr || !signal.isOn(*snapshot.node)) return std::nullopt;
  const auto& dated = snapshot.gpuNode->status.signalsSince;
  const auto since = dated.find(signal.key);
  if (since == dated.end()) return std::nullopt;
  return Cause{.id = fmt::format("{}@{}", signal.key, formatTime(since->second)),
               .condition = signal.key,
               .code = signal.key,
               .title = signal.title(),
               .action = Action::Reboot,
               .message = fmt::format("Another tool set the node's {}.", signal.title()),
               .advice = mapping.notifyRemediationMessage,
               .since = since->second};
}

std::optional<Cause> causeFromDeath(const Snapshot& snapshot) {
  if (snapshot.gpuNode == nullptr || snapshot.node->isReady()) return std::nullopt;
  const GpuNodeStatus& status = snapshot.gpuNode->status;
  if (status.deadInBoot.empty() || status.deadInBoot != snapshot.node->bootId) return std::nullopt;
  const Time since = status.notReadySince.value_or(Time{});
  return Cause{.id = fmt::format("{}@{}", Outage::kNotReady, formatTime(since)),
               .code = Outage::kNotReady,
               .title = "a host that does not answer",
               .action = Action::Reboot,
               .message = "The Node has not been Ready for longer than deadNodes.after.",
               .advice = "Look at the node's console.",
               .since = since};
}

constexpr std::string_view kNoPolicy = "no FleetPolicy selects the node";

/// A failed test stays a cause until the node reboots, like a fault in the kernel log.
std::optional<Cause> causeFromTests(const Snapshot& snapshot) {
  if (const Intake* intake = snapshot.openIntake()) {
    if (intake->step != IntakeStep::Repair || intake->rebootFrom.empty() ||
        intake->rebootFrom != snapshot.node->bootId)
      return std::nullopt;
    return Cause{.id = fmt::format("{}@{}", kIntakeFailed, formatTime(intake->since)),
                 .code = std::string(kIntakeFailed),
                 .title = "a failed intake",
                 .action = Action::Reboot,
                 .message = "The node will be repaired, and then get a new burn-in.",
                 .evidence = intake->failures.empty() ? "" : intake->failures.back().message,
                 .since = intake->since};
  }
  const IdleCheck* check = snapshot.idleCheck();
  if (check == nullptr || !check->failure || check->failure->bootId != snapshot.node->bootId)
    return std::nullopt;
  // A policy that is missing or broken for a while must not make the failure seem gone.
  const FleetPolicy* policy = snapshot.policy;
  if (policy != nullptr && policy->problems.empty() && !policy->idleChecks.repair)
    return std::nullopt;
  const CheckFailure& failure = *check->failure;
  const auto& serials = snapshot.gpuNode->status.serials;
  return Cause{.id = fmt::format("{}@{}", kIdleCheckFailed, formatTime(failure.time)),
               .code = std::string(kIdleCheckFailed),
               .address = failure.address,
               .serial = serials.contains(failure.address) ? serials.at(failure.address) : "",
               .title = "a failed idle check",
               .action = Action::Reboot,
               .message = "Two tests in a row have failed while the node was idle.",
               .evidence = failure.message,
               .since = failure.time};
}

bool isSilenced(const Snapshot& snapshot, const Mapping& mapping) {
  const FaultOverride* change =
      findBy(overridesOf(snapshot), &FaultOverride::code, mapping.nodeCondition);
  return change != nullptr && change->silence;
}

/// The mapping's condition; null if the Node does not have it, or the policy silences it.
const NodeCondition* conditionOf(const Snapshot& snapshot, const Mapping& mapping) {
  if (mapping.kind != NodeSignal::Kind::Condition) return nullptr;
  const NodeCondition* condition = snapshot.node->condition(mapping.nodeCondition);
  return condition == nullptr || isSilenced(snapshot, mapping) ? nullptr : condition;
}

std::string whyHealthIsUnknown(const Snapshot& snapshot, Time now) {
  if (snapshot.node == nullptr) return "the Node has been deleted";
  if (snapshot.isInDriverUpgrade()) return std::string(kUpgrading);
  if (snapshot.report == nullptr) return "its agent has not reported";
  const NodeReportStatus& report = snapshot.report->status;
  if (!isFromThisBoot(*snapshot.report, *snapshot.node)) {
    return "its agent has not reported since the node booted";
  }
  if (now >= report.updatedAt + kSilentAfter) {
    return fmt::format("its agent has been silent since {}", describeTime(report.updatedAt));
  }
  if (!report.blindSpots.empty()) return "its agent " + report.blindSpots.front();
  for (const Mapping& mapping : rulesOf(snapshot).mappings) {
    const NodeCondition* condition = conditionOf(snapshot, mapping);
    if (condition != nullptr && condition->status != "True" && condition->status != "False") {
      return fmt::format("condition {} is Unknown", condition->type);
    }
  }
  return {};
}

}  // namespace

const RemediationPolicy& rulesOf(const Snapshot& snapshot) {
  static const RemediationPolicy kDefaults;
  return snapshot.policy == nullptr ? kDefaults : snapshot.policy->remediation;
}

std::string whyIntakeIsForbidden(const Snapshot& snapshot) {
  const FleetPolicy* policy = snapshot.policy;
  return policy == nullptr ? std::string(kNoPolicy)
                           : policy->whyForbids("intake", policy->intake.enable);
}

std::string whyChecksAreForbidden(const Snapshot& snapshot) {
  const FleetPolicy* policy = snapshot.policy;
  return policy == nullptr ? std::string(kNoPolicy)
                           : policy->whyForbids("idleChecks", policy->idleChecks.enable);
}

std::string whyPausedByPerson(const GpuNode* gpuNode, const FleetState* fleet) {
  const auto told = [](std::string_view what, const std::optional<Hold>& hold) {
    if (!hold) return std::string();
    return hold->reason.empty() ? std::string(what)
                                : fmt::format("{} ({})", what, printable(hold->reason));
  };
  const auto held = gpuNode == nullptr ? "" : told("the node is on hold", gpuNode->spec.hold);
  return !held.empty() || fleet == nullptr ? held : told("the fleet is paused", fleet->spec.pause);
}

const std::vector<FaultOverride>& overridesOf(const Snapshot& snapshot) {
  static const std::vector<FaultOverride> kNone;
  return snapshot.policy == nullptr || !snapshot.policy->problems.empty() ? kNone
                                                                          : snapshot.policy->faults;
}

std::vector<Fault> faultsOf(const Snapshot& snapshot) {
  if (snapshot.report == nullptr) return {};
  return withOverrides(snapshot.report->status.faults, overridesOf(snapshot));
}

std::vector<Cause> allCauses(const Snapshot& snapshot) {
  std::vector<Cause> causes;
  if (snapshot.node == nullptr) return causes;
  if (snapshot.report != nullptr) {
    const bool current = isFromThisBoot(*snapshot.report, *snapshot.node);
    const Remediation* open = snapshot.openRemediation();
    for (Fault& fault : faultsOf(snapshot)) {
      // An agent that has lost both its state and its report marks every logged fault as
      // historical. A fault whose repair has had no remedy yet must still count.
      if (open != nullptr && !open->status.remedy.treated &&
          findBy(open->status.causes, &Cause::title, fault.title()) != nullptr)
        fault.historical = false;
      const bool stands = current || fault.action == Action::Inspect;
      if (fault.needsRepair() && stands) causes.push_back(causeFrom(fault, *snapshot.report));
    }
  }
  for (const Mapping& mapping : rulesOf(snapshot).mappings) {
    const NodeCondition* condition = conditionOf(snapshot, mapping);
    if (condition != nullptr && mapping.signal().isOn(*snapshot.node)) {
      causes.push_back(causeFrom(*condition, mapping));
      causes.back().since = snapshot.onClusterClock(condition->since);
    }
    if (mapping.kind == NodeSignal::Kind::Condition || isSilenced(snapshot, mapping)) continue;
    if (auto marked = causeFromMark(snapshot, mapping)) causes.push_back(std::move(*marked));
  }
  if (auto dead = causeFromDeath(snapshot)) causes.push_back(std::move(*dead));
  if (auto failed = causeFromTests(snapshot)) causes.push_back(std::move(*failed));
  return causes;
}

std::vector<Cause> openCauses(const Snapshot& snapshot) {
  if (snapshot.isInDriverUpgrade()) return {};
  auto causes = allCauses(snapshot);
  if (snapshot.gpuNode == nullptr) return causes;
  const GpuNodeStatus& status = snapshot.gpuNode->status;
  std::erase_if(causes, [&](const Cause& cause) {
    return contains(status.dismissed, cause.id) || contains(status.excused, cause.id);
  });
  return causes;
}

std::vector<std::string> presentCauseIds(const Snapshot& snapshot) {
  const auto causes = allCauses(snapshot);
  std::vector<std::string> ids;
  if (snapshot.report != nullptr) {
    for (const Fault& fault : snapshot.report->status.faults) {
      const auto isCause = [&](const Cause& cause) { return cause.id == fault.id(); };
      if (fault.needsRepair() || std::ranges::any_of(causes, isCause)) ids.push_back(fault.id());
    }
  }
  if (snapshot.node == nullptr) return ids;
  if (const auto failed = causeFromTests(snapshot)) ids.push_back(failed->id);
  for (const NodeCondition& condition : snapshot.node->conditions) {
    if (condition.status == "True" && condition.type != "Ready" &&
        condition.type != kFaultCondition && !contains(kWorkConditions, condition.type))
      ids.push_back(idOf(condition));
  }
  for (const Cause& cause : causes) {
    if (!contains(ids, cause.id)) ids.push_back(cause.id);
  }
  return ids;
}

std::string summarise(const std::vector<Cause>& causes) {
  if (causes.empty()) return "a fault that has since cleared";
  if (causes.size() == 1) return causes.front().title;
  return fmt::format("{} and {} more", causes.front().title, causes.size() - 1);
}

bool areAllConditions(const std::vector<Cause>& causes) {
  return std::ranges::none_of(causes, [](const Cause& cause) { return cause.condition.empty(); });
}

Situation::Situation(Snapshot snapshot, Time time)
    : Snapshot(std::move(snapshot)),
      now(time),
      hangs(recentHangs(*this, now)),
      causes(openCauses(*this)),
      whyUnknown(whyHealthIsUnknown(*this, now)),
      whyForbidden(policy == nullptr ? std::string(kNoPolicy) : policy->whyForbidden()),
      whySuspended(whyPausedByPerson(gpuNode, fleet)),
      offer(workOfferedTo(*this, now)) {
  if (whySuspended.empty() && isInDriverUpgrade()) whySuspended = kUpgrading;
  for (const Cause& cause : causes) {
    if (isCausedByJob(cause, hangs, rules().blame)) excused.push_back(cause.id);
  }
  std::erase_if(causes, [this](const Cause& cause) { return contains(excused, cause.id); });
  std::ranges::copy_if(causes, std::back_inserter(temporaryCauses), &Cause::isTemporary);
  std::erase_if(causes, std::mem_fn(&Cause::isTemporary));
}

std::optional<Time> Situation::downAloneFor(Duration length) const {
  if (node == nullptr || node->isReady() || gpuNode == nullptr || pool.downWithOthers)
    return std::nullopt;
  const auto since = gpuNode->status.downAloneSince;
  return since ? std::optional(std::max(*since, watchedSince) + length) : std::nullopt;
}

bool Situation::isDown() const {
  // A GPU server that restarts by itself can take nearly this long to come back.
  constexpr Duration kLongestBoot = 10min;
  if (node == nullptr || node->isReady() || gpuNode == nullptr) return false;
  // A person who gives the machine away does not need to know why it is down.
  const Remediation* open = openRemediation();
  const PlannedWork* work = open == nullptr ? nullptr : workToDo(*this, open->status);
  if (work != nullptr && takesBrokenNodes(work->action))
    return now >= gpuNode->status.notReadySince.value_or(now) + kLongestBoot;
  const auto downAt =
      downAloneFor(std::min(kLongestBoot, rules().deadAfter.value_or(kLongestBoot)));
  return downAt && now >= *downAt;
}

Reason Situation::obstacle() const {
  const std::string& why = whyBlocked();
  if (why.empty()) return {};
  if (policy == nullptr) return because<"NoPolicy">(why);
  if (!policy->problems.empty()) return because<"PolicyInvalid">(why);
  if (policy->mode == Mode::Observe) return because<"ModeObserve">(why);
  if (!policy->remediation.enable) return because<"RemediationNotEnabled">(why);
  if (isHeld()) return because<"NodeOnHold">(why);
  if (fleet != nullptr && fleet->spec.pause) return because<"FleetPaused">(why);
  return because<"DriverUpgrading">(why);
}

std::vector<Cause> Situation::everyCause() const {
  auto all = causes;
  all.insert(all.end(), temporaryCauses.begin(), temporaryCauses.end());
  return all;
}

Time Situation::drainDueAt(Time from) const {
  // No rule may set a longer drainAfter, so a longer one from an agent is cut to this.
  constexpr std::int64_t kLongest = 24h / 1s;
  Time first = Time::max();
  for (const Cause& cause : temporaryCauses) {
    if (cause.action == Action::KeepOff) continue;
    const std::chrono::seconds patience(
        std::clamp<std::int64_t>(cause.drainAfterSeconds.value_or(0), 0, kLongest));
    first = std::min(first, std::max(cause.since, from) + patience);
  }
  return first;
}

const Mapping* Situation::mappingThat(bool (*property)(const Mapping&)) const {
  for (const Cause& cause : causes) {
    const Mapping* mapping = mappingOf(cause);
    if (mapping != nullptr && property(*mapping)) return mapping;
  }
  return nullptr;
}

const Mapping* Situation::workflowMapping() const {
  return mappingThat([](const Mapping& mapping) { return !mapping.workflowTemplate.empty(); });
}

const Mapping* Situation::physicalMapping() const {
  return mappingThat([](const Mapping& mapping) { return mapping.physicalActionNeeded; });
}

const RemediationPolicy& Situation::rules() const {
  return rulesOf(*this);
}

const Mapping* Situation::mappingOf(const Cause& cause) const {
  const auto& mappings = rules().mappings;
  const auto found = std::ranges::find(mappings, cause.condition, &Mapping::nodeCondition);
  return cause.condition.empty() || found == mappings.end() ? nullptr : &*found;
}

bool Situation::taintWasLifted(const std::string& taintedUid) const {
  return node != nullptr && !node->isTainted() &&
         (!node->taintedFor.empty() || node->meta.uid == taintedUid);
}

}  // namespace farrier::decide
