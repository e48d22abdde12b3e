#include "sim/job.h"

#include <nlohmann/json.hpp>

namespace farrier::sim {

void Job::tick(kube::Cache<SimPod>& pods) {
  const auto isMine = [&](const auto& entry) {
    return entry.second.job == name_ && !entry.second.terminating;
  };
  if (call_ || std::ranges::any_of(pods.all(), isMine)) return;

  Json container{{"name", "train"}, {"image", "simulated"}};
  container["resources"]["limits"][std::string(vendor_.resource)] = std::to_string(gpus_);
  Json pod;
  pod["metadata"]["labels"][std::string(kJobLabel)] = name_;
  pod["spec"] = {{"containers", Json::array({container})}, {"nodeSelector", {{"pool", "sim"}}}};
  const Meta meta{.name = fmt::format("{}-{}", name_, attempt_), .ns = "default"};
  call_ = client_.send(kube::create(Pod::kResource, meta, pod),
                       [this, &pods](const kube::Reply& reply) {
                         call_ = {};
                         if (!reply && !reply.error().isConflict())
                           return complaints_.add(reply.error().message);
                         ++attempt_;
                         if (reply) pods.observe(fromJson<SimPod>(reply->root()));
                       });
}

}  // namespace farrier::sim
