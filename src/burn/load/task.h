#pragma once

#include "base/time.h"
#include "burn/device/device.h"
#include "model/gpu_test.h"

/// What the suite asks of a worker, and what it gets back.
namespace farrier::burn {

/// `Offer` only asks whether the device has a format.
enum class Load : std::uint8_t {
  List,
  Open,
  Offer,
  Compute,
  Memory,
  Bandwidth,
  Pcie,
  Link,
  Invite,
  AllReduce
};
constexpr auto enumNames(Load /*tag*/) {
  return std::array{"list",      "open", "offer", "compute", "memory",
                    "bandwidth", "pcie", "links", "invite",  "all-reduce"};
}

struct Task {
  Load load = Load::Open;
  /// A List task uses only the back end and the device type.
  DeviceInfo device;
  /// The duration, including set-up. Every load does a minimum of work, however short this is.
  std::int64_t milliseconds = 0;
  std::int64_t seed = 0;
  Format format = Format::Fp32;
  /// The share of the free memory to test.
  std::int64_t percent = 0;
  /// Where a Link sends to.
  DeviceInfo peer;
  /// The communicator of an AllReduce, and the worker's place in it.
  std::string invitation;
  std::int64_t rank = 0;
  std::int64_t ranks = 0;
};

struct Outcome {
  /// A fault, and most loads, give one result. Pcie gives one for each direction.
  std::vector<TestResult> results;
  /// Why the load does not apply to the device, in place of results.
  std::string notOffered;
  std::vector<DeviceInfo> devices;
  std::string route;
  /// The share of the task's time in which the worker was ready to run, and was given no CPU.
  double cpuWaitShare = 0;
  /// The worker hung or crashed.
  bool lost = false;
  std::string invitation;
};

inline Outcome outcomeOf(Verdict verdict, std::string message) {
  return {.results = {{.verdict = verdict, .message = std::move(message)}}};
}

/// One line from a worker: a heartbeat, or the outcome of its task.
struct Message {
  /// The worker is about to compile or load something, which may be slow even on a good device.
  bool settingUp = false;
  std::optional<Outcome> outcome;
};

std::string toLine(const Task& task);
std::string toLine(const Message& message);
Task taskIn(std::string_view line);
Message messageIn(std::string_view line);

}  // namespace farrier::burn
