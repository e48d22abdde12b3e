#include "controller/daemon.h"

#include <malloc.h>

#include "controller/argo.h"
#include "controller/crds.h"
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

// With an older CRD, every write of a new field would fail, perhaps in the middle of a repair. A
// controller that fails this check never becomes ready, so the old controller keeps running.
Result<> checkInstallation(kube::Connection& connection, const DaemonOptions& options) {
  const Options& own = options.controller;
  if (auto access = kube::checkAccess(connection, needs(own.ns, options.leaderElect, own.features));
      !access)
    return access;
  const auto openApi = connection.call({.path = fmt::format("/openapi/v3/apis/{}", kApiVersion)});
  // Some clusters forbid discovery. Strict validation still keeps any field from being dropped.
  if (!openApi && openApi.error().status == 403) return {};
  if (!openApi) return fail("cannot read the CRDs' schemas: {}", openApi.error().message);
  return checkSchemas(openApi->root());
}

Result<int> serve(io::SystemLoop& loop, kube::Client& client, const DaemonOptions& options,
                  io::Published& published, Extender& extender) {
  // Each period of leadership gets a new Controller, so a new leader starts from fresh lists.
  std::optional<Controller> controller;
  const kube::Dial dial = std::bind_front(kube::makeCurlTransport, std::ref(loop));
  log::Complaints complaints(loop);
  // The scheduler or a person may ask any replica, so one that does not lead keeps caches too.
  std::optional<Store> standby;
  const auto standBy = [&] {
    if (options.listen.empty() && options.dashboard.empty()) return;
    standby.emplace(
        client, complaints, options.controller.ns, options.controller.features,
        Store::Listener{
            [&](const std::string& node) { extender.follow(standby->objectsOf(node).snapshot); },
            [&] { extender.followAll(*standby); }, [] {}, [] {}, [](const std::string&) {}});
  };
  const auto setLeading = [&](bool leading) {
    log::info(leading ? "this replica is now the leader" : "this replica is no longer the leader");
    controller.reset();
    standby.reset();
    if (leading) controller.emplace(client, dial, options.controller, &extender);
    if (!leading) standBy();
  };
  client.onRestore = [&] {
    if (!controller) return;
    log::warning(
        "the API server is unreachable, or its etcd was restored; listing all objects again");
    setLeading(true);
  };
  const io::Handle forget([&] { client.onRestore = nullptr; });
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
    const Duration began = loop.monotonic();
    published.metrics.set(renderMetrics(
        controller && controller->store().synced() ? &controller->store() : nullptr, loop.now()));
    // Rendering the metrics visits every node, so it is done less often in a very large fleet.
    publishing = loop.after(std::max<Duration>(5s, 50 * (loop.monotonic() - began)), publish);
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

std::vector<kube::Need> needs(const std::string& ns, bool leaderElect, const Features& features) {
  std::vector<kube::Need> all{
      {FleetPolicy::kResource, {"list", "watch"}},
      {FleetPolicy::kResource, {"update"}, "status"},
      {FleetState::kResource, {"list", "watch", "create"}},
      {FleetState::kResource, {"update"}, "status"},
      {PowerBudget::kResource, {"list", "watch"}},
      {PowerBudget::kResource, {"update"}, "status"},
      {Maintenance::kResource, {"list", "watch"}},
      {Maintenance::kResource, {"update"}, "status"},
      {FabricTest::kResource, {"list", "watch", "create", "delete"}},
      {FabricTest::kResource, {"update"}, "status"},
      {JobRecord::kResource, {"list", "watch", "create", "update", "delete"}},
      {ReportMonth::kResource, {"list", "watch", "create", "update", "delete"}},
      {NodeReport::kResource, {"list", "watch", "delete"}},
      {GpuNode::kResource, {"list", "watch", "create", "patch", "delete"}},
      {GpuNode::kResource, {"update", "patch"}, "status"},
      {Remediation::kResource, {"list", "watch", "create", "delete"}},
      {Remediation::kResource, {"update"}, "status"},
      {GpuTest::kResource, {"get", "list", "watch", "create", "delete"}},
      {GpuTest::kResource, {"update"}, "status"},
      {GpuRecord::kResource, {"get", "create", "update"}},
      {Node::kResource, {"list", "watch"}},
      {Pod::kResource, {"list", "watch"}},
      {.resource = kube::kEvent,
       .verbs = {"create"},
       .ns = std::string(kube::EventRecorder::kNamespace)}};
  const auto addIf = [&](bool needed, std::initializer_list<kube::Need> more) {
    if (needed) all.insert(all.end(), more);
  };
  addIf(features.changeNodes(), {{Node::kResource, {"patch"}},
                                 {Node::kResource, {"patch"}, "status"},
                                 {DaemonSet::kResource, {"list", "watch"}}});
  addIf(features.runTests(),
        {{Pod::kResource, {"create", "delete"}, "", ns}, {Pod::kResource, {"get"}, "log", ns}});
  addIf(features.remediation, {{Pod::kResource, {"create"}, "eviction"},
                               {ConfigMap::kResource, {"list", "watch"}, "", ns},
                               {argo::kTemplate, {"get"}, "", ns},
                               {argo::kWorkflow, {"get", "create", "patch", "delete"}, "", ns}});
  addIf(features.maintenance, {{PodTemplate::kResource, {"get", "list", "watch"}, "", ns}});
  addIf(features.replace, {{Node::kResource, {"delete"}}});
  addIf(features.remediation || features.power, {{kSecret, {"get"}, "", ns}});
  addIf(features.idleChecks, {{KueueWorkload::kResource, {"list", "watch"}},
                              {VolcanoPodGroup::kResource, {"list", "watch"}}});
  addIf(features.jobEvents, {{kube::kEvent, {"create"}}});
  for (const Resource& owner : kOwnedKinds) addIf(features.jobEvents, {{owner, {"get"}}});
  addIf(leaderElect, {{kube::kLease, {"create"}, "", ns},
                      {kube::kLease, {"get", "update", "patch"}, "", ns, kLeaseName}});
  return all;
}

Result<int> runDaemon(DaemonOptions options) {
  // Setting the threshold stops glibc from adjusting it. Otherwise it would rise to the size of a
  // list's page, and every page's buffers would stay in the heap.
  ::mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  io::SystemLoop loop;
  options.controller.identity = uniqueIdentity(loop);
  const auto connection = kube::Connection::open(loop, options.connection);
  if (!connection) return std::unexpected(connection.error());
  io::Published published;
  Extender extender([&loop] { return loop.now(); });
  const auto health = io::serveStatus(options.listen, published, extender.routes());
  if (!health) return std::unexpected(health.error());
  if (!kube::awaitPreflight(loop, [&] { return checkInstallation(**connection, options); }))
    return 1;
  return serve(loop, (*connection)->client(), options, published, extender);
}

}  // namespace farrier::controller
