#include "cli/fabric_test.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "burn/report.h"
#include "cli/jobs.h"
#include "cli/lease.h"
#include "view/fabric_document.h"

namespace farrier::cli {
namespace {

Result<std::vector<std::string>> nodesToTest(const Context& context,
                                             const std::vector<std::string>& operands) {
  const auto gpuNodes = listGpuNodes(context);
  if (!gpuNodes) return std::unexpected(gpuNodes.error());
  std::set<std::string> known;
  for (const GpuNode& gpuNode : *gpuNodes) {
    if (!gpuNode.status.isPowerOnly() && !gpuNode.status.nodeDeletedAt)
      known.insert(gpuNode.meta.name);
  }
  std::set<std::string> names = operands.empty() ? known : std::set<std::string>();
  for (std::string_view operand : operands) {
    if (const auto job = jobIn(operand)) {
      const auto record = findJob(context, *job);
      if (!record) return std::unexpected(record.error());
      std::ranges::copy(record->status.latestNodes(), std::inserter(names, names.end()));
      continue;
    }
    consume(operand, "node/");
    if (const std::string node(operand); !known.contains(node)) {
      const auto found = findGpuNode(context.cluster, node);
      return found ? fail("{} has no GPUs, or has been deleted", node)
                   : std::unexpected(found.error());
    }
    names.emplace(operand);
  }
  if (names.size() < 2 || std::ssize(names) > FabricTestSpec::kMostNodes)
    return fail("a collective needs from 2 to {} GPU nodes, and not {}", FabricTestSpec::kMostNodes,
                names.size());
  return std::vector(names.begin(), names.end());
}

// Each round has a deadline in the controller, so this needs none of its own.
Result<Shown> followFabricTest(const Context& context, const std::string& name) {
  bool interrupted = false;
  const io::Handle signals = context.loop.onShutdownSignal([&] { interrupted = true; });
  for (std::string said; !interrupted; context.loop.runFor(1s, interrupted)) {
    const auto test = find<FabricTest>(context.cluster, name);
    if (test && !*test) return fail("FabricTest {} was deleted", name);
    const FabricTest read = test.value_or(std::nullopt).value_or(FabricTest());
    if (read.status.verdict) return showFabricTest(read, context.output);
    const std::string news = test ? read.status.reason.text : test.error().message;
    if (!news.empty() && std::exchange(said, news) != news)
      fmt::print(stderr, "{}\n", printable(news));
  }
  return fail(
      "the test is still running; `farrier report {0}` gives its result, and `kubectl delete "
      "fabrictest {0}` ends it",
      name);
}

}  // namespace

Shown showFabricTest(const FabricTest& test, const Output& output) {
  const int status = burn::exitStatusOf(test.status.verdict.value_or(Verdict::Inconclusive));
  if (!output.isData()) return {view::asText(view::documentOf(test), output.screen), status};
  Json json = toJson(test.status);
  json["name"] = test.meta.name;
  return {output.encode(json), status};
}

Result<Shown> testFabric(const Context& context, const std::vector<std::string>& operands,
                         const TestOptions& options) {
  const auto pod = specFrom(options);
  if (!pod) return std::unexpected(pod.error());
  const auto nodes = nodesToTest(context, operands);
  if (!nodes) return std::unexpected(nodes.error());
  FabricTestSpec spec{.nodeNames = *nodes,
                      .minBandwidth = pod->minBandwidth,
                      .rackLabel = options.rackLabel,
                      .image = pod->image,
                      .env = pod->env,
                      .extraResources = pod->extraResources,
                      .resourceClaimTemplates = pod->resourceClaimTemplates,
                      .networks = pod->networks};
  spec.roundSeconds = pod->timeoutSeconds.value_or(spec.roundSeconds);
  spec.waitSeconds = options.waitSeconds.value_or(spec.waitSeconds);
  kube::Connection& cluster = context.cluster;
  const std::string name = "collective-" + shortHash(std::to_string(context.loop.random()));
  const auto created =
      cluster.call(kube::create(FabricTest::kResource, {name}, {{"spec", toJson(spec)}}));
  if (!created) return fail("{}", created.error().message);
  if (const std::string problem = controllerWarning(cluster); !problem.empty()) remark(problem);
  if (cluster.isDryRun()) remark("dry run: the test would be accepted, but was not created");
  if (options.noWait || cluster.isDryRun())
    return Shown{context.output.isData() ? context.output.encode({{"name", name}}) : name + "\n"};
  fmt::print(stderr, "Created FabricTest {} for {}. It evicts nothing, and gives way to jobs.\n",
             name, counted(std::ssize(*nodes), "node"));
  return followFabricTest(context, name);
}

}  // namespace farrier::cli
