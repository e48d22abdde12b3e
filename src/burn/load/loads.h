#pragma once

#include <functional>

#include "burn/load/task.h"

/// The loads that a worker puts on its device. Each verifies all that it has the device do.
namespace farrier::burn {

using Clock = std::chrono::steady_clock;

/// A task's clock, and its way to show that the device has not hung.
class Pace {
 public:
  using OnBeat = std::function<void(bool settingUp)>;

  explicit Pace(
      const Task& task, OnBeat onBeat = [](bool) {})
      : end_(Clock::now() + Duration(task.milliseconds)), onBeat_(std::move(onBeat)) {}

  [[nodiscard]] bool isOver() const { return Clock::now() >= end_; }
  /// Call it after each piece of work that the device has finished.
  void beat() const { onBeat_(false); }
  void settingUp() const { onBeat_(true); }

 private:
  Clock::time_point end_;
  OnBeat onBeat_;
};

/// Work over time, leaving out the first piece, which warms up the caches, clocks and compiler.
class Speedometer {
 public:
  void start() { startedAt_ = Clock::now(); }
  /// Returns how long the piece took.
  Clock::duration stop(double work) {
    const auto taken = Clock::now() - startedAt_;
    if (pieces_++ == 0) return taken;
    work_ += work;
    time_ += taken;
    return taken;
  }

  [[nodiscard]] bool hasEnough() const { return pieces_ > 3; }
  [[nodiscard]] double perSecond() const { return work_ / time_.count(); }

 private:
  Clock::time_point startedAt_;
  std::int64_t pieces_ = 0;
  double work_ = 0;
  std::chrono::duration<double> time_{};
};

/// Work is queued in batches of about this length, so that the device seldom waits for the host.
inline constexpr Duration kBatchTime = 50ms;

/// Gives no result if the device can be tested, and Inconclusive if another process is using it.
Outcome checkIdle(Device& device);
Outcome loadCompute(Device& device, const Task& task, const Pace& pace);
Outcome loadMemory(Device& device, const Task& task, const Pace& pace);
Outcome loadBandwidth(Device& device, const Task& task, const Pace& pace);
/// Like `loadBandwidth`, over the given amount of memory.
Outcome readAtFullSpeed(Device& device, std::size_t bytes, const Task& task, const Pace& pace);
Outcome loadPcie(Device& device, const Task& task, const Pace& pace);
Outcome loadLink(Device& device, Device& peer, const Task& task, const Pace& pace);
/// Gives the `invitation` of a new communicator. This process must live until its ranks have met.
Outcome inviteRanks(const Task& task);
Outcome loadAllReduce(Device& device, const Task& task, const Pace& pace);

}  // namespace farrier::burn
