#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace farrier::slurm {

inline constexpr std::size_t kMostHosts = 100'000;

/// The names in a list such as "gpu[01-64,70],login1", in their order.
Result<std::vector<std::string>> expandHostList(std::string_view list);

}  // namespace farrier::slurm
