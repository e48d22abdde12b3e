#pragma once

#include "kube/client.h"

namespace farrier::controller {

/// One of Soperator's SlurmClusters.
struct SlurmCluster {
  std::string ns;
  std::string name;
  /// The address of its slurmrestd.
  std::string url;

  /// Reads NAMESPACE/NAME, or NAMESPACE/NAME=URL.
  static Result<SlurmCluster> parse(std::string_view text);
};

/// Calls a cluster's slurmrestd as Soperator does: as root, with a token that it signs with the
/// key in the cluster's Secret.
class Slurmrestd {
 public:
  using Callback = std::function<void(Result<JsonDocument>)>;

  Slurmrestd(kube::Client& client, const kube::Dial& dial, SlurmCluster cluster);

  /// Reads a node, or updates it if there is a body.
  io::Handle call(const std::string& node, std::string body, Callback done);

 private:
  io::Handle send(const kube::Request& request, Callback done);

  kube::Client& client_;
  SlurmCluster cluster_;
  std::unique_ptr<kube::Transport> transport_;
  /// Read again after any refusal, in case it has changed.
  std::string key_;
};

}  // namespace farrier::controller
