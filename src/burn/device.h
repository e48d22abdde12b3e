#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace farrier::burn {

/// What every 32-bit word of memory is set to: `constant`, XORed with a hash of the word's address
/// if `byAddress`, which also catches two addresses that share a cell.
struct MemoryPattern {
  std::uint32_t constant = 0;
  bool byAddress = false;
};

struct MemoryErrors {
  std::uint64_t words = 0;
  /// In bytes, within the memory that was claimed.
  std::uint64_t firstOffset = 0;
};

/// One device, as the tests need it. An error from `prepare` or `claimMemory` says nothing about
/// the hardware; an error from the rest means that it failed at work it had accepted.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// Its PCI address where the runtime knows it, and otherwise its index.
  [[nodiscard]] virtual std::string id() const = 0;
  [[nodiscard]] virtual std::string model() const = 0;
  [[nodiscard]] virtual std::uint64_t memoryBytes() const = 0;

  virtual Result<> prepare(std::size_t matrixSize) = 0;
  /// Square, row-major, of the size given to `prepare`.
  virtual Result<std::vector<float>> multiply(std::span<const float> a,
                                              std::span<const float> b) = 0;

  /// Takes up to `bytes`, and returns how much it got.
  virtual Result<std::uint64_t> claimMemory(std::uint64_t bytes) = 0;
  virtual Result<> fill(MemoryPattern pattern) = 0;
  virtual Result<MemoryErrors> compare(MemoryPattern pattern) = 0;
};

using Devices = std::vector<std::unique_ptr<Device>>;

}  // namespace farrier::burn
