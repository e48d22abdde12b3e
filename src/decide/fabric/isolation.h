#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

/// Finds which end of a slow pair is at fault. A path that passes with any partner is good. A path
/// that fails counts against a side only if the partner's own path is known to be good.
namespace farrier::decide {

/// One end of a pair: a node, or all the nodes of a rack.
struct Side {
  std::string name;
  /// Only sides of the same pool can be a pair.
  std::string pool;
  std::string domain;
  bool isProven = false;
  bool isFree = true;
};

struct PathOutcome {
  std::string path;
  std::optional<double> speed;
  /// Such as "rail 3 reached only 12 GB/s"; empty if the path passed.
  std::string failure;
};

/// What one trial says about one of its two sides.
struct SideOutcome {
  std::string side;
  std::string partner;
  std::int64_t round = 0;
  std::size_t trial = 0;
  std::vector<PathOutcome> paths;
  std::string problem;
};

class Isolation {
 public:
  struct Miss {
    std::size_t partner = 0;
    std::int64_t round = 0;
    std::string failure;
  };
  struct Path {
    std::optional<std::int64_t> provenIn;
    std::vector<Miss> misses;
  };
  /// All that is known about one side.
  struct Case {
    Side side;
    std::map<std::string, Path> paths;
    std::set<std::size_t> met;
    std::int64_t tries = 0;
    std::int64_t triesWithProblem = 0;
    std::string problem;
    /// The paths that have failed, and have never passed.
    std::vector<std::string> suspectPaths;
    bool hasPassed = false;
    bool needsTrial = false;

    [[nodiscard]] bool isGoodOn(const std::string& path, std::int64_t before = INT64_MAX) const;
  };
  struct Rules {
    /// Every side must pass these paths, and all others that its pool has shown.
    std::vector<std::string> paths;
    /// A speed is judged by those of the other pairs.
    bool comparesPairs = false;
    /// No partner has a part in this path. A side that fails it must prove itself again.
    std::string ownPath;
  };

  Isolation(std::vector<Side> sides, const std::vector<SideOutcome>& outcomes, const Rules& rules);

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }
  /// The disjoint pairs that would tell the most. The side that needs the trial comes second.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> nextPairs(
      std::size_t most, bool asIfAllWereFree = false) const;
  /// Whether the path has failed twice, and once with a partner that had already passed it.
  [[nodiscard]] bool isAtFault(const Case& suspect, const std::string& path) const;
  /// The partners with which the path failed, and whose own path is good.
  [[nodiscard]] std::set<std::size_t> witnessesAgainst(const Case& suspect,
                                                       const std::string& path) const;

 private:
  /// How much a trial of the two would tell about `own`; 0 if it would tell nothing.
  [[nodiscard]] int meritOf(const Case& own, std::size_t partner) const;

  std::vector<Case> cases_;
};

}  // namespace farrier::decide
