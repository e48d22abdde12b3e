#include "agent/log_follower.h"

#include "host/gpus.h"

namespace farrier::agent {

LogFollower::LogFollower(io::Loop& loop, WatchReadable watchReadable, io::Path root,
                         const host::RuleBook& rules, host::StateFile& file, io::Task onRead)
    : loop_(loop),
      watchReadable_(std::move(watchReadable)),
      root_(std::move(root)),
      detector_(rules),
      file_(file),
      onRead_(std::move(onRead)),
      inHistory_(file.isFirstStart()) {}

void LogFollower::poll() {
  // A real host never changes its boot id under a running agent, but a simulated one may.
  host::enterBoot(file_.state, host::readBootId(root_));
  if (!log_ || log_->wasReplaced()) {
    wakeUp_ = {};
    // A replaced file holds new lines, whatever their numbers.
    if (log_) file_.state.cursor.reset();
    log_.reset();
    auto opened = host::LiveLog::open(root_ / "dev/kmsg");
    problem_ = opened ? "" : opened.error().message;
    if (!opened) return onRead_();
    log_ = std::move(*opened);
    replaying_ = true;
    wakeUp_ = watchReadable_(log_->wakeUpFd(), [this] { poll(); });
  }
  read();
}

void LogFollower::read() {
  if (!log_) return;
  const auto reachedEnd = log_->read([this](const host::Record& record) { take(record); });
  if (!reachedEnd) {
    problem_ = reachedEnd.error().message;
    wakeUp_ = {};
    log_.reset();
  } else if (*reachedEnd) {
    replaying_ = inHistory_ = false;
  } else {
    nextStretch_ = loop_.after(0ms, [this] { read(); });
  }
  onRead_();
}

void LogFollower::take(const host::Record& record) {
  AgentState& state = file_.state;
  if (replaying_ && record.sequence <= state.cursor) return;
  state.cursor = record.sequence;
  detector_.read(record, {loop_.now(), state.bootId, inHistory_}, state.faults);
}

}  // namespace farrier::agent
