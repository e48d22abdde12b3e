#include "controller/daemon.h"

#include "controller/argo.h"
#include "controller/dashboard/site.h"
#include "controller/metrics.h"
#include "io/status_server.h"
#include "kube/curl_transport.h"
#include "kube/leader_election.h"

namespace farrier::controller {
namespace {

constexpr const char* kLeaseName = "farrier-controller";

std::string uniqueIdentity(io::Loop& loop) {
  const auto host = io::readValue("/proc/sys/kernel/hostname");
  return fmt::format("{}_{:012x}", host, static_cast<std::uint64_t>(loop.random() * 0x1p48));
}

const Store* syncedStore(const std::optional<Controller>& controller,
                         const std::optional<Store>& standby) {
  const Store* store = standby ? &*standby : nullptr;
  if (controller) store = &controller->store();
  return store != nullptr && store->synced() ? store : nullptr;
}

Result<> openDashboard(Dashboard& dashboard, const std::string& address) {
  if (address.empty()) return {};
  const auto port = dashboard.serve(address);
  if (!port) return std::unexpected(port.error());
  log::info(fmt::format("the dashboard is on port {}", *port));
  return {};
}

Result<int> serve(io::SystemLoop& loop, kube::Client& client, const DaemonOptions& options,
                  io::Published& published, Extender& extender) {
  // Each term has a controller of its own, so a new leader starts from fresh lists.
  std::optional<Controller> controller;
  const kube::Dial dial = std::bind_front(kube::makeCurlTransport, std::ref(loop));
  log::Complaints complaints(loop);
  // The scheduler or a person may ask any replica, so one that does not lead keeps caches too.
  std::optional<Store> standby;
  const auto standBy = [&] {
    if (options.listen.empty() && options.dashboard.empty()) return;
    standby.emplace(
        client, complaints, options.controller.ns,
        Store::Listener{[&](const std::string& node) { extender.follow(standby->snapshot(node)); },
                        [&] { extender.followAll(*standby); }, [] {}, [] {}});
  };
  const auto setLeading = [&](bool leading) {
    log::info(leading ? "deciding for the fleet" : "no longer the leader");
    controller.reset();
    standby.reset();
    if (leading) controller.emplace(client, dial, options.controller, &extender);
    if (!leading) standBy();
  };
  Dashboard dashboard(loop, client, [&] { return syncedStore(controller, standby); });
  if (const auto opened = openDashboard(dashboard, options.dashboard); !opened)
    return std::unexpected(opened.error());
  std::optional<kube::LeaderElection> election;
  if (options.leaderElect) {
    log::info("waiting to be the leader");
    standBy();
    election.emplace(
        client, complaints,
        kube::LeaderElection::Options{{.name = kLeaseName, .ns = options.controller.ns},
                                      options.controller.identity,
                                      std::chrono::seconds(options.leaseSeconds)},
        setLeading);
  } else {
    setLeading(true);
  }

  io::Handle publishing;
  const io::Task publish = [&] {
    publishing = loop.after(5s, publish);
    published.metrics.set(renderMetrics(
        controller && controller->store().synced() ? &controller->store() : nullptr, loop.now()));
  };
  if (!options.listen.empty()) publish();

  bool stopped = false;
  const io::Handle shutdown = loop.onShutdownSignal([&] {
    stopped = !election;
    if (election) election->resign([&] { stopped = true; });
  });
  loop.runUntil([&] {
    published.ready = controller ? controller->store().synced() : !standby || standby->synced();
    return stopped;
  });
  return 0;
}

}  // namespace

std::vector<kube::Need> needs(const std::string& ns, bool leaderElect) {
  std::vector<kube::Need> all{
      {FleetPolicy::kResource, {"list", "watch"}},
      {FleetPolicy::kResource, {"update"}, "status"},
      {FleetState::kResource, {"list", "watch", "create"}},
      {FleetState::kResource, {"update"}, "status"},
      {PowerBudget::kResource, {"list", "watch"}},
      {PowerBudget::kResource, {"update"}, "status"},
      {.resource = ConfigMap::kResource, .verbs = {"list", "watch"}, .ns = ns},
      {.resource = kSecret, .verbs = {"get"}, .ns = ns},
      {.resource = argo::kTemplate, .verbs = {"get"}, .ns = ns},
      {.resource = argo::kWorkflow, .verbs = {"get", "create", "patch", "delete"}, .ns = ns},
      {NodeReport::kResource, {"list", "watch", "delete"}},
      {GpuNode::kResource, {"list", "watch", "create", "patch", "delete"}},
      {GpuNode::kResource, {"update"}, "status"},
      {Remediation::kResource, {"list", "watch", "create", "delete"}},
      {Remediation::kResource, {"update"}, "status"},
      {GpuTest::kResource, {"get", "list", "watch", "create", "delete"}},
      {GpuTest::kResource, {"update"}, "status"},
      {GpuRecord::kResource, {"get", "create", "update"}},
      {KueueWorkload::kResource, {"list", "watch"}},
      {VolcanoPodGroup::kResource, {"list", "watch"}},
      {Node::kResource, {"list", "watch", "patch"}},
      {Node::kResource, {"patch"}, "status"},
      {Pod::kResource, {"list", "watch"}},
      {Pod::kResource, {"create"}, "eviction"},
      {.resource = Pod::kResource, .verbs = {"create", "delete"}, .ns = ns},
      {Pod::kResource, {"get"}, "log", ns},
      {.resource = kube::kEvent,
       .verbs = {"create"},
       .ns = std::string(kube::EventRecorder::kNamespace)}};
  if (leaderElect) {
    all.push_back({.resource = kube::kLease, .verbs = {"create"}, .ns = ns});
    all.push_back({.resource = kube::kLease,
                   .verbs = {"get", "update", "patch"},
                   .ns = ns,
                   .name = kLeaseName});
  }
  return all;
}

Result<int> runDaemon(DaemonOptions options) {
  io::SystemLoop loop;
  options.controller.identity = uniqueIdentity(loop);
  const auto connection = kube::Connection::open(loop, options.connection);
  if (!connection) return std::unexpected(connection.error());
  io::Published published;
  Extender extender([&loop] { return loop.now(); });
  const auto health = io::serveStatus(options.listen, published, extender.routes());
  if (!health) return std::unexpected(health.error());
  if (!kube::awaitAccess(loop, **connection, needs(options.controller.ns, options.leaderElect)))
    return 1;
  return serve(loop, (*connection)->client(), options, published, extender);
}

}  // namespace farrier::controller
