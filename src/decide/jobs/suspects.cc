#include "decide/jobs/suspects.h"

#include <bit>
#include <cmath>

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::int64_t kLeastFailures = 3;
/// A fleet of good nodes has an offender with at most about this probability.
constexpr double kFalseAlarms = 0.01;

/// The probability of `least` or more failures among `jobs`. If their chances differ and `share` is
/// the mean, the true probability is lower still.
double chanceOfAtLeast(std::int64_t least, std::int64_t jobs, double share) {
  const auto all = static_cast<double>(jobs);
  double sum = 0;
  for (std::int64_t count = least; count <= jobs; ++count) {
    const auto failed = static_cast<double>(count);
    sum += std::exp(std::lgamma(all + 1) - std::lgamma(failed + 1) - std::lgamma(all - failed + 1) +
                    (failed * std::log(share)) + ((all - failed) * std::log1p(-share)));
  }
  return sum;
}

}  // namespace

void JobTally::suspect(const std::string& node, Suspicion suspicion) {
  if (!node.empty() && suspicion.since > odd_[node].since) odd_[node] = std::move(suspicion);
}

void JobTally::add(const JobRecordStatus& job) {
  const auto name = printable(fmt::format("{}/{}", job.ns, job.name));
  for (const RankDifference& difference : job.differences) {
    if (difference.pointsAtHardware)
      suspect(difference.node,
              {difference.time, "it differed from the other nodes of job " + name});
  }
  for (const Stall& stall : job.stalls)
    suspect(stall.node, {stall.from, fmt::format("it had the odd rank when job {} stalled", name)});

  const auto failedAt = job.failedAt();
  if (!failedAt && !job.endedAt) return;
  // The nodes that a job moved to after its failure say nothing either way.
  std::set<std::string> nodes;
  for (const Rank& rank : job.ranks) {
    if (!failedAt || rank.ranAt(*failedAt)) nodes.insert(rank.node);
  }
  const Kind kind(job.ns, static_cast<int>(std::bit_width(nodes.size())));
  const auto count = [&](Count& tally) {
    ++tally.jobs;
    tally.failed += failedAt ? 1 : 0;
  };
  count(all_[kind]);
  for (const std::string& node : nodes) {
    NodeCounts& own = nodes_[node];
    count(own.byKind[kind]);
    own.lastFailedAt = std::max(own.lastFailedAt, failedAt.value_or(Time()));
  }
}

std::vector<Offender> JobTally::offenders() const {
  std::vector<Offender> offenders;
  for (const auto& [node, counts] : nodes_) {
    Offender each{.node = node, .lastFailedAt = counts.lastFailedAt};
    for (const auto& [kind, own] : counts.byKind) {
      const Count& all = all_.at(kind);
      // The added jobs keep the share from being 0 when few have run elsewhere.
      const double share = static_cast<double>(all.failed - own.failed + 1) /
                           static_cast<double>(all.jobs - own.jobs + 2);
      each.jobs += own.jobs;
      each.failed += own.failed;
      each.expected += share * static_cast<double>(own.jobs);
    }
    if (each.failed < kLeastFailures || static_cast<double>(each.failed) <= each.expected) continue;
    each.chance =
        chanceOfAtLeast(each.failed, each.jobs, each.expected / static_cast<double>(each.jobs));
    if (each.chance * static_cast<double>(nodes_.size()) < kFalseAlarms)
      offenders.push_back(std::move(each));
  }
  std::ranges::sort(offenders, {},
                    [](const Offender& each) { return std::tie(each.chance, each.node); });
  return offenders;
}

std::map<std::string, Suspicion> JobTally::suspects() const {
  auto all = odd_;
  for (const Offender& each : offenders()) {
    if (each.lastFailedAt > all[each.node].since)
      all[each.node] = {each.lastFailedAt, "more jobs have failed on it than chance explains"};
  }
  return all;
}

}  // namespace farrier::decide
