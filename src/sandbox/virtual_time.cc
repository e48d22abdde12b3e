#include "sandbox/virtual_time.h"

namespace farrier::sandbox {

io::Handle VirtualTime::after(Duration delay, io::Task task) {
  const std::pair key(elapsed_ + std::max(delay, 0ms), scheduled_);
  post(delay, std::move(task));
  return io::Handle([this, key] { tasks_.extract(key); });
}

void VirtualTime::post(Duration delay, io::Task task) {
  tasks_.emplace(std::pair(elapsed_ + std::max(delay, 0ms), scheduled_++), std::move(task));
}

void VirtualTime::runFor(Duration duration, const std::function<bool()>& finished) {
  const Duration end = elapsed_ + duration;
  while (!tasks_.empty() && tasks_.begin()->first.first <= end) {
    if (finished && finished()) return;
    const auto due = tasks_.extract(tasks_.begin());
    runThisInstant_ = elapsed_ == due.key().first ? runThisInstant_ + 1 : 0;
    elapsed_ = due.key().first;
    due.mapped()();
  }
  if (!finished || !finished()) elapsed_ = end;
}

}  // namespace farrier::sandbox
