#pragma once

#include "host/sensors/vendor.h"
#include "host/sensors/workers.h"

namespace farrier::host {

Vendors allVendors(const std::vector<std::string>& nvmlLibraries);

/// Reads everything about a host but its kernel log.
class Sampler {
 public:
  Sampler(io::Loop& loop, const io::Path& root, Vendors vendors)
      : loop_(loop), vendors_(std::move(vendors)), workers_(loop, root) {}

  /// Calls back when `latest` has been replaced. One sample is taken at a time.
  void sample(io::Task done);

  [[nodiscard]] const HostSample& latest() const { return *latest_; }

 private:
  void readDevices(HostSample inventory, io::Task done);
  [[nodiscard]] Job gpuJob(const GpuState& gpu, double seconds) const;

  io::Loop& loop_;
  Vendors vendors_;
  std::shared_ptr<const HostSample> latest_ = std::make_shared<HostSample>();
  Duration latestAt_{};
  Workers workers_;
};

}  // namespace farrier::host
