#include "cli/pods.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/agents.h"
#include "model/usage.h"
#include "view/document.h"

namespace farrier::cli {
namespace {

using Usages = std::map<std::string, Usage>;

struct GpuPod {
  const Pod* pod = nullptr;
  /// Null if the node's agent has not seen the pod use GPU memory.
  const PodUsage* usage = nullptr;
  std::optional<Time> sampledAt;
  /// The power profile of the pod's node. Empty if no policy enables power there.
  std::string profile;
};

// Asks the agents for fresh readings. If there are too many agents, or the caller may not proxy to
// them, the stored readings are kept.
void refresh(const Context& context, const std::set<std::string>& nodes, Usages& usages) {
  constexpr std::size_t kMostAsked = 32;
  if (nodes.empty() || nodes.size() > kMostAsked) return;
  const std::string ns = farrierNamespace({context.loop, context.cluster});
  auto agents = context.cluster.list<Pod>("", kAgentSelector, ns).value_or(std::vector<Pod>());
  std::erase_if(agents, [&](const Pod& pod) {
    return !isRunningAgent(pod, ns) || !nodes.contains(pod.nodeName);
  });
  std::vector<kube::Request> requests(agents.size());
  std::ranges::transform(agents, requests.begin(), askForUsage);
  for (std::size_t index = 0;
       const kube::Reply& reply : context.cluster.callAll(std::move(requests))) {
    const std::string& node = agents[index++].nodeName;
    if (reply) usages[node] = fromJson<Usage>(reply->root());
  }
}

Json jsonOfPods(const std::vector<GpuPod>& pods) {
  Json list = Json::array();
  for (const auto& [pod, usage, sampledAt, profile] : pods) {
    Json entry{{"namespace", pod->meta.ns},
               {"name", pod->meta.name},
               {"node", pod->nodeName},
               {"class", pod->load.performance ? "performance" : "standard"}};
    if (!pod->job.empty()) entry["job"] = pod->job;
    if (!profile.empty()) entry["profile"] = profile;
    if (sampledAt) entry["sampledAt"] = formatTime(*sampledAt);
    if (usage != nullptr) {
      entry.update({{"gpus", usage->gpus}, {"memoryBytes", std::llround(usage->memoryBytes)}});
      if (const auto bytes = usage->spilledBytes) entry["spilledBytes"] = std::llround(*bytes);
      if (const auto watts = usage->watts) entry["watts"] = *watts;
    }
    list.push_back(std::move(entry));
  }
  return {{"pods", list}};
}

std::string describePods(const std::vector<GpuPod>& pods, const Output& output, Time now) {
  // A narrow terminal drops columns from the right, but keeps the last one.
  Table table{
      {"POD", "MEMORY", "SPILLED", "WATTS", "NODE", "SEEN", "CLASS", "JOB", "GPUS", "PROFILE"}};
  for (const auto& [pod, usage, sampledAt, profile] : pods) {
    const PodUsage known = usage == nullptr ? PodUsage() : *usage;
    table.push_back({pod->meta.key(), usage == nullptr ? "?" : view::sizeOf(known.memoryBytes),
                     view::sizeOf(known.spilledBytes), view::figure(known.watts), pod->nodeName,
                     sampledAt ? view::ageOf(*sampledAt, now) + " ago" : "never",
                     pod->load.performance ? "performance" : "standard", view::orDash(pod->job),
                     view::orDash(join(known.gpus, ",")), view::orDash(profile)});
  }
  for (auto& row : table) {
    if (!output.isWide()) row.erase(row.end() - 4, row.end() - 1);
  }
  return render(std::move(table), output.screen);
}

}  // namespace

Result<Shown> showPods(const Context& context, const std::string& node) {
  kube::Connection& cluster = context.cluster;
  if (const auto known = node.empty() ? GpuNode() : findGpuNode(cluster, node); !known)
    return std::unexpected(known.error());
  auto pods =
      cluster.list<Pod>(node.empty() ? "" : "spec.nodeName=" + node, context.selector, context.ns);
  if (!pods) return fail("{}", pods.error().message);
  std::erase_if(*pods, [](const Pod& pod) { return pod.nodeName.empty() || pod.isFinished(); });
  const std::string ofNode = node.empty() ? "" : kube::byName(node);
  auto reported = cluster.list<NodeUsage>(ofNode);
  if (!reported) return fail("{}", reported.error().message);
  const auto gpuNodes = cluster.list<GpuNode>(ofNode);
  if (!gpuNodes) return fail("{}", gpuNodes.error().message);

  Usages usages;
  for (auto& [meta, usage] : *reported) usages[meta.name] = std::move(usage);
  std::set<std::string> nodes;
  for (const Pod& pod : *pods) {
    if (pod.usesGpu) nodes.insert(pod.nodeName);
  }
  refresh(context, nodes, usages);
  std::map<std::string, std::string> profiles;
  for (const GpuNode& gpuNode : *gpuNodes) {
    if (const auto& power = gpuNode.status.power)
      profiles[gpuNode.meta.name] = nameOf(power->profile);
  }
  std::vector<GpuPod> shown;
  for (const Pod& pod : *pods) {
    const Usage& usage = usages[pod.nodeName];
    // A pod that holds VRAM without having asked for a GPU is worth seeing too.
    const PodUsage* held = findBy(usage.pods, &PodUsage::uid, pod.hostUid());
    if (pod.usesGpu || held != nullptr)
      shown.push_back({&pod, held, usage.sampledAt, profiles[pod.nodeName]});
  }
  const Output& output = context.output;
  if (shown.empty() && !output.isData())
    return Shown{fmt::format("Found no pod with a GPU{}.\n",
                             context.ns.empty() ? "" : " in namespace " + printable(context.ns))};
  return Shown{output.isData() ? output.encode(jsonOfPods(shown))
                               : describePods(shown, output, context.loop.now())};
}

}  // namespace farrier::cli
