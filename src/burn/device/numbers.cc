#include "burn/device/numbers.h"

#include <bit>
#include <cstdlib>

namespace farrier::burn {
namespace {

struct Layout {
  int bits;
  /// 0 for an integer.
  int mantissaBits;
  int bias;
};

Layout layoutOf(Encoding encoding) {
  // In the order of the enum.
  static constexpr std::array<Layout, 8> kLayouts{
      {{8, 3, 7}, {8, 3, 8}, {16, 10, 15}, {16, 7, 127}, {32, 23, 127}, {64, 52, 1023}, {8}, {32}}};
  return kLayouts.at(static_cast<std::size_t>(encoding));
}

std::uint64_t lowBits(int count) {
  return ~std::uint64_t{0} >> (64 - count);
}

}  // namespace

std::size_t bytesOf(Encoding encoding) {
  return static_cast<std::size_t>(layoutOf(encoding).bits / 8);
}

std::uint64_t encode(std::int64_t value, Encoding encoding) {
  const auto [bits, mantissaBits, bias] = layoutOf(encoding);
  if (mantissaBits == 0 || value == 0) return static_cast<std::uint64_t>(value) & lowBits(bits);
  const auto magnitude = static_cast<std::uint64_t>(std::abs(value));
  const int exponent = 63 - std::countl_zero(magnitude);
  const std::uint64_t mantissa = std::rotl(magnitude, mantissaBits - exponent);
  const std::uint64_t sign = value < 0 ? 1 : 0;
  return (sign << (bits - 1)) | (static_cast<std::uint64_t>(exponent + bias) << mantissaBits) |
         (mantissa & lowBits(mantissaBits));
}

std::optional<std::int64_t> decode(std::uint64_t bits, Encoding encoding) {
  const auto [width, mantissaBits, bias] = layoutOf(encoding);
  if (mantissaBits == 0) return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
  const std::uint64_t unsignedBits = bits & lowBits(width - 1);
  if (unsignedBits == 0) return 0;
  const int exponent = static_cast<int>(unsignedBits >> mantissaBits) - bias;
  const bool isSpecial = width > 8 && exponent > bias;
  if (exponent < 0 || exponent > 62 || isSpecial) return std::nullopt;
  const std::uint64_t significand = (bits & lowBits(mantissaBits)) + lowBits(mantissaBits) + 1;
  if (std::countr_zero(significand) < mantissaBits - exponent) return std::nullopt;
  const auto magnitude = static_cast<std::int64_t>(std::rotl(significand, exponent - mantissaBits));
  return unsignedBits == bits ? magnitude : -magnitude;
}

}  // namespace farrier::burn
