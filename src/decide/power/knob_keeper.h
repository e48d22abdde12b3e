#pragma once

#include "model/readings.h"

namespace farrier::decide {

struct KnobVerdict {
  CapResult result = CapResult::None;
  std::string message;
  /// It is to be written, and judged again from a later reading.
  bool write = false;
};

/// Holds one knob at a value, without fighting another tool for it.
class KnobKeeper {
 public:
  /// `present` is unset for a knob that cannot be read back. Times are monotonic.
  KnobVerdict judge(const KnobSetting& wanted, const std::optional<std::string>& present,
                    Duration now);
  void noteWrite(const std::string& value, const std::optional<WriteFailure>& failure,
                 Duration now);

 private:
  /// The last value tried, and whether it has yet to be read back, or has been.
  std::optional<std::string> tried_;
  bool awaitsReading_ = false;
  bool held_ = false;
  Duration triedAt_{};
  KnobVerdict failure_;
  std::vector<Duration> drifts_;
};

}  // namespace farrier::decide
