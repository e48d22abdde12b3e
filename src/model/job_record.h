#pragma once

#include "model/pod.h"
#include "model/reason.h"

namespace farrier {

enum class RankState : std::uint8_t { Running, Succeeded, Failed, Stopped };
constexpr auto enumNames(RankState /*tag*/) {
  return std::array{"Running", "Succeeded", "Failed", "Stopped"};
}

/// One of a job's pods with GPUs.
struct Rank {
  std::string pod;
  std::string uid;
  std::string node;
  std::int64_t gpus = 0;
  Time from;
  std::optional<Time> until;
  RankState state = RankState::Running;

  [[nodiscard]] bool ranAt(Time time) const { return from <= time && time <= until.value_or(time); }
  [[nodiscard]] bool endedEarly() const {
    return state == RankState::Failed || state == RankState::Stopped;
  }
  bool operator==(const Rank&) const = default;
};

enum class IncidentOrigin : std::uint8_t { Unknown, Hardware, Application, PlannedWork };
constexpr auto enumNames(IncidentOrigin /*tag*/) {
  return std::array{"Unknown", "Hardware", "Application", "PlannedWork"};
}

enum class Harm : std::uint8_t { None, Possible, Evicted, Fatal };
constexpr auto enumNames(Harm /*tag*/) {
  return std::array{"None", "Possible", "Evicted", "Fatal"};
}

/// A fault, a repair or planned work on a rank's node, while the rank ran.
struct JobIncident {
  Time time;
  std::string node;
  std::string pod;
  std::string title;
  IncidentOrigin origin = IncidentOrigin::Unknown;
  Harm harm = Harm::None;
  std::string remediation;

  bool operator==(const JobIncident&) const = default;
};

/// One way in which a rank has differed from the others.
struct RankDifference {
  Time time;
  std::string node;
  std::string pod;
  std::string measure;
  std::string evidence;
  bool pointsAtHardware = false;

  bool operator==(const RankDifference&) const = default;
};

struct Stall {
  Time from;
  std::optional<Time> until;
  std::string node;
  std::string pod;
  std::string evidence;

  bool operator==(const Stall&) const = default;
};

/// A period in which a job could not work, because of a node's fault.
struct Interruption {
  Time from;
  std::optional<Time> until;
  std::string node;
  std::int64_t gpus = 0;

  bool operator==(const Interruption&) const = default;
};

struct JobRecordStatus {
  std::string ns;
  std::string name;
  std::optional<OwnerReference> owner;
  Reason verdict;
  Time startedAt;
  std::optional<Time> endedAt;
  std::vector<Rank> ranks;
  bool isCutShort = false;
  bool wasCompared = false;
  std::vector<JobIncident> incidents;
  std::vector<RankDifference> differences;
  std::vector<Stall> stalls;
  std::vector<Interruption> interruptions;

  /// Null unless the job is stalled now.
  [[nodiscard]] const Stall* openStall() const {
    return stalls.empty() || stalls.back().until ? nullptr : &stalls.back();
  }
  /// When a rank first failed, or a fault first interrupted the job.
  [[nodiscard]] std::optional<Time> failedAt() const;
  /// The nodes of the ranks that run now, or else of those that ran last. They are sorted.
  [[nodiscard]] std::vector<std::string> latestNodes() const;
  bool operator==(const JobRecordStatus&) const = default;
};

/// What happened to one job on its nodes. It outlives the job.
struct JobRecord {
  static constexpr Resource kResource{kApiVersion, "JobRecord", "jobrecords"};
  static constexpr std::size_t kMostRanks = 4096;
  static constexpr std::chrono::days kKeptFor{14};
  /// Beyond this many jobs that have ended, the oldest records are deleted early.
  static constexpr std::size_t kMostEnded = 5000;

  Meta meta;
  JobRecordStatus status;
  /// If a field has a value that this release does not know, this names the field and the value.
  std::string unknown;
};

/// The name of the JobRecord of the pod's job. It is empty for a pod that is no rank of a job.
std::string jobRecordOf(const Pod& pod);

}  // namespace farrier
