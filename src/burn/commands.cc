#include "burn/commands.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/table.h"
#include "base/text.h"
#include "burn/collective/collective.h"
#include "burn/report.h"
#include "burn/report_text.h"
#include "io/yaml.h"
#include "model/test_recipes.h"

namespace farrier::burn {
namespace {

Repeats withFlags(Repeats repeats, const Options& options) {
  repeats.iterations = options.iterations.value_or(repeats.iterations);
  repeats.stopOnFailure = options.stopOnFailure.value_or(repeats.stopOnFailure);
  if (options.timeoutSeconds) repeats.timeout = std::chrono::seconds(*options.timeoutSeconds);
  return repeats;
}

Result<Expectations> expectationsOf(const Options& options) {
  if (options.portRate && options.framework != "nccl" && options.framework != "perftest")
    return fail("--port-rate is for --framework nccl or perftest");
  auto baselines = loadBaselines(options.baselinesFile);
  if (!baselines) return std::unexpected(baselines.error());
  return Expectations{options.minBandwidth, std::move(*baselines), options.portRate};
}

Result<Recipe> recipeOf(const Options& options) {
  if (!options.recipeYaml.empty()) return parseRecipe(options.recipeYaml, options.recipe);
  auto source = findRecipe(options.recipe);
  if (!source) return std::unexpected(source.error());
  return std::move(source->recipe);
}

Result<BurnReport> run(const Options& options) {
  const auto expected = expectationsOf(options);
  if (!expected) return std::unexpected(expected.error());
  if (const auto tool = parseEnum<Tool>(options.framework)) {
    if (!options.suite.selection.gpus.empty())
      return fail("--gpu is for the built-in tests; give the tool its own flag with --arg");
    ToolRun run = options.tool;
    run.tool = *tool;
    run.recipe = options.recipe;
    run.hostRoot = options.suite.host.root;
    run.repeats = withFlags({}, options);
    if (run.rails.empty() && !run.peer.empty()) return fail("--peer needs --rail");
    return (run.rails.empty() ? runTool : runRails)(run, *expected);
  }
  if (!options.tool.program.empty() || !options.tool.arguments.empty() || options.minBandwidth)
    return fail("--tool, --arg and --min-bandwidth are for a vendor's tool; give --framework");
  if (lowercase(options.recipe) == kCollectiveRecipe && options.recipeYaml.empty()) {
    Seat seat = options.seat;
    seat.host = options.tool.peer;
    if (options.timeoutSeconds) seat.patience = std::chrono::seconds(*options.timeoutSeconds);
    return runCollective(seat, options.hangTimeout, options.suite);
  }
  if (options.seat.members > 1) return fail("--members is for --recipe collective");
  if (!options.tool.rails.empty() || !options.tool.peer.empty())
    return fail("--rail and --peer are for --framework perftest");
  auto recipe = recipeOf(options);
  if (!recipe) return std::unexpected(recipe.error());
  if (options.duration > 0s) recipe->scaleTo(options.duration);
  recipe->repeats = withFlags(recipe->repeats, options);
  return runSuite(*recipe, expected->baselines, options.suite);
}

Result<> writeTerminationLog(const Options& options, const BurnReport& report) {
  if (options.terminationLog.empty()) return {};
  return io::writeFile(options.terminationLog, terminationMessage(report));
}

Result<int> deliver(const Options& options, const BurnReport& report) {
  const auto left = writeTerminationLog(options, report);
  fmt::print("{}", options.json ? reportJson(report) + "\n" : reportText(report));
  if (!left) return std::unexpected(left.error());
  if (std::fflush(stdout) != 0) return fail("cannot write the report: {}", io::systemError());
  return exitStatusOf(report.verdict);
}

}  // namespace

Result<int> runCommand(const Options& options) {
  const auto report = run(options);
  if (report) return deliver(options, *report);
  // The error goes to the termination log, so that the GpuTest can say why it did not start.
  std::ignore =
      writeTerminationLog(options, {.message = shorten(printable(report.error().message), 1000)});
  return std::unexpected(report.error());
}

Result<int> sweepCommand(const Options& options) {
  const auto sweep = runSweep(options.sweep, options.suite);
  if (!sweep) return std::unexpected(sweep.error());
  Json entry{{"name", sweep->model}};
  for (const auto& [cap, speed, draw] : sweep->curve.points) {
    entry["curve"].push_back(
        {{"capWatts", std::llround(cap)},
         {"drawWatts", std::llround(draw)},
         {"speed", std::round(1000 * speed / sweep->curve.points.back().speed) / 1000}});
  }
  fmt::print("{}",
             options.json ? dump(entry, 2) + "\n" : io::toYaml({{"models", Json::array({entry})}}));
  return 0;
}

Result<int> parseCommand(const Options& options, const std::string& file) {
  const auto expected = expectationsOf(options);
  if (!expected) return std::unexpected(expected.error());
  const auto output = file == "-" ? io::readAll(STDIN_FILENO, kMaxToolOutputBytes)
                                  : io::readFile(file, kMaxToolOutputBytes);
  if (!output) return std::unexpected(output.error());
  const auto tool = parseEnum<Tool>(options.framework);
  if (!tool) return fail("there is no framework named {}", options.framework);
  return deliver(options, parseToolOutput(*tool, *output, *expected));
}

Result<int> recipesCommand(const std::string& name) {
  if (!name.empty()) {
    const auto source = findRecipe(name);
    if (!source) return std::unexpected(source.error());
    if (source->builtIn) fmt::print("{}", source->yaml);
    if (!source->builtIn) {
      fmt::print("{} is valid: {}, about {}.\n", source->recipe.name,
                 counted(std::ssize(source->recipe.steps), "test"),
                 formatDuration(source->recipe.length() * source->recipe.repeats.iterations));
    }
    return 0;
  }
  Table table{{"NAME", "ALSO", "LOAD", "DESCRIPTION"}};
  for (const BuiltInRecipe& each : kBuiltInRecipes) {
    const auto source = findRecipe(std::string(each.name));
    if (!source) return std::unexpected(source.error());
    table.push_back({source->recipe.name, std::string(each.alias),
                     formatDuration(source->recipe.length()), source->recipe.description});
  }
  fmt::print("{}", render(table));
  return 0;
}

}  // namespace farrier::burn
