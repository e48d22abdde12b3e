#pragma once

#include "kube/config.h"

namespace farrier::sim {

struct LiveOptions {
  /// It needs the permissions of a kubelet and a job controller.
  kube::ConnectionFlags connection;
  /// If this is empty, the agents use the simulator's kubeconfig.
  std::string agentKubeconfig;
  /// The folder that contains one host root for each node.
  io::Path dir;
  /// The folder that contains Farrier's programs.
  io::Path bin;
  /// For /telemetry/NODE and /metrics/NODE. Empty tries the usual port on loopback.
  std::string listen;
  /// If these are set, pods' logs are served, and `kubeletPort` is set to the port.
  io::Path kubeletCertificate;
  io::Path kubeletKey;
  int kubeletPort = 0;
  int nodes = 8;
  /// New servers, each given by its fault or as "ok".
  std::vector<std::string> delivery;
  int trainers = 0;
  int gpus = 2;
  bool jobs = true;
  bool holdMemory = false;
  Duration bootTime = 3s;
  /// How long a pod takes to stop.
  Duration stopTime = 1s;
};

}  // namespace farrier::sim
