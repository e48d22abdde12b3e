#include "base/lines.h"

namespace farrier {

void LineSplitter::feed(std::string_view bytes, const OnLine& onLine) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    hold(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    if (held_.ends_with('\r')) held_.pop_back();
    if (!dropping_) onLine(held_);
    held_.clear();
    dropping_ = false;
  }
  hold(bytes);
}

void LineSplitter::finish(const OnLine& onLine) {
  if (!held_.empty()) feed("\n", onLine);
}

void LineSplitter::hold(std::string_view part) {
  if (dropping_) return;
  if (held_.size() + part.size() <= maxLineBytes_) {
    held_ += part;
    return;
  }
  held_.clear();
  dropping_ = true;
  ++droppedLines_;
}

}  // namespace farrier
