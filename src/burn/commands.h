#pragma once

#include "burn/collective/meeting.h"
#include "burn/suite/sweep.h"
#include "burn/tools/tools.h"

/// The commands of farrier-burn. A command that reaches a verdict returns its `exitStatusOf`.
namespace farrier::burn {

struct Options {
  std::string framework = "builtin";
  std::string recipe;
  std::string recipeYaml;
  // Each of these four, if given, replaces the recipe's own.
  Duration duration{};
  std::optional<std::int64_t> iterations;
  std::optional<bool> stopOnFailure;
  std::optional<std::int64_t> timeoutSeconds;

  SuiteOptions suite;
  SweepOptions sweep;
  ToolRun tool;
  Seat seat;
  Duration hangTimeout = Recipe().hangTimeout;
  std::string baselinesFile;
  std::optional<double> minBandwidth;
  std::optional<double> portRate;

  bool json = false;
  std::string terminationLog;
};

Result<int> runCommand(const Options& options);
/// Prints an entry for a policy's power.models.
Result<int> sweepCommand(const Options& options);
/// A file named - is standard input.
Result<int> parseCommand(const Options& options, const std::string& file);
/// Lists the built-in recipes, or checks and prints the one that is named.
Result<int> recipesCommand(const std::string& name);

/// All of `main`, after `serveIfWorker`.
int runProgram(int argc, char** argv);

}  // namespace farrier::burn
