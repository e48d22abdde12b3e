#include "agent/log_follower.h"

namespace farrier::agent {

LogFollower::LogFollower(io::Loop& loop, host::Host& host, const host::RuleBook& rules,
                         host::StateFile& file, io::Task onRead)
    : loop_(loop),
      host_(host),
      detector_(rules),
      file_(file),
      onRead_(std::move(onRead)),
      inHistory_(file.isFirstStart()) {}

void LogFollower::poll() {
  // A real host never changes its boot id under a running agent, but a simulated one may.
  host::enterBoot(file_.state, host_.bootId());
  if (!open_ || host_.logWasReplaced()) {
    // A replaced file holds new lines, whatever their numbers.
    if (open_) file_.state.cursor.reset();
    const auto opened = host_.openLog([this] { poll(); });
    open_ = opened.has_value();
    problem_ = opened ? "" : opened.error().message;
    if (!opened) return onRead_();
    replaying_ = true;
  }
  read();
}

void LogFollower::rewind() {
  inHistory_ = file_.isFirstStart();
  open_ = false;
  replaying_ = inBacklog_ = true;
  nextBatch_ = loop_.after(0ms, [this] { poll(); });
}

void LogFollower::read() {
  if (!open_) return;
  const auto reachedEnd = host_.readLog([this](const host::Record& record) { take(record); });
  if (!reachedEnd) {
    problem_ = reachedEnd.error().message;
    open_ = false;
  } else if (*reachedEnd) {
    replaying_ = inHistory_ = inBacklog_ = false;
  } else {
    nextBatch_ = loop_.after(0ms, [this] { read(); });
  }
  onRead_();
}

void LogFollower::take(const host::Record& record) {
  AgentState& state = file_.state;
  if (replaying_ && record.sequence <= state.cursor) return;
  state.cursor = record.sequence;
  if (inBacklog_) backlogReadAt_ = loop_.now();
  detector_.read(record, {loop_.now(), state.bootId, inHistory_}, state.faults);
}

}  // namespace farrier::agent
