#pragma once

#include "burn/suite/rig.h"

namespace farrier::burn {

/// Shows a run on standard error: redrawn in place on a terminal, and elsewhere a line a test.
class Progress {
 public:
  explicit Progress(const Rig& rig);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

 private:
  void tick();
  void draw(const std::string& text);
  [[nodiscard]] std::string headline() const;
  [[nodiscard]] std::string gpuTable() const;

  const Rig& rig_;
  Duration began_;
  bool onTerminal_;
  std::string logged_;
  std::size_t linesDrawn_ = 0;
  io::Handle timer_;
};

}  // namespace farrier::burn
