#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum.h"
#include "base/time.h"

namespace farrier {

/// What a fault calls for, mildest first.
enum class Action : std::uint8_t { None, RestartApp, ResetGpu, Reboot, Inspect };
constexpr auto enumNames(Action /*tag*/) {
  return std::array{"None", "RestartApp", "ResetGpu", "Reboot", "Inspect"};
}

constexpr bool takesNodeOut(Action action) {
  return action >= Action::ResetGpu;
}

/// Every sighting of one code on one device.
struct Fault {
  /// As 0000:9b:00.0; empty where the driver did not say.
  std::string address;
  std::string code;
  Action action = Action::None;
  std::int64_t count = 0;
  std::string message;
  std::string advice;
  /// The file that holds the rule.
  std::string rule;
  /// The log line that set the action.
  std::string line;
  /// Chosen by a workload, so only ever shown.
  std::string process;

  // The rest is known to an agent, and not from a saved log.
  std::optional<Time> firstSeen;
  std::optional<Time> lastSeen;
  std::string bootId;
  /// Logged before the agent's first start, and not since.
  bool historical = false;
  /// A person put the node back in service in spite of it.
  bool dismissed = false;

  /// The same for as long as the fault is open, and new when it comes back.
  [[nodiscard]] std::string id() const;
  /// "Xid119 on 0000:9b:00.0".
  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool needsRepair() const;
  bool operator==(const Fault&) const = default;
};

void sortGravestFirst(std::vector<Fault>& faults);

}  // namespace farrier
