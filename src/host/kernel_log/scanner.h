#pragma once

#include "base/lines.h"
#include "host/kernel_log/detector.h"

namespace farrier::host {

struct Scan {
  std::vector<Fault> faults;
  std::int64_t kernelLines = 0;
  /// Other programs' lines, and those that are garbled or too long.
  std::int64_t skippedLines = 0;
  std::int64_t longLines = 0;
};

/// Reads a saved log of any length, in pieces and in bounded memory.
class Scanner {
 public:
  explicit Scanner(const RuleBook& rules) : detector_(rules) {}

  void feed(std::string_view bytes);
  /// Fails if there was no kernel line, since such a file says nothing of the GPUs' health.
  Result<Scan> finish();

 private:
  void read(std::string_view line);

  RecordParser parser_;
  Detector detector_;
  LineSplitter lines_{kMaxLogLineBytes};
  Scan scan_;
  std::string firstBytes_;
  bool sawUnindentedRecord_ = false;
  bool endsLinesWithCr_ = false;
};

}  // namespace farrier::host
