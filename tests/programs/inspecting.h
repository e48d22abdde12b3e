#pragma once

#include "model/readings.h"
#include "support/fake_host.h"

namespace farrier::testing {

/// One run of `farrier inspect -o json`, with the stand-in as its NVML.
struct Inspected {
  explicit Inspected(const io::Path& root, const std::string& nvmlTrouble = "")
      : exit(run({program("farrier"), "inspect", "--host-root", root, "-o", "json",
                  "--nvml-library", program("../lib/libfake_nvml.so")},
                 {{"FAKE_NVML", nvmlTrouble}})),
        document(json(exit.output)),
        sample(fromJson<HostSample>(document.root())) {
    for (const JsonView fault : document["faults"].items())
      faults.push_back(fault["code"].string());
    for (const SourceState& source : sample.sources) {
      for (const Unreadable& reading : source.unreadable) {
        if (!reading.absent) failures.push_back(reading.what + ": " + reading.cause);
      }
    }
  }

  io::Exit exit;
  JsonDocument document;
  HostSample sample;
  std::vector<std::string> faults;
  std::vector<std::string> failures;
};

}  // namespace farrier::testing
