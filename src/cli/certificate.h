#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// `format` is text, json or html.
Result<int> printCertificate(kube::Connection& cluster, const std::string& node,
                             std::string_view format);

/// Writes nothing unless the file is whole and for the GPUs that the node has.
Result<std::string> importCertificate(kube::Connection& cluster, const std::string& node,
                                      const std::string& file);

}  // namespace farrier::cli
