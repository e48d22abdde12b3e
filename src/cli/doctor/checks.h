#pragma once

#include "base/enum.h"
#include "cli/doctor/survey.h"

/// Pure checks of a Survey. Each check skips what the survey could not read.
namespace farrier::cli {

/// A Note needs no action.
enum class Severity : std::uint8_t { Problem, Warning, Note };
constexpr auto enumNames(Severity /*tag*/) {
  return std::array{"Problem", "Warning", "Note"};
}

struct Finding {
  Severity severity = Severity::Problem;
  /// One word, which scripts may depend on.
  std::string check;
  /// Empty for a finding about the cluster.
  std::string node;
  std::string message;
  std::string next;
};

using Diagnosis = std::vector<Finding>;

/// Finds missing GPUs, drivers that differ from their peers', bad conditions, cordons and taints.
void checkNodes(const Survey& survey, Diagnosis& found);
/// GPUs that stand idle while jobs wait.
void checkIdleGpus(const Survey& survey, Diagnosis& found);
/// What would stop an installation, or is wrong with the one there is.
void checkFarrier(const Survey& survey, Diagnosis& found);

/// Says what Farrier does on the nodes of Slinky or Soperator.
void checkSlurm(const Survey& survey, Diagnosis& found);

/// For each pool, whether a repair would succeed.
void checkRepairs(const Survey& survey, Diagnosis& found);

/// Runs every check, and returns the most serious findings first.
Diagnosis diagnose(const Survey& survey);

/// Returns the most common value and its count. The greatest value wins a tie.
template <class T>
std::pair<T, std::int64_t> commonest(const std::vector<T>& values) {
  std::map<T, std::int64_t> counts;
  for (const T& value : values) ++counts[value];
  std::pair<T, std::int64_t> best{};
  for (const auto& [value, count] : counts) {
    if (count >= best.second) best = {value, count};
  }
  return best;
}

}  // namespace farrier::cli
