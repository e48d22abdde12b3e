#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/process.h"

namespace farrier::kube {

/// Where an API server is, and how to tell that it is the right one.
struct Endpoint {
  std::string server;
  /// One or the other. A file is read again for each connection, so that it may rotate.
  std::string caFile;
  std::string caPem;
  std::string tlsServerName;
  std::string proxyUrl;
  bool skipTlsVerify = false;
  /// What an error calls the server; empty for the API server at its address.
  std::string title;
};

struct Credential {
  std::string token;
  std::string certificatePem;
  std::string keyPem;
  /// For HTTP's basic scheme.
  std::string user;
  std::string password;
};

struct ExecPlugin {
  io::Command command;
  std::string apiVersion;
  std::string installHint;
};

struct Identity {
  Credential credential;
  /// Takes precedence over the credential's token.
  std::string tokenFile;
  std::optional<ExecPlugin> exec;
  std::string impersonateUser;
  std::vector<std::string> impersonateGroups;
};

struct Config {
  Endpoint endpoint;
  Identity identity;
  Duration requestTimeout = 30s;
  /// A page of 500 objects at 256 KiB each.
  std::size_t maxResponseMebibytes = 128;
};

/// kubectl's connection flags.
struct ConnectionFlags {
  std::string kubeconfig;
  std::string context;
  std::string cluster;
  std::string user;
  std::string server;
  std::string token;
  std::string certificateAuthority;
  std::string clientCertificate;
  std::string clientKey;
  std::string tlsServerName;
  bool insecureSkipTlsVerify = false;
  std::string as;
  std::vector<std::string> asGroups;
  std::string requestTimeout;
};

/// What the process's surroundings say about a cluster.
struct Surroundings {
  std::string kubeconfigList;
  io::Path home;
  std::string serviceHost;
  std::string servicePort;
  io::Path serviceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";
  bool hasTerminal = false;

  static Surroundings ofThisProcess();
};

/// As kubectl does: the flag's file, else KUBECONFIG's files merged, else ~/.kube/config, else
/// the pod's service account.
Result<Config> loadConfig(const ConnectionFlags& flags, const Surroundings& surroundings);

}  // namespace farrier::kube
