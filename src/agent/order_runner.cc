#include "agent/order_runner.h"

#include "base/text.h"
#include "kube/list.h"

namespace farrier::agent {
namespace {

/// An order names one boot, so an id that has dropped off this list is refused for that.
constexpr std::size_t kOrdersKept = 32;

}  // namespace

OrderRunner::OrderRunner(kube::Client& client, log::Complaints& complaints,
                         io::ProcessRunner runProcess, host::StateFile& file, std::string nodeName,
                         std::string rebootCommand, io::Task onResult)
    : client_(client),
      complaints_(complaints),
      runProcess_(std::move(runProcess)),
      file_(file),
      nodeName_(std::move(nodeName)),
      rebootCommand_(std::move(rebootCommand)),
      onResult_(std::move(onResult)) {}

void OrderRunner::consider(const std::vector<Order>& orders) {
  const auto& done = file_.state.orders;
  const auto fresh = std::ranges::find_if(orders, [&](const Order& order) {
    return std::ranges::find(done, order.id, &OrderResult::id) == done.end();
  });
  const Order next = fresh == orders.end() ? Order{} : *fresh;
  if (std::exchange(order_, next) == next) return;
  checking_ = {};
  if (fresh != orders.end()) check();
}

std::vector<OrderResult> OrderRunner::results() const {
  auto results = file_.state.orders;
  if (declined_) results.push_back(*declined_);
  return results;
}

template <class T>
void OrderRunner::read(const std::string& fieldSelector, std::function<void(T)> keep,
                       io::Task then) {
  checking_ = kube::list<T>(client_, fieldSelector,
                            [this, keep = std::move(keep),
                             then = std::move(then)](kube::ApiResult<kube::Listing<T>> listing) {
                              if (!listing) {
                                complaints_.add(listing.error().message);
                                checking_ = client_.loop().after(2s, [this] { check(); });
                                return;
                              }
                              for (T& object : listing->items) keep(std::move(object));
                              then();
                            });
}

// The order itself is read last, so that its withdrawal has the least time to go unseen.
void OrderRunner::check() {
  facts_ = {};
  const auto readOrder = [this] {
    read<GpuNode>(
        kube::byName(nodeName_), [this](GpuNode record) { facts_.record = std::move(record); },
        [this] { decide(); });
  };
  const auto readNode = [this, readOrder] {
    read<Node>(
        kube::byName(nodeName_), [this](Node node) { facts_.node = std::move(node); }, readOrder);
  };
  const auto readPods = [this, readNode] {
    read<Pod>(
        "spec.nodeName=" + nodeName_, [this](Pod pod) { facts_.pods.push_back(std::move(pod)); },
        readNode);
  };
  read<FleetPolicy>(
      "", [this](const FleetPolicy& policy) { facts_.policies[policy.meta.name] = policy; },
      readPods);
}

void OrderRunner::decide() {
  const AgentState& state = file_.state;
  facts_.ownBootId = state.bootId;
  if (auto objection = decide::objectionTo(order_, std::exchange(facts_, {}), client_.loop().now());
      !objection.empty()) {
    return decline(OrderOutcome::Refused, std::move(objection));
  }
  if (rebootCommand_.empty()) return decline(OrderOutcome::Failed, "it has no --reboot-command");
  if (state.ordersLostInBoot == state.bootId) {
    return decline(OrderOutcome::Failed,
                   "its state was lost, so it cannot tell whether it has already tried");
  }
  reboot();
}

void OrderRunner::reboot() {
  auto& done = file_.state.orders;
  if (done.size() >= kOrdersKept) done.erase(done.begin());
  done.push_back({order_.id, OrderOutcome::Started, "", client_.loop().now()});
  if (const auto saved = file_.save(); !saved) {
    done.pop_back();
    return decline(OrderOutcome::Failed, saved.error().message);
  }
  // The command starts before anything else is done: a crash in between would lose the reboot.
  command_ =
      runProcess_({.argv = {"/bin/sh", "-c", rebootCommand_}, .timeout = 10min},
                  [this, id = order_.id](const Result<io::Exit>& exit) { commandEnded(id, exit); });
  log::info(fmt::format("rebooting for order {}", order_.id));
  declined_.reset();
  onResult_();
}

void OrderRunner::commandEnded(const std::string& orderId, const Result<io::Exit>& exit) {
  // A shutdown that works may well kill the command that asked for it.
  if (exit && (exit->code == 0 || exit->code > 128)) return;
  const auto why =
      exit ? fmt::format("the reboot command exited with {}: {}", exit->code, trim(exit->errors))
           : exit.error().message;
  log::error(why);
  for (OrderResult& result : file_.state.orders) {
    if (result.id != orderId) continue;
    result.outcome = OrderOutcome::Failed;
    result.message = shorten(printable(why), 300);
  }
  if (const auto saved = file_.save(); !saved) complaints_.add(saved.error().message);
  onResult_();
}

void OrderRunner::decline(OrderOutcome outcome, std::string why) {
  log::warning(fmt::format("not rebooting for order {}: {}", order_.id, why));
  declined_ = {order_.id, outcome, std::move(why), client_.loop().now()};
  onResult_();
}

}  // namespace farrier::agent
