#include "controller/store.h"

#include "controller/mapping_source.h"
#include "controller/own_recipes.h"
#include "controller/unknown_codes.h"
#include "decide/policies.h"

namespace farrier::controller {
namespace {

template <class T>
std::string nameIn(const T* before, const T* after) {
  using kube::metaOf;
  return metaOf(*(after != nullptr ? after : before)).name;
}

int waitsForPerformance(const Pod& pod) {
  return pod.nodeName.empty() && !pod.terminating && !pod.isFinished() && pod.load.performance ? 1
                                                                                               : 0;
}

template <class T>
std::vector<const T*> filedUnder(const std::map<std::string, std::vector<const T*>>& index,
                                 const std::string& node) {
  const auto found = index.find(node);
  return found == index.end() ? std::vector<const T*>() : found->second;
}

template <class Map>
void addKeys(const Map& map, std::set<std::string>& keys) {
  for (const auto& [key, value] : map) keys.insert(key);
}

}  // namespace

Store::Store(kube::Client& client, log::Complaints& complaints, std::string ownNamespace,
             Features features, Listener listener)
    : client_(client),
      complaints_(complaints),
      ownNamespace_(std::move(ownNamespace)),
      features_(features),
      listener_(std::move(listener)) {
  const auto namedAfterNode = [this](const auto* before, const auto* after) {
    changed(nameIn(before, after));
  };
  open<Node>(namedAfterNode);
  open<NodeReport>(namedAfterNode);
  open<GpuNode>(namedAfterNode);
  open<Remediation>([this](auto* before, auto* after) { onRemediation(before, after); });
  open<GpuTest>([this](auto* before, auto* after) { onTest(before, after); });
  open<Pod>([this](auto* before, auto* after) { onPod(before, after); });
  open<Maintenance>([this](auto* before, auto* after) { onMaintenance(before, after); });
  open<FabricTest>([this](auto* before, auto* after) { onFabricTest(before, after); });
  open<JobRecord>([this](auto* before, auto* after) { onJobRecord(before, after); });
  open<ReportMonth>([](auto*, auto*) {});
  const auto onPodTemplate = [this](const PodTemplate* /*before*/, const PodTemplate* /*after*/) {
    if (!synced_) return;
    for (const auto& [name, each] : cache<Maintenance>().all())
      listener_.onMaintenanceChanged(name);
  };
  if (features_.maintenance) open<PodTemplate>(onPodTemplate, ownNamespace_);
  open<FleetPolicy>([this](auto*, auto*) { resolvePolicies(); });
  const auto onFleetWide = [this](const auto* before, const auto* after) {
    const bool onlyStatus = before != nullptr && after != nullptr &&
                            before->meta.uid == after->meta.uid &&
                            before->meta.generation == after->meta.generation;
    if (synced_ && !onlyStatus) listener_.onAllChanged();
  };
  open<FleetState>(onFleetWide);
  open<PowerBudget>(onFleetWide);
  const auto onDaemonSet = [onFleetWide](const DaemonSet* before, const DaemonSet* after) {
    const bool upgradeMoved = before != nullptr && after != nullptr &&
                              before->isUpgradingDriver != after->isUpgradingDriver;
    onFleetWide(upgradeMoved ? nullptr : before, after);
  };
  if (features_.changeNodes()) open<DaemonSet>(onDaemonSet);
  const auto onConfigMap = [this](const ConfigMap* before, const ConfigMap* after) {
    const auto usesIt = [&](const auto& entry) {
      const auto& source = entry.second.remediation.mappingsFrom;
      return source && source->name == nameIn(before, after);
    };
    if (std::ranges::any_of(policies_, usesIt)) resolvePolicies();
  };
  if (features_.remediation) open<ConfigMap>(onConfigMap, ownNamespace_);
}

template <class T>
void Store::open(typename kube::Cache<Stored<T>>::OnChange onChange, const std::string& ns) {
  std::get<CacheOf<T>>(caches_) = std::make_unique<kube::Cache<Stored<T>>>(
      client_, complaints_, std::move(onChange), [this] { checkSynced(); }, "", ns);
}

template <class T>
void Store::refile(Index<T>& index, const T* object, const std::string& from,
                   const std::string& to) {
  if (from != to && !from.empty()) {
    std::erase(index[from], object);
    if (index[from].empty()) index.erase(from);
    changed(from);
  }
  if (to.empty()) return;
  if (from != to) index[to].push_back(object);
  changed(to);
}

void Store::onRemediation(const Packed<Remediation>* before, const Packed<Remediation>* after) {
  const auto nodeOf = [](const Packed<Remediation>* packed) {
    return packed == nullptr ? std::string() : packed->unpack().spec.nodeName;
  };
  refile(remediations_, after != nullptr ? after : before, nodeOf(before), nodeOf(after));
}

Pod Store::unpackPod(const Packed<Pod>* packed) const {
  Pod pod = packed == nullptr ? Pod() : packed->unpack();
  if (!pod.isTestPod(ownNamespace_)) pod.test.reset();
  return pod;
}

void Store::changed(const std::string& node) const {
  if (synced_) listener_.onNodeChanged(node);
}

void Store::noteDemand(const std::string& name, std::vector<Demand> demands) {
  const bool waits = !demands.empty();
  pendingWork_.put(name, std::move(demands), client_.loop().now());
  if (waits && synced_) listener_.onDemand();
}

void Store::onPod(const Packed<Pod>* packedBefore, const Packed<Pod>* packedAfter) {
  const Pod before = unpackPod(packedBefore);
  const Pod after = unpackPod(packedAfter);
  const bool wasRunning = before.usesGpu && !before.nodeName.empty() && !before.isFinished();
  const bool isSamePod = before.meta.uid == after.meta.uid;
  if (wasRunning && (!isSamePod || after.isFinished()) && listener_.onGpuPodEnded)
    listener_.onGpuPodEnded(isSamePod ? after : before);
  refile(pods_, packedAfter != nullptr ? packedAfter : packedBefore, before.home(), after.home());
  refileInJobs(packedAfter != nullptr ? packedAfter : packedBefore, jobRecordOf(before),
               jobRecordOf(after));
  const int more = waitsForPerformance(after) - waitsForPerformance(before);
  waitingPerformancePods_ += more;
  if (more != 0 && synced_) listener_.onPerformanceDemand();
  const Pod& pod = packedAfter != nullptr ? after : before;
  if (pod.test || (!before.demand && !after.demand)) return;
  noteDemand("pod " + pod.meta.key(),
             after.demand ? std::vector{*after.demand} : std::vector<Demand>());
}

void Store::onTest(const GpuTest* before, const GpuTest* after) {
  const GpuTest* test = after != nullptr ? after : before;
  refile(tests_, test, before == nullptr ? "" : before->spec.nodeName,
         after == nullptr ? "" : after->spec.nodeName);
}

void Store::onFabricTest(const FabricTest* before, const FabricTest* after) {
  const FabricTest* test = after != nullptr ? after : before;
  std::set<std::string> nodes;
  for (const FabricTest* version : {before, after}) {
    if (version != nullptr)
      std::ranges::copy(version->spec.everyNode(), std::inserter(nodes, nodes.end()));
  }
  for (const std::string& node : nodes) {
    auto& filed = fabricTests_[node];
    std::erase(filed, test);
    if (after != nullptr &&
        (contains(after->spec.nodeNames, node) || contains(after->spec.provenNodes, node)))
      filed.push_back(test);
    if (filed.empty()) fabricTests_.erase(node);
  }
  for (const std::string& node : nodes) changed(node);
  if (synced_ && listener_.onFabricTestChanged) listener_.onFabricTestChanged(test->meta.name);
}

void Store::refileInJobs(const Packed<Pod>* pod, const std::string& from, const std::string& to) {
  if (from != to && !from.empty()) {
    std::erase(jobs_[from], pod);
    if (jobs_[from].empty()) jobs_.erase(from);
  }
  if (from != to && !to.empty()) jobs_[to].push_back(pod);
  for (const std::string* job : {&from, &to}) {
    if (synced_ && !job->empty() && listener_.onJobChanged) listener_.onJobChanged(*job);
  }
}

void Store::onJobRecord(const Packed<JobRecord>* before, const Packed<JobRecord>* after) {
  const std::string name = nameIn(before, after);
  stalledJobs_.erase(name);
  if (after != nullptr && after->unpack().status.openStall() != nullptr) stalledJobs_.insert(name);
  if (synced_ && listener_.onJobChanged) listener_.onJobChanged(name);
}

void Store::setSuspects(std::map<std::string, decide::Suspicion> suspects) {
  const auto earlier = std::exchange(suspects_, std::move(suspects));
  for (const auto& [node, suspicion] : suspects_) {
    if (!earlier.contains(node) || earlier.at(node) != suspicion) changed(node);
  }
  for (const auto& [node, suspicion] : earlier) {
    if (!suspects_.contains(node)) changed(node);
  }
}

void Store::onMaintenance(const Maintenance* before, const Maintenance* after) {
  const Maintenance* maintenance = after != nullptr ? after : before;
  const auto turnsOf = [this](const Maintenance* each) {
    std::set<std::string> nodes;
    if (each == nullptr || !features_.maintenance) return nodes;
    for (const MaintenanceTurn& turn : each->status.turns) nodes.insert(turn.node);
    return nodes;
  };
  const auto earlier = turnsOf(before);
  const auto present = turnsOf(after);
  // Every node is refiled before any is announced, because a deleted object must not be found.
  for (const std::string& node : earlier) {
    std::erase(turns_[node], maintenance);
    if (turns_[node].empty()) turns_.erase(node);
  }
  for (const std::string& node : present) turns_[node].push_back(maintenance);
  for (const std::string& node : earlier) changed(node);
  for (const std::string& node : present) {
    if (!earlier.contains(node)) changed(node);
  }
  if (synced_) listener_.onMaintenanceChanged(maintenance->meta.name);
}

bool Store::hasPodTemplate(const std::string& name) const {
  return features_.maintenance &&
         cache<PodTemplate>().find(Meta{name, ownNamespace_}.key()) != nullptr;
}

void Store::checkSynced() {
  if (synced_) return;
  synced_ =
      std::apply([](const auto&... each) { return ((!each || each->synced()) && ...); }, caches_);
  resolvePolicies();
}

void Store::resolvePolicies() {
  if (!synced_) return;
  policies_ = cache<FleetPolicy>().all();
  for (auto& [name, policy] : policies_) {
    policy = limitedTo(features_, std::move(policy));
    if (policy.idleChecks.enable && !queues_)
      queues_.emplace(client_, complaints_, std::bind_front(&Store::noteDemand, this));
    const auto& from = policy.remediation.mappingsFrom;
    if (!from) continue;
    const ConfigMap* source = cache<ConfigMap>().find(Meta{from->name, ownNamespace_}.key());
    policy = withMappingsFrom(policy, source, ownNamespace_);
  }
  for (auto& [name, policy] : policies_) {
    policy = withRecipesChecked(std::move(policy));
    policy.warnings = unknownCodesIn(policy);
  }
  listener_.onAllChanged();
}

std::set<std::string> Store::nodeNames() const {
  std::set<std::string> names;
  addKeys(cache<Node>().all(), names);
  addKeys(cache<GpuNode>().all(), names);
  addKeys(tests_, names);
  addKeys(pods_, names);
  return names;
}

// Lists are sorted, so that a decision does not depend on the order in which objects came.
NodeObjects Store::objectsOf(const std::string& node) const {
  NodeObjects objects{.node = unpack<Node>(node),
                      .report = unpack<NodeReport>(node),
                      .gpuNode = unpack<GpuNode>(node)};
  const auto pods = filedUnder(pods_, node);
  objects.pods.reserve(pods.size());
  for (const Packed<Pod>* pod : pods) objects.pods.push_back(unpackPod(pod));
  for (const Packed<Remediation>* repair : filedUnder(remediations_, node))
    objects.remediations.push_back(repair->unpack());

  decide::Snapshot& snapshot = objects.snapshot;
  snapshot = {.name = node,
              .node = objects.node.get(),
              .report = objects.report.get(),
              .gpuNode = objects.gpuNode.get(),
              .tests = filedUnder(tests_, node),
              .ownNamespace = ownNamespace_,
              .fleet = fleet(),
              .reportMonths = &cache<ReportMonth>().all()};
  if (const auto turns = filedUnder(turns_, node); !turns.empty())
    snapshot.maintenance = std::ranges::min(
        turns, {}, [](const Maintenance* each) { return std::tie(each->meta.name); });
  if (features_.changeNodes()) snapshot.daemonSets = &cache<DaemonSet>().all();
  snapshot.pods.reserve(pods.size());
  for (const Pod& pod : objects.pods) snapshot.pods.push_back(&pod);
  for (const Remediation& repair : objects.remediations) snapshot.remediations.push_back(&repair);
  std::ranges::sort(snapshot.pods, {},
                    [](const Pod* each) { return std::tie(each->meta.ns, each->meta.name); });
  std::ranges::sort(snapshot.tests, {},
                    [](const GpuTest* each) { return std::tie(each->meta.name); });
  std::ranges::sort(snapshot.remediations, {}, [](const Remediation* each) {
    return std::tie(each->spec.incident, each->meta.name);
  });
  if (snapshot.node != nullptr) snapshot.policy = decide::policyFor(*snapshot.node, policies_);
  snapshot.fabricTests = filedUnder(fabricTests_, node);
  std::ranges::sort(snapshot.fabricTests, {},
                    [](const FabricTest* each) { return std::tie(each->meta.name); });
  if (const auto suspect = suspects_.find(node); suspect != suspects_.end())
    snapshot.suspicion = &suspect->second;
  return objects;
}

/// Reads that run side by side, and finish together or at the first failure.
struct Store::Refresh {
  std::function<void(kube::ApiResult<>)> done;
  std::vector<io::Handle> reads;
  std::size_t finished = 0;
};

template <class T>
void Store::reread(Refresh& refresh, const std::string& fieldSelector,
                   std::set<std::string> expected) {
  refresh.reads.push_back(kube::list<Stored<T>>(
      client_, fieldSelector,
      [this, &refresh,
       expected = std::move(expected)](kube::ApiResult<kube::Listing<Stored<T>>> listing) {
        if (!listing) {
          refresh.reads.clear();
          return std::exchange(refresh.done, nullptr)(std::unexpected(listing.error()));
        }
        cache<T>().observe(std::move(*listing), expected);
        if (++refresh.finished == refresh.reads.size()) std::exchange(refresh.done, nullptr)({});
      }));
}

io::Handle Store::refresh(const std::string& node, std::function<void(kube::ApiResult<>)> done) {
  const NodeObjects objects = objectsOf(node);
  const decide::Snapshot& known = objects.snapshot;
  std::set<std::string> policies;
  addKeys(cache<FleetPolicy>().all(), policies);
  std::set<std::string> boundPods;
  for (const Pod* pod : known.pods) {
    if (pod->nodeName == node) boundPods.insert(pod->meta.key());
  }

  auto refresh = std::make_shared<Refresh>(std::move(done));
  reread<Node>(*refresh, kube::byName(node), {node});
  reread<NodeReport>(*refresh, kube::byName(node), {node});
  reread<GpuNode>(*refresh, kube::byName(node), {node});
  reread<FleetState>(*refresh, "", {FleetState::kName});
  reread<FleetPolicy>(*refresh, "", std::move(policies));
  reread<Pod>(*refresh, "spec.nodeName=" + node, std::move(boundPods));
  if (const Remediation* open = known.openRemediation()) {
    reread<Remediation>(*refresh, kube::byName(open->meta.name), {open->meta.name});
  }
  if (const Maintenance* maintenance = known.maintenance) {
    const std::string& name = maintenance->meta.name;
    reread<Maintenance>(*refresh, kube::byName(name), {name});
  }
  return io::Handle([refresh]() mutable { refresh.reset(); });
}

}  // namespace farrier::controller
