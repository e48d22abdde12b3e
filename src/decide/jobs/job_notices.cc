#include "decide/jobs/job_notices.h"

#include "base/text.h"
#include "decide/jobs/fault_origin.h"
#include "decide/jobs/fault_victims.h"

namespace farrier::decide {
namespace {

constexpr const char* kGpuNodeFault = "GpuNodeFault";

/// Returns the Event's reason, and a sentence that says who caused the fault.
std::pair<const char*, std::string_view> verdictOn(const Fault& fault, const Snapshot& snapshot) {
  const IncidentOrigin origin = originOf(fault, snapshot);
  if (origin == IncidentOrigin::Hardware)
    return {kGpuNodeFault, "This is a hardware fault, and the job did not cause it."};
  if (origin == IncidentOrigin::Application)
    return {"GpuApplicationError",
            "An application on the GPU caused this. It is not a hardware fault."};
  return {"GpuError", "Either an application or the hardware can cause this."};
}

JobNotice noticeOfFault(const Fault& fault, const Pod& pod, const Snapshot& snapshot) {
  const auto [reason, verdict] =
      verdictOn(*findBy(snapshot.report->status.faults, &Fault::id, fault.id()), snapshot);
  const auto note =
      fmt::format("GPU {} of node {} had {} while pod {} used it. {} {}", fault.address,
                  snapshot.name, fault.code, pod.meta.name, fault.message, verdict);
  return {pod.meta, pod.owner, snapshot.name + "/" + fault.id(), reason, printable(note)};
}

/// The pods that ran at `time` or later, except those that succeeded.
std::vector<const Pod*> podsAround(const Fault& fault, Time time, const Snapshot& snapshot,
                                   std::span<const EndedPod> ended) {
  // A sensor is read some seconds after the fault that ended the pod.
  const Duration lag = fault.measured ? 30s : 5s;
  std::vector<const Pod*> pods;
  const auto add = [&](const Pod& pod, bool ranThen) {
    const auto isSame = [&](const Pod* other) { return other->meta.uid == pod.meta.uid; };
    if (ranThen && pod.phase != PodPhase::Succeeded && std::ranges::none_of(pods, isSame))
      pods.push_back(&pod);
  };
  for (const Pod* pod : snapshot.pods) add(*pod, !pod->isFinished());
  for (const auto& [pod, endedAt] : ended) add(pod, endedAt + lag >= time);
  return pods;
}

void addFaultNotices(const Snapshot& snapshot, std::span<const EndedPod> ended, Time now,
                     std::vector<JobNotice>& notices) {
  for (const Fault& fault : faultsOf(snapshot)) {
    const Time time = fault.lastSeen.value_or(fault.firstSeen.value_or(Time()));
    const bool harmsWork = fault.action != Action::None && fault.action != Action::KeepOff;
    if (!harmsWork || fault.historical || fault.dismissed || now - time >= kJobNoticeWindow)
      continue;
    for (const Pod* pod : podsAround(fault, time, snapshot, ended)) {
      if (hadGpuOf(fault, time, *pod, snapshot))
        notices.push_back(noticeOfFault(fault, *pod, snapshot));
    }
  }
}

void addEvictionNotices(const Snapshot& snapshot, std::vector<JobNotice>& notices) {
  const Remediation* repair = snapshot.latestRemediation();
  if (repair == nullptr || repair->status.causes.empty()) return;
  for (const Pod* pod : snapshot.pods) {
    const auto attempt = snapshot.attempts.find(pod->meta.uid);
    const bool wasEvicted = attempt != snapshot.attempts.end() && attempt->second.refusal.empty();
    const auto isTold = [&](const JobNotice& notice) {
      return notice.pod.uid == pod->meta.uid && notice.reason == kGpuNodeFault;
    };
    if (!wasEvicted || pod->tiedToNode || snapshot.isOwn(*pod) ||
        std::ranges::any_of(notices, isTold))
      continue;
    notices.push_back(
        {pod->meta, pod->owner, repair->meta.uid, kGpuNodeFault,
         printable(fmt::format("Farrier evicted pod {}, because node {} needs a repair for {}.",
                               pod->meta.name, snapshot.name, summarise(repair->status.causes)))});
  }
}

}  // namespace

std::vector<JobNotice> noticesForJobs(const Snapshot& snapshot, std::span<const EndedPod> ended,
                                      Time now) {
  std::vector<JobNotice> notices;
  addFaultNotices(snapshot, ended, now, notices);
  addEvictionNotices(snapshot, notices);
  return notices;
}

}  // namespace farrier::decide
