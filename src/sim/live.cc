#include "sim/live.h"

#include <list>

#include "kube/preflight.h"
#include "model/node.h"
#include "sim/job.h"
#include "sim/kubelet.h"
#include "sim/meter.h"
#include "sim/node_server.h"
#include "sim/trainer.h"

namespace farrier::sim {
namespace {

constexpr const char* kUsualTelemetry = "127.0.0.1:18080";

class Fleet {
 public:
  Fleet(kube::Client& client, const LiveOptions& options, Meter& meter)
      : client_(client),
        options_(options),
        meter_(meter),
        complaints_(client.loop()),
        pods_(client, complaints_, [](auto*, auto*) {}, [this] { tick(); }) {}

  Result<> addNode(std::size_t index) {
    const Vendor& vendor = kVendors.at(index % kVendors.size());
    const auto name = fmt::format("{}-{}", vendor.name, (index / kVendors.size()) + 1);
    if (options_.jobs)
      jobs_.emplace_back(client_, complaints_, fmt::format("train{}", index + 1), vendor,
                         options_.gpus);
    return kubelets_.emplace_back(client_, complaints_, options_, name, vendor)
        .machine()
        .build(vendor, options_.gpus);
  }

  Result<> deliver(std::size_t number, const std::string& fault) {
    const Vendor& vendor = *findBy(kVendors, &Vendor::name, "amd");
    const Machine& machine =
        kubelets_
            .emplace_back(client_, complaints_, options_, fmt::format("new-{}", number), vendor,
                          Kubelet::Role::New)
            .machine();
    if (io::exists(machine.file("address"))) return {};
    auto ready = machine.build(vendor, options_.gpus);
    // The address is from a range that is reserved for documentation.
    if (ready) ready = machine.cable(fmt::format("192.0.2.{}", number));
    if (!ready || fault == "ok") return ready;
    const auto injection = parseEnum<Injection>(fault);
    return injection
               ? machine.inject(*injection)
               : fail("{} is neither ok nor a fault that `farrier-sim inject --help` lists", fault);
  }

  Result<> addTrainer(int number) {
    const Vendor& vendor = *findBy(kVendors, &Vendor::name, "nvidia");
    const Machine& machine =
        kubelets_
            .emplace_back(client_, complaints_, options_, fmt::format("gpu-{}", number), vendor,
                          Kubelet::Role::Trainer)
            .machine();
    auto ready = machine.build(vendor, options_.gpus);
    if (ready) ready = machine.cable(fmt::format("198.51.100.{}", number));
    return ready ? showActivity(machine, options_.gpus, Activity::Idle) : ready;
  }

 private:
  void tick() {
    ticker_ = client_.loop().after(100ms, [this] { tick(); });
    std::map<std::string, std::vector<const SimPod*>> byNode;
    for (const auto& [key, pod] : pods_.all()) byNode[pod.nodeName].push_back(&pod);
    for (Kubelet& kubelet : kubelets_) kubelet.tick(byNode[kubelet.name()]);
    for (Job& job : jobs_) job.tick(pods_);
    if (ticks_++ % 3 != 0) return;
    const auto works = [](const SimPod* pod) {
      return pod->usesGpu && pod->phase == PodPhase::Running;
    };
    const bool isHung = std::ranges::any_of(kubelets_, [](const Kubelet& kubelet) {
      return kubelet.machine().hasFault(Injection::StuckRank);
    });
    for (const Kubelet& kubelet : kubelets_) {
      const Machine& machine = kubelet.machine();
      const bool isBusy = std::ranges::any_of(byNode[kubelet.name()], works);
      meter_.read(machine, kubelet.vendor(), options_.gpus, isBusy, client_.loop().now());
      if (!kubelet.isTrainer()) continue;
      Activity activity = isHung ? Activity::Waiting : Activity::Working;
      if (!isBusy || machine.hasFault(Injection::StuckRank)) activity = Activity::Idle;
      if (const auto shown = showActivity(machine, options_.gpus, activity); !shown)
        complaints_.add(shown.error().message);
    }
  }

  kube::Client& client_;
  const LiveOptions& options_;
  Meter& meter_;
  std::int64_t ticks_ = 0;
  log::Complaints complaints_;
  kube::Cache<SimPod> pods_;
  std::list<Kubelet> kubelets_;
  std::list<Job> jobs_;
  io::Handle ticker_;
};

}  // namespace

Result<int> runLive(LiveOptions options) {
  io::SystemLoop loop;
  const auto connection = kube::Connection::open(loop, options.connection);
  if (!connection) return std::unexpected(connection.error());
  const std::vector<kube::Need> needs{{Node::kResource, {"create"}},
                                      {Node::kResource, {"patch"}, "status"},
                                      {Pod::kResource, {"list", "watch", "create", "delete"}},
                                      {Pod::kResource, {"patch"}, "status"}};
  if (!kube::awaitAccess(loop, **connection, needs)) return 1;

  Meter meter(loop.now());
  io::Published status;
  status.ready = true;
  io::Routes routes = meter.routes();
  routes.gets["/metrics/"] = std::bind_front(metricsOfAgent, options.dir);
  const auto server =
      io::serveStatus(options.listen.empty() ? kUsualTelemetry : options.listen, status, routes);
  if (!server && !options.listen.empty()) return std::unexpected(server.error());
  // Several simulators may share one cluster's nodes.
  if (!server) log::warning("cannot serve telemetry: " + server.error().message);

  const auto logs = options.kubeletKey.empty() ? io::Serving() : servePodLogs(options);
  if (!logs) return std::unexpected(logs.error());
  options.kubeletPort = logs->port;

  Fleet fleet((*connection)->client(), options, meter);
  for (int index = 0; index < options.nodes; ++index) {
    const auto added = fleet.addNode(static_cast<std::size_t>(index));
    if (!added) return std::unexpected(added.error());
  }
  for (std::size_t number = 0; const std::string& fault : options.delivery) {
    if (const auto added = fleet.deliver(++number, fault); !added)
      return std::unexpected(added.error());
  }
  for (int number = 1; number <= options.trainers; ++number) {
    if (const auto added = fleet.addTrainer(number); !added) return std::unexpected(added.error());
  }
  log::info(
      fmt::format("simulating {}, with their files in {}",
                  counted(options.nodes + options.trainers + std::ssize(options.delivery), "node"),
                  options.dir.string()));
  bool stopping = false;
  const io::Handle shutdown = loop.onShutdownSignal([&] { stopping = true; });
  loop.runUntil([&] { return stopping; });
  return 0;
}

}  // namespace farrier::sim
