#pragma once

#include <string_view>

namespace farrier::kube {

inline constexpr std::string_view kHowToUpdateCrds =
    "Helm does not upgrade CRDs, so run `helm show crds CHART | kubectl apply --server-side "
    "--force-conflicts -f -` with this release's chart";

}  // namespace farrier::kube
