#include "agent/reporter.h"

#include <nlohmann/json.hpp>

#include "kube/requests.h"

namespace farrier::agent {
namespace {

/// Removes the values whose changes are sent with the next report, but do not cause one.
NodeReportStatus withoutCounters(NodeReportStatus status) {
  status.counters.clear();
  status.power.watts.reset();
  for (RankActivity& rank : status.ranks) {
    rank.errors.clear();
    for (WorkingGpu& gpu : rank.gpus) {
      std::erase(gpu.throttledBy, "power");
      gpu = {.address = gpu.address, .throttledBy = gpu.throttledBy};
    }
  }
  return status;
}

std::map<std::string, bool> holdersIn(const Usage& usage) {
  std::map<std::string, bool> holders;
  for (const PodUsage& pod : usage.pods) holders[pod.uid] = pod.spilledBytes > 0;
  return holders;
}

bool drawsOverItsLimits(const PowerReport& power) {
  double limits = 0;
  for (const PowerDevice& device : power.devices) limits += device.limitWatts.value_or(0);
  return power.watts > limits;
}

}  // namespace

NodeReportStatus urgentPartOf(NodeReportStatus status) {
  std::erase_if(status.faults, [](const Fault& fault) { return !takesNodeOut(fault.action); });
  status.unreadable.clear();
  status.nics.clear();
  status.ranks.clear();
  status.power.watts.reset();
  if (status.power.order.empty()) status.power = {};
  status.counters.clear();
  for (Gpu& gpu : status.gpus) gpu = {.address = gpu.address, .driver = gpu.driver};
  for (Fault& fault : status.faults) {
    fault.count = 0;
    fault.lastSeen.reset();
    fault.process.clear();
  }
  return status;
}

void Reporter::sendAgain() {
  if (stored_ && due_) send();
}

void Reporter::update(NodeReportStatus status, AgentState memory) {
  memory_ = std::move(memory);
  wanted_ = std::move(status);

  if (due_) schedule();
}

void Reporter::schedule() {
  if (!stored_ || urgentPartOf(wanted_) != urgentPartOf(*stored_)) return send();
  const bool sameFaults = wanted_.faults.size() == stored_->faults.size();
  const bool wattsMoved =
      !wanted_.power.order.empty() && hasMoved(stored_->power.watts, wanted_.power.watts);
  // A draw that was measured before a cap was lowered would make the cap look ineffective, so it is
  // replaced soon.
  if (!wanted_.power.order.empty() && wanted_.power.watts && drawsOverItsLimits(stored_->power) &&
      !drawsOverItsLimits(wanted_.power))
    return sendAt(storedAt_ + 1s);
  if (withoutCounters(wanted_) == withoutCounters(*stored_) && holdersIn(usage_) == holders_)
    return sendAt(storedAt_ + (wattsMoved ? 1min : kReportInterval));
  sendAt(storedAt_ + (sameFaults ? countDelay_ : 1s));
}

void Reporter::sendAt(Duration due) {
  if (due_ == due) return;
  due_ = due;
  step_ = client_.loop().after(due - client_.loop().monotonic(), [this] {
    const bool quiet = client_.loop().monotonic() - storedAt_ > 2min;
    countDelay_ = quiet ? 1s : std::min<Duration>(countDelay_ * 2, 1min);
    send();
  });
}

void Reporter::send() {
  due_.reset();
  NodeReportStatus stamped = wanted_;
  stamped.updatedAt = client_.loop().now();
  Json body = toJson(stamped);
  body["memory"] = toJson(memory_);
  body["usage"] = toJson(usage_);
  holders_ = holdersIn(usage_);
  const Meta report{.name = nodeName_};
  const Json replaceStatus{{{"op", "add"}, {"path", "/status"}, {"value", body}}};
  step_ = client_.send(kube::jsonPatch(NodeReport::kResource, report, replaceStatus),
                       [this, report, body, status = wanted_](const kube::Reply& reply) {
                         if (reply || !reply.error().objectMissing) return sent(reply, status);
                         step_ = client_.send(
                             kube::create(NodeReport::kResource, report, {{"status", body}}),
                             [this, status](const kube::Reply& created) { sent(created, status); });
                       });
}

void Reporter::sent(const kube::Reply& reply, const NodeReportStatus& status) {
  if (!reply) {
    complaints_.add(reply.error().message);
    step_ = client_.loop().after(backoff_.next(client_.loop()), [this] { send(); });
    return;
  }
  backoff_.reset();
  stored_ = status;

  storedAt_ = client_.loop().monotonic();
  schedule();
}

}  // namespace farrier::agent
