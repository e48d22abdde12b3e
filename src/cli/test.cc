#include "cli/test.h"

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "base/text.h"
#include "burn/recipe.h"
#include "burn/report.h"
#include "burn/report_text.h"
#include "cli/cluster.h"
#include "cli/fabric_test.h"
#include "model/test_recipes.h"
#include "view/stored_report.h"

namespace farrier::cli {
namespace {

void printProgress(std::string_view line) {
  fmt::print(stderr, "{}\n", printable(line));
}

Shown showTest(JsonView object, const Output& output) {
  const BurnReport report = view::shownReport(object);
  const Verdict verdict = report.verdict;
  const std::string json = burn::reportJson(report);
  // On one line, as farrier-burn gives it.
  if (output.format == "json")
    return {Json::parse(json).dump(-1, ' ', true) + "\n", burn::exitStatusOf(verdict)};
  return {output.isData() ? output.encode(Json::parse(json)) : burn::reportText(report),
          burn::exitStatusOf(verdict)};
}

/// Prints each change of a test's reason, and decides when to stop waiting.
class Follower {
 public:
  Follower(io::SystemLoop& loop, Duration timeout)
      : loop_(loop), began_(loop.monotonic()), deadline_(began_ + timeout + kLongestPull + 1min) {}

  bool isDone(const GpuTestStatus& status) {
    if (status.reason.text.empty() && loop_.monotonic() - began_ > 10s)
      say("The controller has not started the test. Is the controller running?");
    if (!status.reason.text.empty()) say(status.reason.text);
    if (!status.verdict) return false;
    // The full report follows the verdict at once, unless the pod's log cannot be reached.
    if (!std::exchange(judged_, true)) deadline_ = loop_.monotonic() + 10s;
    return status.isComplete() || isOverdue();
  }

  [[nodiscard]] bool isOverdue() const { return loop_.monotonic() >= deadline_; }

  void say(const std::string& line) {
    if (std::exchange(said_, line) != line) printProgress(line);
  }

