#include "burn/judge/links.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "burn/report.h"

namespace farrier::burn {
namespace {

bool isBad(const LinkResult& link) {
  return link.verdict == Verdict::Failed || link.outlier;
}

bool touches(const LinkResult& link, const std::string& gpu) {
  return link.from == gpu || link.to == gpu;
}

// It takes a third GPU, and a good link elsewhere, to say that the fault is not the fabric's.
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
    worst.message = "the GPU is bad with every peer; " + worst.message;
  } else if (worst.verdict != Verdict::Inconclusive) {
    worst.message =
        (isPair ? "the link or either GPU is bad; " : "a link is bad; ") + worst.message;
  }
  return worst;
}

}  // namespace

std::optional<Shortfall> shortfallOf(const LinkResult& link, const std::vector<LinkResult>& all,
                                     Tolerance twins, const LinkYardsticks& more) {
  if (!link.speed || link.verdict != Verdict::Passed) return std::nullopt;
  std::vector<double> alike;
  for (const LinkResult& other : all) {
    if (other.speed && other.route == link.route) alike.push_back(*other.speed);
  }
  // One bad GPU slows two thirds of the links among three GPUs, and half of those among four.
  const std::size_t rank = all.size() <= 6 ? alike.size() * 2 / 3 : alike.size() / 2;
  std::ranges::nth_element(alike, alike.begin() + static_cast<std::ptrdiff_t>(rank));
  std::vector<Yardstick> yardsticks = more(link);
  // Paths over PCIe differ by design, with the switches and sockets on the way.
  const bool uneven = link.route == "pcie" || link.route == "host";
  const Tolerance wide{twins.failBelow / 2, twins.failBelow / 2};
  yardsticks.insert(yardsticks.begin(), {"the other links", alike[rank], uneven ? wide : twins});
  return shortfallOf(*link.speed, "GB/s", yardsticks);
}

std::map<std::string, TestResult> judgeLinks(std::vector<LinkResult>& links, Tolerance twins,
                                             const LinkYardsticks& more) {
  std::set<std::string> gpus;
  for (LinkResult& link : links) {
    gpus.insert({link.from, link.to});
    const auto shortfall = shortfallOf(link, links, twins, more);
    if (!shortfall) continue;
    link.outlier = true;
    link.message = shortfall->message;
    if (shortfall->fails) link.verdict = Verdict::Failed;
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
