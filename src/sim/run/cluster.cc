#include "sim/run/cluster.h"

#include <nlohmann/json.hpp>

#include "kube/requests.h"

namespace farrier::sim {
namespace {

constexpr std::string_view kWorld = "world";

template <class T>
void mirror(const sandbox::ApiServer::Change& change, Objects<T>& objects) {
  if (change.plural != T::kResource.plural) return;
  T object = fromJson<T>((change.after ? change.after : change.before)->document.root());
  const std::string key = object.meta.key();
  objects.insert_or_assign(key, std::move(object));
  if (!change.after) objects.erase(key);
}

}  // namespace

void ClusterState::apply(const sandbox::ApiServer::Change& change) {
  std::apply([&](auto&... kinds) { (mirror(change, kinds), ...); },
             std::tie(nodes, pods, policies, fleets, reports, gpuNodes, remediations, tests,
                      fabricTests, budgets, maintenances));
}

const Remediation* ClusterState::openRemediation(const std::string& node) const {
  for (const auto& [name, each] : remediations) {
    if (each.status.isOpen() && each.spec.nodeName == node) return &each;
  }
  return nullptr;
}

std::vector<const Pod*> ClusterState::podsOn(const std::string& node) const {
  std::vector<const Pod*> found;
  for (const auto& [key, pod] : pods) {
    if (pod.nodeName == node && !pod.isFinished()) found.push_back(&pod);
  }
  return found;
}

Cluster::Cluster(std::uint64_t seed, Tracer tracer)
    : time(seed),
      api(time,
          [this](const sandbox::ApiServer::Change& change, auto writer, auto subresource) {
            state.apply(change);
            for (const auto& listener : listeners) listener(change, writer, subresource);
          }),
      tracer_(std::move(tracer)) {}

void Cluster::trace(std::string_view text) const {
  if (!tracer_) return;
  const Duration at = time.elapsed();
  tracer_(fmt::format("{:02}:{:02}:{:02}.{:03}  {}", at / 1h, at % 1h / 1min, at % 1min / 1s,
                      (at % 1s).count(), printable(text)));
}

void Cluster::create(const Resource& resource, const Meta& object, const Json& body) {
  api.serve(kube::create(resource, object, body), kWorld);
}

void Cluster::patch(const Resource& resource, const Meta& object, const Json& changes) {
  api.serve(kube::mergePatch(resource, {object.name, object.ns}, changes), kWorld);
}

void Cluster::patchStatus(const Resource& resource, const Meta& object, const Json& status) {
  api.serve(
      kube::strategicPatch(resource, {object.name, object.ns}, {{"status", status}}, "status"),
      kWorld);
}

void Cluster::remove(const Resource& resource, const Meta& object) {
  api.serve(kube::remove(resource, object, 0), kWorld);
}

void Cluster::setCondition(const std::string& node, const std::string& type,
                           std::string_view status) {
  const Node* stored = lookUp(state.nodes, node);
  const NodeCondition* known = stored == nullptr ? nullptr : stored->condition(type);
  if (stored == nullptr || (known != nullptr && known->status == status)) return;
  // The control plane, and not the node, says that a node's Ready is Unknown.
  const Duration skew = type == "Ready" && status == "Unknown" ? Duration() : skews[node];
  const Json condition{
      {"type", type}, {"status", status}, {"lastTransitionTime", formatTime(time.now() + skew)}};
  patchStatus(Node::kResource, {node}, {{"conditions", Json::array({condition})}});
}

void Cluster::setTaint(const std::string& node, const std::string& key, bool present) {
  const Node* stored = lookUp(state.nodes, node);
  if (stored == nullptr || stored->hasTaint(key) == present) return;
  Json taints = Json::array();
  for (const Taint& taint : stored->taints) {
    if (taint.key != key)
      taints.push_back({{"key", taint.key}, {"value", taint.value}, {"effect", taint.effect}});
  }
  if (present) taints.push_back({{"key", key}, {"effect", "NoSchedule"}});
  patch(Node::kResource, {node}, {{"spec", {{"taints", taints}}}});
}

}  // namespace farrier::sim
