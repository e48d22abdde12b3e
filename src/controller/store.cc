#include "controller/store.h"

#include "controller/mapping_source.h"
#include "decide/policies.h"

namespace farrier::controller {
namespace {

const std::string& nodeOf(const Pod& pod) {
  return pod.home();
}
template <class T>
const std::string& nodeOf(const T& object) {
  return object.spec.nodeName;
}

template <class T>
const std::string& nameIn(const T* before, const T* after) {
  return (after != nullptr ? after : before)->meta.name;
}

int waitsForPerformance(const Pod* pod) {
  const bool waits =
      pod != nullptr && pod->nodeName.empty() && !pod->terminating && !pod->isFinished();
  return waits && pod->load.performance ? 1 : 0;
}

template <class Map>
void addKeys(const Map& map, std::set<std::string>& keys) {
  for (const auto& [key, value] : map) keys.insert(key);
}

}  // namespace

Store::Store(kube::Client& client, log::Complaints& complaints, std::string ownNamespace,
             Listener listener)
    : client_(client),
      complaints_(complaints),
      ownNamespace_(std::move(ownNamespace)),
      listener_(std::move(listener)) {
  const auto namedAfterNode = [this](const auto* before, const auto* after) {
    changed(nameIn(before, after));
  };
  open<Node>(complaints, namedAfterNode);
  open<NodeReport>(complaints, namedAfterNode);
  open<GpuNode>(complaints, namedAfterNode);
  open<Remediation>(complaints,
                    [this](auto* before, auto* after) { refile(remediations_, before, after); });
  open<GpuTest>(complaints, [this](auto* before, auto* after) { onTest(before, after); });
  open<Pod>(complaints, [this](auto* before, auto* after) { onPod(before, after); });
  open<FleetPolicy>(complaints, [this](auto*, auto*) { resolvePolicies(); });
  const auto onFleetWide = [this](const auto* before, const auto* after) {
    const bool onlyStatus = before != nullptr && after != nullptr &&
                            before->meta.uid == after->meta.uid &&
                            before->meta.generation == after->meta.generation;
    if (synced_ && !onlyStatus) listener_.onAllChanged();
  };
  open<FleetState>(complaints, onFleetWide);
  open<PowerBudget>(complaints, onFleetWide);
  const auto onConfigMap = [this](const ConfigMap* before, const ConfigMap* after) {
    const auto usesIt = [&](const auto& entry) {
      const auto& source = entry.second.remediation.mappingsFrom;
      return source && source->name == nameIn(before, after);
    };
    if (std::ranges::any_of(policies_, usesIt)) resolvePolicies();
  };
  open<ConfigMap>(complaints, onConfigMap, ownNamespace_);
}

template <class T>
void Store::open(log::Complaints& complaints, typename kube::Cache<T>::OnChange onChange,
                 const std::string& ns) {
  std::get<std::unique_ptr<kube::Cache<T>>>(caches_) = std::make_unique<kube::Cache<T>>(
      client_, complaints, std::move(onChange), [this] { checkSynced(); }, "", ns);
}

template <class T>
void Store::refile(Index& index, const T* before, const T* after) {
  const std::string to = after == nullptr ? "" : nodeOf(*after);
  if (before != nullptr && !nodeOf(*before).empty() && nodeOf(*before) != to) {
    const std::string& from = nodeOf(*before);
    index[from].erase(before->meta.key());
    if (index[from].empty()) index.erase(from);
    changed(from);
  }
  if (after != nullptr && !to.empty()) {
    index[to].insert(after->meta.key());
    changed(to);
  }
}

void Store::changed(const std::string& node) const {
  if (synced_) listener_.onNodeChanged(node);
}

void Store::noteDemand(const std::string& name, std::vector<Demand> demands) {
  const bool waits = !demands.empty();
  waitlist_.put(name, std::move(demands), client_.loop().now());
  if (waits && synced_) listener_.onDemand();
}

void Store::onPod(const Pod* before, const Pod* after) {
  refile(pods_, before, after);
  const int more = waitsForPerformance(after) - waitsForPerformance(before);
  waitingPerformancePods_ += more;
  if (more != 0 && synced_) listener_.onPerformanceDemand();
  const Pod& pod = *(after != nullptr ? after : before);
  const bool waits = after != nullptr && after->demand;
  const bool isOwnTest = pod.test && pod.meta.ns == ownNamespace_;
  if (isOwnTest || (!waits && (before == nullptr || !before->demand))) return;
  noteDemand("pod " + pod.meta.key(), waits ? std::vector{*after->demand} : std::vector<Demand>());
}

void Store::onTest(const GpuTest* before, const GpuTest* after) {
  refile(tests_, before, after);
  const GpuTestSpec& spec = (after != nullptr ? after : before)->spec;
  if (spec.onlyListens() && !spec.peerNode.empty()) changed(spec.peerNode);
}

void Store::checkSynced() {
  if (synced_) return;
  synced_ = std::apply([](const auto&... each) { return (each->synced() && ...); }, caches_);
  resolvePolicies();
}

void Store::resolvePolicies() {
  if (!synced_) return;
  policies_ = cache<FleetPolicy>().all();
  for (auto& [name, policy] : policies_) {
    if (policy.idleChecks.enable && !queues_)
      queues_.emplace(client_, complaints_, std::bind_front(&Store::noteDemand, this));
    const auto& from = policy.remediation.mappingsFrom;
    if (!from) continue;
    const ConfigMap* source = cache<ConfigMap>().find(Meta{from->name, ownNamespace_}.key());
    policy = withMappingsFrom(policy, source, ownNamespace_);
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

template <class T>
std::vector<const T*> Store::lookUp(const Index& index, const std::string& node) const {
  std::vector<const T*> objects;
  if (const auto keys = index.find(node); keys != index.end()) {
    for (const std::string& key : keys->second) objects.push_back(cache<T>().find(key));
  }
  return objects;
}

decide::Snapshot Store::snapshot(const std::string& node) const {
  decide::Snapshot snapshot{.name = node,
                            .node = cache<Node>().find(node),
                            .report = cache<NodeReport>().find(node),
                            .record = cache<GpuNode>().find(node),
                            .remediations = lookUp<Remediation>(remediations_, node),
                            .tests = lookUp<GpuTest>(tests_, node),
                            .pods = lookUp<Pod>(pods_, node),
                            .ownNamespace = ownNamespace_,
                            .fleet = fleet()};
  std::ranges::sort(snapshot.remediations, {},
                    [](const Remediation* each) { return each->spec.incident; });
  if (snapshot.node != nullptr) snapshot.policy = decide::policyFor(*snapshot.node, policies_);
  if (const Intake* intake = snapshot.openIntake()) addPartners(snapshot, *intake);
  return snapshot;
}

void Store::addPartners(decide::Snapshot& snapshot, const Intake& intake) const {
  for (const Pairing& pairing : intake.pairings) {
    const GpuNode* partner = cache<GpuNode>().find(pairing.partner);
    if (partner != nullptr && !contains(snapshot.partners, partner))
      snapshot.partners.push_back(partner);
  }
  if (const Pairing* open = intake.openPairing())
    snapshot.listener = cache<GpuTest>().find(open->listener());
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
  refresh.reads.push_back(kube::list<T>(
      client_, fieldSelector,
      [this, &refresh, expected = std::move(expected)](kube::ApiResult<kube::Listing<T>> listing) {
        if (!listing) {
          refresh.reads.clear();
          return std::exchange(refresh.done, nullptr)(std::unexpected(listing.error()));
        }
        cache<T>().observe(std::move(*listing), expected);
        if (++refresh.finished == refresh.reads.size()) std::exchange(refresh.done, nullptr)({});
      }));
}

io::Handle Store::refresh(const std::string& node, std::function<void(kube::ApiResult<>)> done) {
  const decide::Snapshot known = snapshot(node);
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
  return io::Handle([refresh]() mutable { refresh.reset(); });
}

}  // namespace farrier::controller
