#include "burn/compute_test.h"

#include <cmath>
#include <random>

#include "base/text.h"

namespace farrier::burn {
namespace {

/// Small whole numbers keep every sum exact in a float, so a product is right or wrong, with no
/// tolerance to hide a flipped bit in.
constexpr int kLargestEntry = 15;

std::vector<float> randomMatrix(std::size_t size, std::mt19937& random) {
  std::uniform_int_distribution<int> entry(-kLargestEntry, kLargestEntry);
  std::vector<float> matrix(size * size);
  for (float& value : matrix) value = static_cast<float>(entry(random));
  return matrix;
}

std::vector<std::int64_t> times(std::span<const float> matrix,
                                const std::vector<std::int64_t>& vector) {
  const std::size_t size = vector.size();
  std::vector<std::int64_t> result(size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      result[row] += static_cast<std::int64_t>(matrix[(row * size) + column]) * vector[column];
    }
  }
  return result;
}

// Freivalds' check: C r = A (B r) for a random r, which costs the host n^2 and not n^3. As r has
// no zero, one wrong entry in a row always shows.
std::optional<std::size_t> firstWrongRow(std::span<const float> a, std::span<const float> b,
                                         std::span<const float> c, std::size_t size,
                                         std::mt19937& random) {
  const auto largestSum = static_cast<float>(size * kLargestEntry * kLargestEntry);
  for (std::size_t i = 0; i < c.size(); ++i) {
    const bool possible = std::abs(c[i]) <= largestSum && c[i] == std::trunc(c[i]);
    if (!possible) return i / size;
  }
  std::uniform_int_distribution<std::int64_t> weight(1, 1'000'000);
  std::vector<std::int64_t> r(size);
  for (std::int64_t& value : r) value = weight(random);
  const auto expected = times(a, times(b, r));
  const auto actual = times(c, r);
  const auto wrong = std::ranges::mismatch(expected, actual).in1;
  if (wrong == expected.end()) return std::nullopt;
  return wrong - expected.begin();
}

}  // namespace

TestResult testCompute(Device& device, const Recipe& recipe, std::uint32_t seed) {
  std::mt19937 random(seed);
  const std::size_t size = recipe.matrixSize;
  const auto end = std::chrono::steady_clock::now() + recipe.computeTime;
  std::int64_t products = 0;
  while (products == 0 || std::chrono::steady_clock::now() < end) {
    const auto a = randomMatrix(size, random);
    const auto b = randomMatrix(size, random);
    const auto c = device.multiply(a, b);
    ++products;
    if (!c) return {.verdict = Verdict::Failed, .message = c.error().message};
    if (const auto row = firstWrongRow(a, b, *c, size, random)) {
      return {.verdict = Verdict::Failed,
              .message = fmt::format("matrix product {} was wrong in row {}", products, *row)};
    }
  }
  return {.verdict = Verdict::Passed,
          .message = fmt::format("{} of {} x {} matrices, all exact", counted(products, "product"),
                                 size, size)};
}

}  // namespace farrier::burn
