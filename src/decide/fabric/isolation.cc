#include "decide/fabric/isolation.h"

#include <algorithm>

#include "base/text.h"

namespace farrier::decide {
namespace {

/// With this many witnesses, a further trial could add nothing.
constexpr std::size_t kEnoughWitnesses = 2;
constexpr std::int64_t kMostTries = 8;
constexpr std::int64_t kMostTriesWithProblem = 3;
/// After a side has failed with this many partners, only one that is known to be good can tell
/// more.
constexpr std::size_t kMostUnprovenPartners = 3;

/// Turns preferences, the strongest first, into a number above 0.
constexpr int meritFrom(bool first, bool second, bool third) {
  return 1 + (first ? 4 : 0) + (second ? 2 : 0) + (third ? 1 : 0);
}

void addOutcome(const SideOutcome& outcome, std::size_t partner, const std::string& ownPath,
                Isolation::Case& own) {
  own.met.insert(partner);
  ++own.tries;
  if (!outcome.problem.empty()) {
    ++own.triesWithProblem;
    own.problem = outcome.problem;
  }
  for (const auto& [name, speed, failure] : outcome.paths) {
    Isolation::Path& path = own.paths[name];
    if (!failure.empty()) path.misses.push_back({partner, outcome.round, failure});
    if (failure.empty() && !path.provenIn) path.provenIn = outcome.round;
  }
  const PathOutcome* alone = findBy(outcome.paths, &PathOutcome::path, ownPath);
  if (alone == nullptr || alone->failure.empty()) return;
  own.side.isProven = false;
  for (auto& [name, path] : own.paths) path.provenIn.reset();
}

}  // namespace

bool Isolation::Case::isGoodOn(const std::string& path, std::int64_t before) const {
  const auto found = paths.find(path);
  return side.isProven ||
         (found != paths.end() && found->second.provenIn.value_or(before) < before);
}

Isolation::Isolation(std::vector<Side> sides, const std::vector<SideOutcome>& outcomes,
                     const Rules& rules) {
  std::ranges::sort(sides, {},
                    [](const Side& side) { return std::tie(side.pool, side.domain, side.name); });
  std::map<std::string, std::size_t> indexOf;
  std::map<std::string, std::set<std::string>> pathsOfPool;
  std::map<std::string, std::size_t> sizeOfPool;
  for (Side& side : sides) {
    indexOf[side.name] = cases_.size();
    pathsOfPool.try_emplace(side.pool, rules.paths.begin(), rules.paths.end());
    ++sizeOfPool[side.pool];
    cases_.push_back({std::move(side)});
  }
  for (const SideOutcome& outcome : outcomes) {
    if (!indexOf.contains(outcome.side) || !indexOf.contains(outcome.partner)) continue;
    Case& own = cases_[indexOf.at(outcome.side)];
    for (const PathOutcome& each : outcome.paths) pathsOfPool[own.side.pool].insert(each.path);
    addOutcome(outcome, indexOf.at(outcome.partner), rules.ownPath, own);
  }
  for (Case& own : cases_) {
    const auto isGood = [&](const std::string& path) { return own.isGoodOn(path); };
    for (const auto& [name, path] : own.paths) {
      if (!isGood(name)) own.suspectPaths.push_back(name);
    }
    own.hasPassed = own.side.isProven ||
                    (!own.paths.empty() && std::ranges::all_of(pathsOfPool[own.side.pool], isGood));
    const bool isSettled = std::ranges::any_of(own.suspectPaths, [&](const std::string& path) {
      return isAtFault(own, path) && witnessesAgainst(own, path).size() >= kEnoughWitnesses;
    });
    // Of three nodes, two pairs may both have the slow one, and then look alike.
    const bool lacksComparison = rules.comparesPairs && sizeOfPool[own.side.pool] == 3 &&
                                 own.met.size() < 2 && !own.side.isProven;
    own.needsTrial = (!own.hasPassed || lacksComparison) && !isSettled && own.tries < kMostTries &&
                     own.triesWithProblem < kMostTriesWithProblem;
  }
}

std::set<std::size_t> Isolation::witnessesAgainst(const Case& suspect,
                                                  const std::string& path) const {
  std::set<std::size_t> witnesses;
  for (const Miss& miss : suspect.paths.at(path).misses) {
    if (cases_[miss.partner].isGoodOn(path)) witnesses.insert(miss.partner);
  }
  return witnesses;
}

// A partner that passed only afterwards may have been mended in between.
bool Isolation::isAtFault(const Case& suspect, const std::string& path) const {
  const auto& misses = suspect.paths.at(path).misses;
  return misses.size() >= 2 && std::ranges::any_of(misses, [&](const Miss& miss) {
           return cases_[miss.partner].isGoodOn(path, miss.round);
         });
}

int Isolation::meritOf(const Case& own, std::size_t partner) const {
  const Case& other = cases_[partner];
  const bool isNew = !own.met.contains(partner);
  const bool isNear = own.side.domain == other.side.domain;
  if (own.tries == 0)
    return meritFrom(other.tries == 0 && other.needsTrial, isNear, other.hasPassed);
  if (own.suspectPaths.empty()) return meritFrom(isNew, other.hasPassed, isNear);
  const auto isGoodThere = [&](const std::string& path) { return other.isGoodOn(path); };
  if (!std::ranges::all_of(own.suspectPaths, isGoodThere))
    return isNew && own.met.size() < kMostUnprovenPartners ? meritFrom(false, false, isNear) : 0;
  const auto isProvenBad = [&](const std::string& path) { return isAtFault(own, path); };
  if (!isNew && std::ranges::any_of(own.suspectPaths, isProvenBad)) return 0;
  return meritFrom(true, isNew, isNear);
}

std::vector<std::pair<std::string, std::string>> Isolation::nextPairs(std::size_t most,
                                                                      bool asIfAllWereFree) const {
  std::vector<std::size_t> order(cases_.size());
  for (std::size_t index = 0; index < order.size(); ++index) order[index] = index;
  std::ranges::sort(order, {},
                    [&](std::size_t each) { return std::pair(cases_[each].tries == 0, each); });
  std::vector<bool> isTaken;
  isTaken.reserve(cases_.size());
  for (const Case& each : cases_) isTaken.push_back(!each.side.isFree && !asIfAllWereFree);

  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::size_t index : order) {
    const Case& own = cases_[index];
    if (!own.needsTrial || isTaken[index] || pairs.size() == most) continue;
    std::size_t best = 0;
    int bestMerit = 0;
    for (std::size_t partner = 0; partner < cases_.size(); ++partner) {
      if (partner == index || isTaken[partner] || cases_[partner].side.pool != own.side.pool)
        continue;
      if (const int merit = meritOf(own, partner); merit > bestMerit)
        std::tie(best, bestMerit) = std::pair(partner, merit);
    }
    if (bestMerit == 0) continue;
    isTaken[index] = isTaken[best] = true;
    pairs.emplace_back(cases_[best].side.name, own.side.name);
  }
  return pairs;
}

}  // namespace farrier::decide
