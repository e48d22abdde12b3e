#include "burn/judge/links.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "burn/report.h"

namespace farrier::burn {
namespace {

constexpr std::int64_t kPcieShare = 30;

bool isBad(const LinkResult& link) {
  return link.verdict == Verdict::Failed || link.outlier;
}

bool touches(const LinkResult& link, const std::string& gpu) {
  return link.from == gpu || link.to == gpu;
}

// A GPU is to blame only if it is bad with at least two peers and some other link is good.
// Otherwise the fault may be in the fabric.
bool isToBlame(const std::string& gpu, const std::vector<LinkResult>& links) {
  const auto allBad = [&](std::string LinkResult::* end) {
    const auto has = [&](const LinkResult& link) { return link.*end == gpu; };
    return std::ranges::count_if(links, has) >= 2 &&
           std::ranges::none_of(links, [&](const auto& link) { return has(link) && !isBad(link); });
  };
  return (allBad(&LinkResult::from) || allBad(&LinkResult::to)) &&
         std::ranges::any_of(links,
                             [&](const auto& link) { return !touches(link, gpu) && !isBad(link); });
}

TestResult resultOf(const std::string& gpu, const std::vector<LinkResult>& links,
                    const std::set<std::string>& culprits, bool isPair) {
  TestResult worst{.verdict = Verdict::Passed};
  std::int64_t good = 0;
  for (const LinkResult& link : links) {
    const std::string& peer = link.from == gpu ? link.to : link.from;
    const bool peersFault = isBad(link) && culprits.contains(peer) && !culprits.contains(gpu);
    if (!touches(link, gpu) || peersFault) continue;
    TestResult cell{.verdict = link.verdict,
                    .message = fmt::format("{} to {}: {}", link.from, link.to, link.message),
                    .speed = link.speed,
                    .unit = link.speed ? "GB/s" : "",
                    .outlier = link.outlier};
    if (good++ == 0 || isWorse(cell, worst)) worst = std::move(cell);
  }
  if (worst.verdict == Verdict::Passed && !worst.outlier) {
    worst.message = fmt::format("the slowest of {} to and from it", counted(good, "link"));
  } else if (culprits.contains(gpu)) {
    worst.message = "the GPU's links to all its peers are bad; " + worst.message;
  } else if (worst.verdict != Verdict::Inconclusive) {
    worst.message =
        (isPair ? "the link or either GPU is bad; " : "a link is bad; ") + worst.message;
  }
  return worst;
}

double upperMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

/// What is normal among the links of one route.
class Norm {
 public:
  void add(const LinkResult& link, double speed) {
    speeds_.push_back(speed);
    bestFrom_[link.from] = std::max(bestFrom_[link.from], speed);
    bestTo_[link.to] = std::max(bestTo_[link.to], speed);
  }

  void settle() {
    // Half of the links of a DGX-1 are double, so the lower of the two middle speeds counts as
    // normal.
    std::ranges::sort(speeds_);
    usual_ = speeds_.at((speeds_.size() - 1) / 2);
    const auto bests = bestFrom_ | std::views::values;
    usualBest_ = upperMedian({bests.begin(), bests.end()});
  }

  // Some boards give certain pairs more links, so a link need only match the median. But a few bad
  // GPUs lower the median, so each GPU's best link must also match the other GPUs' best.
  [[nodiscard]] double of(const LinkResult& link, Tolerance tolerance) const {
    const double best = std::min(bestFrom_.at(link.from), bestTo_.at(link.to));
    const bool lags = best * 100 < usualBest_ * static_cast<double>(tolerance.outlierBelow);
    return lags ? usualBest_ : usual_;
  }

 private:
  std::vector<double> speeds_;
  std::map<std::string, double> bestFrom_;
  std::map<std::string, double> bestTo_;
  double usual_ = 0;
  double usualBest_ = 0;
};

}  // namespace

std::vector<std::optional<Shortfall>> shortfallsOf(const std::vector<LinkResult>& links,
                                                   Tolerance peers, const LinkReferences& more) {
  std::map<std::string, Norm> norms;
  for (const LinkResult& link : links) {
    if (link.speed) norms[link.route].add(link, *link.speed);
  }
  for (auto& [route, norm] : norms) norm.settle();
  std::vector<std::optional<Shortfall>> shortfalls;
  for (const LinkResult& link : links) {
    auto& shortfall = shortfalls.emplace_back();
    if (!link.speed || link.verdict != Verdict::Passed) continue;
    // Paths over PCIe differ by design, with the switches and sockets on the way.
    const bool uneven = link.route == "pcie" || link.route == "host";
    const Tolerance tolerance = uneven ? Tolerance{kPcieShare, kPcieShare} : peers;
    std::vector<ReferenceSpeed> references = more(link);
    references.insert(references.begin(),
                      {"the other links", norms.at(link.route).of(link, tolerance), tolerance});
    shortfall = shortfallOf(*link.speed, "GB/s", references);
  }
  return shortfalls;
}

std::map<std::string, TestResult> judgeLinks(std::vector<LinkResult>& links, Tolerance peers,
                                             const LinkReferences& more, double cpuWaitShare) {
  std::set<std::string> gpus;
  const auto shortfalls = shortfallsOf(links, peers, more);
  for (std::size_t i = 0; LinkResult & link : links) {
    gpus.insert({link.from, link.to});
    const auto& shortfall = shortfalls[i++];
    if (!shortfall) continue;
    markShortfall(link, *shortfall, shortfall->mayFailByWaiting(cpuWaitShare) ? kBusyCpus : "");
  }
  std::set<std::string> culprits;
  for (const std::string& gpu : gpus) {
    if (isToBlame(gpu, links)) culprits.insert(gpu);
  }
  std::map<std::string, TestResult> results;
  for (const std::string& gpu : gpus)
    results[gpu] = resultOf(gpu, links, culprits, gpus.size() == 2);
  return results;
}

}  // namespace farrier::burn
