#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/enum.h"
#include "base/time.h"
#include "model/reason.h"

/// A node's idle checks, as its GpuNode stores them.
namespace farrier {

enum class CheckStep : std::uint8_t { Waiting, Queued, Running };
constexpr auto enumNames(CheckStep /*tag*/) {
  return std::array{"Waiting", "Queued", "Running"};
}

/// What two checks in a row found.
struct CheckFailure {
  Time time;
  std::string test;
  std::string framework;
  std::string message;
  std::string bootId;
  std::string address;
  bool memoryOrCompute = false;
  bool interconnect = false;

  bool operator==(const CheckFailure&) const = default;
};

struct IdleCheck {
  CheckStep step = CheckStep::Waiting;
  Reason reason;
  Time enabledAt;
  std::optional<Time> testedAt;
  std::optional<Time> idleSince;
  std::optional<Time> queuedAt;
  std::optional<Time> retryAt;
  std::string test;
  std::string suspect;
  std::optional<CheckFailure> failure;
  std::string fabricTest;
  std::optional<Time> fabricTestedAt;

  bool operator==(const IdleCheck&) const = default;
};

}  // namespace farrier
