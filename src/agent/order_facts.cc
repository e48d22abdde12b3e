#include "agent/order_facts.h"

#include "kube/list.h"

namespace farrier::agent {
namespace {

struct FactReader {
  kube::Client& client;
  std::function<void(Result<decide::OrderCheckInputs>)> done;
  decide::OrderCheckInputs facts;
  io::Handle call;

  /// The callback may drop the handle, and with it this reader.
  void finish(Result<decide::OrderCheckInputs> result) {
    std::exchange(done, nullptr)(std::move(result));
  }

  template <class T>
  io::Task read(std::string fieldSelector, std::function<void(T)> keep, io::Task then) {
    const auto take = [this, keep = std::move(keep),
                       then = std::move(then)](kube::ApiResult<kube::Listing<T>> listing) {
      if (!listing) return finish(fail("{}", listing.error().message));
      for (T& object : listing->items) keep(std::move(object));
      then();
    };
    return [this, fieldSelector = std::move(fieldSelector), take] {
      call = kube::list<T>(client, fieldSelector, take);
    };
  }

  // The reads run in the reverse of the order in which they are written here. The GpuNode, which
  // has the order, is read last, so that a withdrawn order is least likely to be missed.
  void start(const std::string& node, const Order& order) {
    const std::string byName = kube::byName(node);
    io::Task next = [this] { finish(std::move(facts)); };
    next = read<GpuNode>(byName, [this](GpuNode read) { facts.gpuNode = std::move(read); }, next);
    next = read<Node>(byName, [this](Node read) { facts.node = std::move(read); }, next);
    next = read<Pod>(
        "spec.nodeName=" + node, [this](Pod pod) { facts.pods.push_back(std::move(pod)); }, next);
    next = read<Remediation>(
        kube::byName(order.remediation),
        [this](Remediation repair) { facts.remediation = std::move(repair); }, next);
    next = read<FleetState>("", [this](FleetState fleet) { facts.fleet = std::move(fleet); }, next);
    read<FleetPolicy>(
        "", [this](const FleetPolicy& policy) { facts.policies[policy.meta.name] = policy; },
        next)();
  }
};

}  // namespace

ReadOrderFacts orderFactsFrom(kube::Client& client, std::string node) {
  return [&client, node = std::move(node)](const Order& order, auto done) {
    auto reader = std::make_shared<FactReader>(client, std::move(done));
    reader->start(node, order);
    return io::Handle([reader]() mutable { reader.reset(); });
  };
}

}  // namespace farrier::agent
