#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/process.h"

namespace farrier::kube {

/// Where an API server is, and how to tell that it is the right one.
struct Endpoint {
  std::string server;
  /// At most one of these is set. The file is read again for each connection, so that it can be
  /// rotated.
  std::string caFile;
  std::string caPem;
  std::string tlsServerName;
  std::string proxyUrl;
  bool skipTlsVerify = false;
  /// The server's name in error messages. Empty means "the API server at" and its address.
  std::string title;
};

struct Credential {
  std::string token;
  std::string certificatePem;
  std::string keyPem;
  /// For HTTP's basic scheme.
  std::string user;
  std::string password;
  /// Further headers, by name.
  std::vector<std::pair<std::string, std::string>> headers;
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
  /// This is enough for a page of 500 objects of 256 KiB each.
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

/// The parts of the process's environment that say how to reach a cluster.
struct ProcessEnvironment {
  std::string kubeconfigList;
  io::Path home;
  std::string serviceHost;
  std::string servicePort;
  io::Path serviceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";
  bool hasTerminal = false;

  static ProcessEnvironment ofThisProcess();
};

/// Loads the first of these that is set, as kubectl does: the file of --kubeconfig, the merged
/// files of KUBECONFIG, ~/.kube/config, or the pod's service account.
Result<Config> loadConfig(const ConnectionFlags& flags, const ProcessEnvironment& environment);

}  // namespace farrier::kube
