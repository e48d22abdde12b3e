#pragma once

#include "slurm/node_host.h"

namespace farrier::slurm {

/// A damaged file is copied aside, and the record starts empty. A file from a later release is an
/// error.
Result<NodeRecord> openRecord(const Files& files);

/// The real machine.
class SystemHost final : public NodeHost {
 public:
  /// `policyFile` may be empty.
  SystemHost(io::Loop& loop, Files files, io::Path policyFile)
      : loop_(loop), files_(std::move(files)), policyFile_(std::move(policyFile)) {}

  const Result<Policies>& policies() override;
  /// Also deletes the files of tests that the record no longer has.
  Result<> save(const NodeRecord& record) override;
  Result<io::Handle> start(const io::Command& command, const io::Path& log,
                           std::function<void(int exitCode)> done) override;
  std::string read(const io::Path& file) override { return io::readValue(file); }

 private:
  io::Loop& loop_;
  Files files_;
  io::Path policyFile_;
  std::optional<std::string> policyText_;
  Result<Policies> policies_;
};

}  // namespace farrier::slurm
