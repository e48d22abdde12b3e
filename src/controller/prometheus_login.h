#pragma once

#include "base/json.h"
#include "kube/config.h"

namespace farrier::controller {

/// How to reach a Prometheus that is behind a login.
struct PrometheusLogin {
  kube::Credential credential;
  std::string caPem;
};

/// Reads the keys token, ca.crt and headers. No other key is ever used, so a policy cannot have a
/// BMC's password sent to an address of its choice. An error never quotes the Secret.
Result<PrometheusLogin> prometheusLoginIn(JsonView secret);

}  // namespace farrier::controller
