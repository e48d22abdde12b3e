#pragma once

#include "decide/snapshot.h"
#include "model/job_record.h"

namespace farrier::decide {

/// A node on which more jobs have failed than chance explains.
struct Offender {
  std::string node;
  std::int64_t jobs = 0;
  std::int64_t failed = 0;
  /// How many would have failed, going by similar jobs on other nodes.
  double expected = 0;
  /// The probability of as many failures on a good node.
  double chance = 1;
  Time lastFailedAt;
};

/// Collects what the jobs say about their nodes. It keeps little of each record, so that a fleet's
/// records need not be in memory together.
class JobTally {
 public:
  void add(const JobRecordStatus& job);

  /// The least likely first.
  [[nodiscard]] std::vector<Offender> offenders() const;
  /// The offenders, and the nodes that were the odd one in a job.
  [[nodiscard]] std::map<std::string, Suspicion> suspects() const;

 private:
  /// Jobs of one namespace and of about one size fail about as often.
  using Kind = std::pair<std::string, int>;
  struct Count {
    std::int64_t jobs = 0;
    std::int64_t failed = 0;
  };
  struct NodeCounts {
    std::map<Kind, Count> byKind;
    Time lastFailedAt;
  };

  void suspect(const std::string& node, Suspicion suspicion);

  std::map<Kind, Count> all_;
  std::map<std::string, NodeCounts> nodes_;
  std::map<std::string, Suspicion> odd_;
};

}  // namespace farrier::decide
