#pragma once

#include <mutex>

#include "io/status_server.h"
#include "sim/machine.h"

namespace farrier::sim {

/// Makes the GPUs of simulated machines draw what their load and their caps allow, and serves that
/// as OpenTelemetry's hardware metrics.
class Meter {
 public:
  explicit Meter(Time startedAt) : startedAt_(startedAt) {}

  void read(const Machine& machine, const Vendor& vendor, int gpus, bool busy, Time now);

  /// /telemetry/NODE, in OTLP's JSON.
  [[nodiscard]] io::Routes routes() const;

 private:
  struct Tally {
    Time time;
    std::vector<double> watts;
    std::vector<double> joules;
  };

  [[nodiscard]] io::HttpReply telemetry(std::string_view node) const;

  Time startedAt_;
  mutable std::mutex mutex_;
  std::map<std::string, Tally, std::less<>> tallies_;
};

}  // namespace farrier::sim
