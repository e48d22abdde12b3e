// Each rank's words rise in even steps, and so do their sums. One kernel can therefore verify the
// result, and a rank that was left out or a stale buffer cannot pass.

#include <bit>

#include "base/text.h"
#include "burn/device/nccl_api.h"
#include "burn/load/loads.h"

namespace farrier::burn {
namespace {

// The ranks cannot agree on a time to stop, so all of them do the same number of sums.
constexpr std::uint32_t kChecks = 4;
constexpr int kSumsForEachCheck = 4;

// Only the first rank's step is odd. So the sum's step is odd too, and its words all differ.
Pattern wordsOf(std::uint32_t rank, std::uint32_t check) {
  return {.start = (rank + 1) * ((2 * check) + 1) * kAddressStep,
          .step = rank == 0 ? kAddressStep : 2 * rank * kAddressStep};
}

Pattern sumOfWords(std::uint32_t ranks, std::uint32_t check) {
  Pattern sum;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    sum.start += wordsOf(rank, check).start;
    sum.step += wordsOf(rank, check).step;
  }
  return sum;
}

NcclId idIn(std::string_view hex) {
  NcclId id;
  for (std::size_t index = 0; index < std::min(id.bytes.size(), hex.size() / 2); ++index)
    id.bytes.at(index) = static_cast<char>(parseInteger(hex.substr(2 * index, 2), 16).value_or(0));
  return id;
}

struct OwnRank {
  const NcclApi& nccl;
  Device& device;
  Buffer words;
  Buffer sums;
  void* communicator = nullptr;
};

Outcome sumAgainAndAgain(const OwnRank& rank, const Task& task, const Pace& pace) {
  const auto ranks = static_cast<std::uint32_t>(task.ranks);
  std::vector<std::chrono::duration<double>> times;
  std::uint64_t wrongWords = 0;
  for (std::uint32_t check = 0; check < kChecks; ++check) {
    rank.device.fill(rank.words, wordsOf(static_cast<std::uint32_t>(task.rank), check));
    for (int sum = 0; sum < kSumsForEachCheck; ++sum, pace.beat()) {
      const auto began = Clock::now();
      const int status =
          rank.nccl.allReduce(rank.words.handle.get(), rank.sums.handle.get(), rank.words.bytes / 4,
                              abi::kNcclUint32, abi::kNcclSum, rank.communicator, nullptr);
      if (status != 0) {
        const bool isMisuse =
            status == abi::kNcclInvalidArgument || status == abi::kNcclInvalidUsage;
        return outcomeOf(isMisuse ? Verdict::Inconclusive : Verdict::Failed,
                         rank.nccl.describe(status));
      }
      if (const auto done = rank.device.finish(); !done)
        return outcomeOf(Verdict::Failed, done.error().message);
      // The first sum also waits for the other ranks to arrive.
      if (sum > 0) times.emplace_back(Clock::now() - began);
    }
    rank.device.compare(rank.sums, sumOfWords(ranks, check));
    const auto tally = rank.device.finish();
    if (!tally) return outcomeOf(Verdict::Failed, tally.error().message);
    // A rank that stopped here would make the others hang.
    wrongWords += tally->wrongWords;
  }
  if (wrongWords > 0)
    return outcomeOf(Verdict::Failed, fmt::format("{} of the sums were wrong", wrongWords));
  std::ranges::sort(times);
  // This is the bus bandwidth, as nccl-tests defines it.
  const double speed = static_cast<double>(rank.words.bytes) / times[times.size() / 2].count() * 2 *
                       (ranks - 1) / ranks / 1e9;
  return {.results = {{.verdict = Verdict::Passed, .speed = speed, .unit = "GB/s"}}};
}

}  // namespace

Outcome inviteRanks(const Task& task) {
  const auto& nccl = ncclApi(task.device.backend);
  if (!nccl) return outcomeOf(Verdict::Inconclusive, nccl.error().message);
  NcclId id;
  if (const int status = nccl->getUniqueId(&id))
    return outcomeOf(Verdict::Inconclusive, nccl->describe(status));
  Outcome outcome;
  for (const char byte : id.bytes)
    outcome.invitation += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return outcome;
}

Outcome loadAllReduce(Device& device, const Task& task, const Pace& pace) {
  const auto& nccl = ncclApi(task.device.backend);
  if (!nccl) return outcomeOf(Verdict::Inconclusive, nccl.error().message);
  const std::size_t bytes =
      std::bit_floor(std::clamp(device.sizes().totalBytes / 8, kBlockBytes, 1024 * kMebibyte));
  const auto words = device.allocate(bytes);
  const auto sums = device.allocate(bytes);
  if (!words || !sums)
    return outcomeOf(Verdict::Inconclusive, (words ? sums : words).error().message);
  OwnRank rank{*nccl, device, *words, *sums};
  // A wrong setting is a far more common cause of this error than the hardware is.
  if (const int status = nccl->initRank(&rank.communicator, static_cast<int>(task.ranks),
                                        idIn(task.invitation), static_cast<int>(task.rank)))
    return outcomeOf(Verdict::Inconclusive, "the ranks cannot connect: " + nccl->describe(status));
  Outcome outcome = sumAgainAndAgain(rank, task, pace);
  // After an error, this call could wait for ever. The suite ends the process instead.
  if (outcome.results.front().verdict == Verdict::Passed) nccl->destroy(rank.communicator);
  return outcome;
}

}  // namespace farrier::burn
