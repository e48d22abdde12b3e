#include "support/manual_loop.h"

namespace farrier::testing {

io::Handle ManualLoop::after(Duration delay, io::Task task) {
  const std::pair key(elapsed_ + std::max(delay, 0ms), scheduled_++);
  tasks_[key] = std::move(task);
  return io::Handle([this, key] { tasks_.erase(key); });
}

io::Handle ManualLoop::offload(io::Task work, io::Task done) {
  work();
  return after(0ms, std::move(done));
}

void ManualLoop::advance(Duration duration) {
  const Duration end = elapsed_ + duration;
  while (!tasks_.empty() && tasks_.begin()->first.first <= end) {
    const auto due = tasks_.extract(tasks_.begin());
    elapsed_ = due.key().first;
    due.mapped()();
  }
  elapsed_ = end;
}

}  // namespace farrier::testing
