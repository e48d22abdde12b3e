#include "agent/agent.h"

#include "base/version.h"
#include "host/gpus.h"

namespace farrier::agent {
namespace {

constexpr Duration kTickInterval = 2s;
/// Drivers bind some time after boot.
constexpr Duration kInventoryInterval = 30s;

}  // namespace

Agent::Agent(const Services& services, Options options, const host::RuleBook& rules, StateFile file)
    : loop_(services.client.loop()),
      options_(std::move(options)),
      file_(std::move(file)),
      complaints_(loop_),
      reporter_(services.client, complaints_, options_.nodeName),
      follower_(loop_, services.watchReadable, options_.hostRoot, rules, file_,
                [this] { publish(); }),
      orders_(services.client, complaints_, services.runProcess, file_, options_.nodeName,
              options_.rebootCommand, [this] { publish(); }),
      records_(
          services.client, complaints_,
          [this](const GpuNode*, const GpuNode* now) { takeRecord(now); }, [] {},
          kube::byName(options_.nodeName)) {
  tick();
}

void Agent::tick() {
  ticker_ = loop_.after(kTickInterval, [this] { tick(); });
  if (loop_.monotonic() >= nextInventory_) {
    nextInventory_ = loop_.monotonic() + kInventoryInterval;
    gpus_ = host::findGpus(options_.hostRoot);
  }
  follower_.poll();
}

void Agent::takeRecord(const GpuNode* record) {
  orders_.consider(record == nullptr ? std::vector<Order>() : record->spec.orders);
  if (record != nullptr) dismiss(file_.state, record->status.dismissed);
  publish();
}

void Agent::publish() {
  if (follower_.isReplaying()) return;
  const AgentState& state = file_.state;
  NodeReportStatus status{.bootId = state.bootId,
                          .agentVersion = kVersion,
                          .gpus = gpus_.value_or(std::vector<Gpu>()),
                          .faults = state.faults,
                          .orders = orders_.results()};
  sortGravestFirst(status.faults);
  if (!follower_.problem().empty()) status.blindSpots.push_back(printable(follower_.problem()));
  if (!gpus_) status.blindSpots.push_back(printable(gpus_.error().message));
  if (state.bootId.empty()) status.blindSpots.emplace_back("cannot read the boot id");
  for (const std::string& spot : status.blindSpots) complaints_.add(spot);

  // Where history ends must be on disk before anyone hears of it. Later saves wait for the report,
  // which a sync would delay; the log replays whatever a crash takes from them.
  if (file_.isFirstStart() && follower_.problem().empty()) {
    save();
  } else if (!file_.isFirstStart() && !saving_ &&
             (state.faults != saved_.faults || state.bootId != saved_.bootId)) {
    saving_ = loop_.after(250ms, [this] { save(); });
  }
  reporter_.update(std::move(status));
}

void Agent::save() {
  saving_ = {};
  if (const auto saved = file_.save(); !saved) return complaints_.add(saved.error().message);
  saved_ = file_.state;
}

}  // namespace farrier::agent
