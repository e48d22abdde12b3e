#pragma once

#include "kube/config.h"

namespace farrier::sim {

struct LiveOptions {
  /// Must be allowed what kubelets and a job controller are.
  kube::ConnectionFlags connection;
  /// For the agents. Empty gives them the simulator's own.
  std::string agentKubeconfig;
  /// Holds one host root for each node.
  io::Path dir;
  /// Where the shipped programs are.
  io::Path bin;
  /// For /telemetry/NODE and /metrics/NODE. Empty tries the usual port on loopback.
  std::string listen;
  /// With these, pods' logs are served, on the port that is then stored here.
  io::Path kubeletCertificate;
  io::Path kubeletKey;
  int kubeletPort = 0;
  int nodes = 8;
  /// New servers, each given by its flaw or as "ok".
  std::vector<std::string> delivery;
  int gpus = 2;
  bool jobs = true;
  bool holdMemory = false;
  Duration bootTime = 3s;
  /// How long a pod takes to stop.
  Duration stopTime = 1s;
};

}  // namespace farrier::sim
