#pragma once

#include "io/process.h"
#include "slurm/policy_file.h"
#include "slurm/record.h"

namespace farrier::slurm {

/// What a NodeManager needs of its own machine.
class NodeHost {
 public:
  NodeHost() = default;
  NodeHost(const NodeHost&) = delete;
  NodeHost& operator=(const NodeHost&) = delete;
  virtual ~NodeHost() = default;

  /// The policy file as it is now. There are no policies if no file was given.
  virtual const Result<Policies>& policies() = 0;
  /// Returns only when the record would survive a power cut.
  virtual Result<> save(const NodeRecord& record) = 0;

  /// Starts a child that is killed when the handle is dropped.
  virtual Result<io::Handle> start(const io::Command& command, const io::Path& log,
                                   std::function<void(int exitCode)> done) = 0;
  /// Empty if the file cannot be read.
  virtual std::string read(const io::Path& file) = 0;
};

/// Where an agent keeps its files, under the host's root.
struct Files {
  io::Path root;

  [[nodiscard]] io::Path record() const { return root / "var/lib/farrier/slurm.json"; }
  [[nodiscard]] io::Path tests() const { return root / "var/lib/farrier/tests"; }
  [[nodiscard]] io::Path logOf(const std::string& test) const { return tests() / (test + ".log"); }
  [[nodiscard]] io::Path resultOf(const std::string& test) const {
    return tests() / (test + ".json");
  }
  /// The agent's latest findings, for `farrier check` and `farrier explain`.
  [[nodiscard]] io::Path findings() const { return root / "run/farrier/findings.json"; }
};

}  // namespace farrier::slurm
