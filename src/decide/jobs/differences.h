#pragma once

#include "decide/snapshot.h"
#include "model/job_record.h"

/// Compares the ranks of one job with each other.
namespace farrier::decide {

/// What is known now about one running rank and its node.
struct RankReadings {
  std::string pod;
  std::string node;
  /// Only ranks with the same model of GPU are compared.
  std::string model;
  /// It is blank if the node's agent has not reported lately.
  RankActivity activity;
  /// In Gb/s, by port. A port that is down has 0.
  std::map<std::string, double> rates;
  std::map<std::string, double> testSpeeds;
  bool isDown = false;
};

RankReadings readingsOf(const Rank& rank, const Snapshot& node, Time now);

/// Whether there are enough readings of working GPUs to tell which one is odd.
bool canCompare(const std::vector<RankReadings>& ranks);

/// Adds the differences that are not known yet. A known one keeps its first evidence, so that
/// changing readings cause no write.
void addDifferences(const std::vector<RankReadings>& ranks, Time now,
                    std::vector<RankDifference>& known);

}  // namespace farrier::decide
