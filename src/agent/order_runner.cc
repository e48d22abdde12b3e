#include "agent/order_runner.h"

#include "agent/recall.h"
#include "base/text.h"

namespace farrier::agent {
namespace {

/// An order is valid for only one boot. By the time its id drops off this list, it is refused for
/// naming an earlier boot.
constexpr std::size_t kOrdersKept = 32;
constexpr Duration kCommandTimeout = 10min;
/// If the final check takes longer than this, the objects that it read first may be out of date.
constexpr Duration kLongestCheck = 15s;

std::string describeFailure(std::string_view act, const Result<io::Exit>& exit) {
  if (!exit) return exit.error().message;
  return fmt::format("the {} command exited with {}: {}", act, exit->code,
                     trim(exit->errors.empty() ? exit->output : exit->errors));
}

/// The vendors' own daemons, as the kernel names a process. They have no work on a GPU to lose.
constexpr std::array<std::string_view, 7> kMonitors{
    "nv-hostengine", "dcgm-exporter", "nvidia-persiste", "nvidia-device-p", "gpuagent",
    "rdcd",          "xpumd"};

/// Why a reset of `gpus` could kill something; empty if it could not.
std::string whyResetIsUnsafe(const std::vector<std::string>& gpus, const HostSample& sample) {
  for (const MemoryHolder& holder : sample.holders) {
    if (contains(kMonitors, holder.process)) continue;
    if (contains(gpus, holder.gpu)) {
      return fmt::format("process {} (pid {}) is using {}", shorten(printable(holder.process), 80),
                         holder.pid, holder.gpu);
    }
  }
  // NVIDIA's own tool refuses a GPU that is in use. The others' resets kill whatever is there.
  const bool mustKnow = std::ranges::any_of(sample.gpus, [&](const GpuState& gpu) {
    return gpu.vendor != "nvidia" && contains(gpus, gpu.address);
  });
  const bool knows = sample.search && sample.search->readEveryClient;
  return mustKnow && !knows ? "it cannot see which processes use the GPU" : "";
}

}  // namespace

OrderRunner::OrderRunner(io::Loop& loop, log::Complaints& complaints, io::ProcessRunner runProcess,
                         ReadOrderFacts readFacts, Observer& observer, EvidenceCollector& evidence,
                         Options options, std::function<NodeReportStatus()> currentStatus)
    : loop_(loop),
      complaints_(complaints),
      runProcess_(std::move(runProcess)),
      readFacts_(std::move(readFacts)),
      observer_(observer),
      evidence_(evidence),
      options_(std::move(options)),
      currentStatus_(std::move(currentStatus)) {}

void OrderRunner::consider(const GpuNode& gpuNode) {
  overrides_ = gpuNode.status.faultOverrides;
  const auto& orders = gpuNode.spec.orders;
  const auto fresh = std::ranges::find_if(orders, [&](const Order& order) {
    return findBy(observer_.state().orders, &OrderResult::id, order.id) == nullptr;
  });
  const Order next = fresh == orders.end() ? Order{} : *fresh;
  if (std::exchange(order_, next) == next) return;
  checking_ = {};
  if (fresh == orders.end()) return;
  if (!isInDoubt(order_, observer_.state())) {
    checking_ = loop_.after(kFenceDelay, [this] {
      checking_ = evidence_.keepBeforeRemedy(order_.expiresAt, [this] { check(); });
    });
  } else if (noteStart()) {
    // If the order was not carried out, the step times out, as it does after a crash just before
    // the command.
    noteEnd(order_.id, OrderOutcome::Started,
            "the agent lost its state and may already have carried out this order, so it does not "
            "repeat it");
  }
}

std::vector<OrderResult> OrderRunner::results() const {
  auto results = observer_.state().orders;
  if (declined_) results.push_back(*declined_);
  return results;
}

// For a reset, a new sample then shows which processes have the GPU open.
void OrderRunner::check() {
  checkBeganAt_ = loop_.monotonic();
  checking_ = readFacts_(order_, [this](Result<decide::OrderCheckInputs> facts) {
    if (!facts) {
      complaints_.add(facts.error().message);
      checking_ = loop_.after(2s, [this] { check(); });
      return;
    }
    facts_ = std::move(*facts);
    if (order_.action != OrderAction::ResetGpu || resetting_) return decide();
    checking_ = observer_.afterFreshSample([this] { decide(); });
  });
}

std::string OrderRunner::whyUnable() const {
  const bool isReset = order_.action == OrderAction::ResetGpu;
  if ((isReset ? options_.resetCommand : options_.rebootCommand).empty())
    return fmt::format("it has no --{}-command", isReset ? "reset" : "reboot");
  if (observer_.state().ordersLostInBoot == observer_.state().bootId)
    return "its state was lost, so it cannot tell whether it has already tried";
  if (!isReset) return {};
  if (resetting_) return "an earlier reset has not ended";
  const HostSample& sample = observer_.sample();
  // The addresses are passed to a shell, so only addresses that the host itself reported are
  // accepted.
  for (const std::string& address : order_.gpus) {
    if (sample.gpu(address) == nullptr)
      return fmt::format("there is no GPU at {}", printable(address));
  }
  if (order_.gpus.empty()) return "the order names no GPU";
  return whyResetIsUnsafe(resetWith(order_.gpus, facts_.report.status.gpus), sample);
}

void OrderRunner::decide() {
  if (loop_.monotonic() - checkBeganAt_ > kLongestCheck) {
    complaints_.add(
        "the final check before an order took too long, so the agent repeats the check");
    return check();
  }
  facts_.report.status = currentStatus_();
  if (auto objection = decide::objectionTo(order_, facts_, loop_.now()); !objection.empty()) {
    decline(OrderOutcome::Refused, std::move(objection));
  } else if (auto why = whyUnable(); !why.empty()) {
    decline(OrderOutcome::Failed, std::move(why));
  } else if (noteStart()) {
    // The command starts before anything else is done: a crash in between would lose it.
    order_.action == OrderAction::ResetGpu ? reset() : reboot();
    log::info(fmt::format("carrying out order {}", order_.id));
    declined_.reset();
    observer_.changed();
  }
  facts_ = {};
}

bool OrderRunner::noteStart() {
  auto& done = observer_.file().state.orders;
  if (done.size() >= kOrdersKept) done.erase(done.begin());
  done.push_back({order_.id, OrderOutcome::Started, "", loop_.now()});
  const auto saved = observer_.file().save();
  if (saved) return true;
  done.pop_back();
  decline(OrderOutcome::Failed, saved.error().message);
  return false;
}

void OrderRunner::reboot() {
  rebootCommand_ =
      runProcess_({.argv = {"/bin/sh", "-c", options_.rebootCommand}, .timeout = kCommandTimeout},
                  [this, id = order_.id](const Result<io::Exit>& exit) {
                    // A shutdown that works may well kill the command that asked for it.
                    if (exit && (exit->code == 0 || exit->code > 128)) return;
                    noteEnd(id, OrderOutcome::Failed, describeFailure("reboot", exit));
                  });
}

void OrderRunner::reset() {
  const auto& gpus = facts_.report.status.gpus;
  // One reset serves a whole hive.
  std::vector<std::string> targets;
  for (const std::string& address : order_.gpus) {
    if (!contains(resetWith(targets, gpus), address)) targets.push_back(address);
  }
  resetting_ = true;
  observer_.letGoOfGpus();
  resetCommand_ = runProcess_(
      {.argv = {"/bin/sh", "-c", options_.resetCommand},
       .environment = {{"FARRIER_GPUS", join(targets, " ")}},
       .timeout = kCommandTimeout},
      [this, id = order_.id, affected = resetWith(targets, gpus)](const Result<io::Exit>& exit) {
        const bool worked = exit && exit->code == 0;
        const std::string why = worked ? "" : describeFailure("reset", exit);
        // The report that says Done must show the GPUs as they are after the reset.
        resetCommand_ = observer_.afterFreshSample([this, id, worked, why] {
          resetting_ = false;
          noteEnd(id, worked ? OrderOutcome::Done : OrderOutcome::Failed, why);
        });
        if (worked) observer_.noteReset(affected, overrides_);
      });
}

void OrderRunner::noteEnd(const std::string& orderId, OrderOutcome outcome, std::string_view why) {
  if (!why.empty()) log::error(why);
  if (OrderResult* result = findBy(observer_.file().state.orders, &OrderResult::id, orderId)) {
    result->outcome = outcome;
    result->message = shorten(printable(why), 300);
  }
  if (const auto saved = observer_.file().save(); !saved) complaints_.add(saved.error().message);
  observer_.changed();
}

void OrderRunner::decline(OrderOutcome outcome, std::string why) {
  log::warning(fmt::format("not carrying out order {}: {}", order_.id, why));
  declined_ = {order_.id, outcome, std::move(why), loop_.now()};
  observer_.changed();
}

}  // namespace farrier::agent
