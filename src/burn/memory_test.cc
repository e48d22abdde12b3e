#include "burn/memory_test.h"

#include <array>

#include "base/text.h"

namespace farrier::burn {

TestResult testMemory(Device& device, const Recipe& recipe, std::uint32_t seed) {
  constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20U;
  const auto wanted =
      std::min(device.memoryBytes() / 100 * recipe.memoryPercent, recipe.maxMemoryBytes);
  const auto claimed = device.claimMemory(wanted);
  if (!claimed) return {.message = claimed.error().message};

  // In complementary pairs, so that every bit is tried both ways.
  const std::array<MemoryPattern, 4> patterns{
      {{0x55555555U}, {0xaaaaaaaaU}, {seed, true}, {~seed, true}}};
  for (const MemoryPattern pattern : patterns) {
    const auto filled = device.fill(pattern);
    const auto errors = filled ? device.compare(pattern) : std::unexpected(filled.error());
    if (!errors) return {.verdict = Verdict::Failed, .message = errors.error().message};
    if (errors->words > 0) {
      return {.verdict = Verdict::Failed,
              .message = fmt::format("{} of memory read back wrong, the first at offset {:#x}",
                                     counted(static_cast<std::int64_t>(errors->words), "word"),
                                     errors->firstOffset)};
    }
  }
  if (*claimed < wanted / 2) {
    return {.message = fmt::format("only {} of {} MiB were free to test; is the device in use?",
                                   *claimed / kMebibyte, wanted / kMebibyte)};
  }
  return {.verdict = Verdict::Passed,
          .message = fmt::format("{} patterns over {} MiB", patterns.size(), *claimed / kMebibyte)};
}

}  // namespace farrier::burn