 private:
  io::SystemLoop& loop_;
  Duration began_;
  Duration deadline_;
  bool judged_ = false;
  std::string said_;
};

Result<Shown> follow(const Context& context, const std::string& name, Duration timeout) {
  io::SystemLoop& loop = context.loop;
  kube::Connection& cluster = context.cluster;
  const auto whereItIs = fmt::format(
      "`farrier report {0}` gives its result, and `kubectl delete gputest {0}` ends it", name);
  bool interrupted = false;
  const io::Handle signals = loop.onShutdownSignal([&] { interrupted = true; });
  Follower follower(loop, timeout);
  while (!interrupted) {
    const auto reply = cluster.call(kube::get(GpuTest::kResource, {.name = name}));
    if (!reply && reply.error().objectMissing) return fail("GpuTest {} was deleted", name);
    // A test of hours outlasts an outage of the API server.
    if (!reply) follower.say(reply.error().message);
    if (reply && follower.isDone(fromJson<GpuTest>(reply->root()).status))
      return showTest(reply->root(), context.output);
    if (follower.isOverdue())
      return fail("the test is past its deadline with no verdict; {}", whereItIs);
    loop.runFor(1s, interrupted);
  }
  return fail("the test is still running; {}", whereItIs);
}

Result<std::string> latestTestOf(kube::Connection& cluster, const std::string& node) {
  auto tests = cluster.list<GpuTest>();
  if (!tests) return fail("{}", tests.error().message);
  std::vector<std::string> names;
  for (const GpuTest& test : *tests)
    names.insert(names.end(), {test.spec.nodeName, test.meta.name});
  std::erase_if(*tests, [&](const GpuTest& test) {
    return test.spec.nodeName != node || test.spec.onlyListens() || test.spec.seat;
  });
  // If the name is a real node with no test, it is not a typing mistake, so nothing is suggested.
  if (tests->empty()) {
    const bool isNode = !node.empty() && find<GpuNode>(cluster, node).value_or(std::nullopt);
    return fail("there is no test named \"{}\", and no test of a node with that name{}", node,
                isNode ? "" : suggestion(node, names));
  }
  return std::ranges::max(*tests, {},
                          [](const GpuTest& test) {
                            return std::pair(test.meta.createdAt,
                                             test.status.finishedAt.value_or(Time::max()));
                          })
      .meta.name;
}

Result<> addPodSettings(const TestOptions& options, GpuTestSpec& spec) {
  for (const std::string& resource : options.resources) {
    const auto sides = split(resource, '=');
    const auto count = parseInteger(sides.back());
    if (sides.size() != 2 || !count) return fail("--resource {} is not NAME=COUNT", resource);
    spec.extraResources[std::string(sides.front())] = *count;
  }
  for (const std::string& variable : options.variables) {
    const auto equals = variable.find('=');
    if (equals == std::string::npos || equals == 0)
      return fail("--env {} is not NAME=VALUE", variable);
    spec.env[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  return {};
}

}  // namespace

Result<GpuTestSpec> specFrom(const TestOptions& options) {
  GpuTestSpec spec = options.spec;
  if (const auto times = spec.iterations.value_or(1); times < 1 || times > 1000)
    return fail("--iterations must be from 1 to 1000");
  if (const auto seconds = spec.timeoutSeconds.value_or(1); seconds < 1 || seconds > 1'000'000)
    return fail("--timeout-seconds must be from 1 to 1000000");
  if (auto added = addPodSettings(options, spec); !added) return std::unexpected(added.error());
  if (spec.minBandwidth.value_or(0) < 0 || options.waitSeconds.value_or(0) < 0)
    return fail("--min-bandwidth and --wait-seconds cannot be negative");
  if (spec.isCollective()) {
    if (spec.iterations || spec.stopOnFailure || !spec.arguments.empty())
      return fail("the recipe collective takes no --iterations, --keep-going or --arg");
    return spec;
  }
  if (!options.rackLabel.empty() || options.waitSeconds)
    return fail("--rack-label and --wait-seconds are for --recipe collective");
  if (spec.usesTool()) return spec;
  if (!spec.arguments.empty() || spec.minBandwidth)
    return fail("--arg and --min-bandwidth are for a vendor's tool; give --framework");
  const auto source = burn::findRecipe(spec.recipe);
  if (!source) return std::unexpected(source.error());
  const burn::Recipe& recipe = source->recipe;
  const std::int64_t iterations = spec.iterations.value_or(recipe.repeats.iterations);
  spec.recipe = recipe.name.empty() ? "unnamed" : recipe.name;
  if (!source->builtIn) spec.recipeYaml = source->yaml;
  if (spec.timeoutSeconds && spec.timeout() <= recipe.length() * iterations) {
    return fail("--timeout-seconds leaves no time for the recipe, which takes {}",
                formatDuration(recipe.length() * iterations));
  }
  if (!spec.timeoutSeconds)
    spec.timeoutSeconds = std::min(timeoutFor(recipe.length()) * iterations, kLongestTest).count();
  return spec;
}

Result<Shown> test(const Context& context, const GpuTestSpec& spec, bool noWait) {
  kube::Connection& cluster = context.cluster;
  if (const auto gpuNode = findGpuNode(cluster, spec.nodeName); !gpuNode)
    return std::unexpected(gpuNode.error());
  const std::string name =
      derivedName(spec.nodeName, shortHash(std::to_string(context.loop.random())));
  const auto created =
      cluster.call(kube::create(GpuTest::kResource, {.name = name}, {{"spec", toJson(spec)}}));
  if (!created) return fail("{}", created.error().message);
  if (cluster.isDryRun()) remark("dry run: the test would be accepted, but was not created");
  if (noWait || cluster.isDryRun())
    return Shown{context.output.isData() ? context.output.encode({{"name", name}}) : name + "\n"};
  printProgress(fmt::format(
      "Created GpuTest {}. It waits for the node's GPUs to be free, and evicts nothing.", name));
  return follow(context, name, spec.timeout());
}

Result<Shown> report(const Context& context, const std::string& name) {
  kube::Connection& cluster = context.cluster;
  auto reply = cluster.call(kube::get(GpuTest::kResource, {.name = name}));
  if (name.empty() || (!reply && reply.error().objectMissing)) {
    const auto fabric =
        name.empty() ? std::nullopt : find<FabricTest>(cluster, name).value_or(std::nullopt);
    if (fabric) return showFabricTest(*fabric, context.output);
    const auto latest = latestTestOf(cluster, name);
    if (!latest) return std::unexpected(latest.error());
    reply = cluster.call(kube::get(GpuTest::kResource, {.name = *latest}));
  }
  if (!reply) return fail("{}", reply.error().message);
  const auto found = fromJson<GpuTest>(reply->root());
  if (!found.status.verdict)
    return fail("GpuTest {} has no verdict yet. {}", found.meta.name, found.status.reason.text);
  return showTest(reply->root(), context.output);
}

}  // namespace farrier::cli
