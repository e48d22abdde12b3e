#pragma once

#include <functional>

#include "burn/judge/speed.h"

namespace farrier::burn {

/// Gives the speeds that a link is compared with, besides the other links of its route.
using LinkReferences = std::function<std::vector<ReferenceSpeed>(const LinkResult&)>;

/// Returns one entry for each link, in order.
std::vector<std::optional<Shortfall>> shortfallsOf(const std::vector<LinkResult>& links,
                                                   Tolerance peers, const LinkReferences& more);

/// Marks the slow cells of a matrix, and gives each GPU's result by its id. A GPU that is bad to
/// or from all of its peers is to blame alone. Any other bad link fails both of its ends. A link is
/// Inconclusive if waiting for a CPU could explain its speed.
std::map<std::string, TestResult> judgeLinks(std::vector<LinkResult>& links, Tolerance peers,
                                             const LinkReferences& more, double cpuWaitShare = 0);

}  // namespace farrier::burn
