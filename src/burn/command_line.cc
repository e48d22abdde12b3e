// This is separate from main.cc, because the simulator's faulty farrier-burn has the same command
// line.

#include "io/command_line.h"

#include <unistd.h>

#include <csignal>

#include "burn/bundle.h"
#include "burn/commands.h"
#include "host/nvidia/nvml_helper.h"
#include "model/selector.h"

namespace farrier::burn {
namespace {

template <NamedEnum E>
CLI::IsMember oneOf(std::vector<std::string> names = {}) {
  for (const char* name : enumNames(E{})) names.emplace_back(name);
  return CLI::IsMember(std::move(names), CLI::ignore_case);
}

std::string rcclIsNccl(const std::string& name) {
  return lowercase(name) == "rccl" ? "nccl" : name;
}

void addDeviceFlags(CLI::App& command, Options& options) {
  Selection& selection = options.suite.selection;
  command
      .add_option_function<std::string>(
          "--device-type", [&](const std::string& type) { selection.cpu = type == "cpu"; },
          "Use cpu to try the suite on OpenCL's CPU devices. Default: gpu")
      ->check(CLI::IsMember({"gpu", "cpu"}))
      ->envname("FARRIER_BURN_DEVICE_TYPE");
  command
      .add_option_function<std::string>(
          "--backend",
          [&](const std::string& name) { selection.backend = parseEnum<Backend>(name); },
          "Default: cuda and hip where they work, and opencl for the rest")
      ->transform(oneOf<Backend>({"auto"}))
      ->envname("FARRIER_BURN_BACKEND");
  command
      .add_option("--gpu", selection.gpus, "Test only the device with this PCI address or index")
      ->allow_extra_args(false);
  io::addHostFlags(command, options.suite.host);
}

void addSuiteFlags(CLI::App& command, Options& options) {
  command.option_defaults()->group("The built-in tests");
  command.add_option("--recipe-yaml", options.recipeYaml, "A recipe's text, in place of a file");
  io::addDuration(command, "--duration", options.duration, "Scale the recipe to this duration");
  command.get_option("--duration")->envname("FARRIER_BURN_DURATION")->default_str("");
  command
      .add_option("--ignore-fault", options.suite.ignoredFaults,
                  "Report a fault with this code, but fail no GPU for it")
      ->allow_extra_args(false);
  command.add_flag("--shared", options.suite.shared,
                   "Do not judge speeds, because MPS or another process shares the GPUs");
  addDeviceFlags(command, options);
}

void addToolFlags(CLI::App& command, Options& options) {
  command.option_defaults()->group("A vendor's tool");
  command
      .add_option("--framework", options.framework,
                  "Run this tool. --recipe then names the tool's own recipe")
      ->transform(oneOf<Tool>({"builtin"}))
      ->transform(rcclIsNccl);
  command.add_option("--tool", options.tool.program, "The tool's path, if not the usual one");
  command
      .add_option("--arg", options.tool.arguments, "One more argument for the tool, as --arg=-v")
      ->allow_extra_args(false);
  command
      .add_option("--rail", options.tool.rails,
                  "For perftest, an RDMA port such as mlx5_0/1 to test both ways")
      ->allow_extra_args(false);
  command.add_option("--peer", options.tool.peer,
                     "The host that listens on the same rails. Without it, this host listens");
  command.add_option("--log-dir", options.tool.logFolder, "Keep the tool's files in this folder");
}

void addCollectiveFlags(CLI::App& command, Options& options) {
  Seat& seat = options.seat;
  command.option_defaults()->group("The recipe collective");
  command.add_option("--members", seat.members, "The number of hosts that take part")
      ->check(CLI::Range(std::int64_t{1}, kMostMembers));
  command
      .add_option("--member", seat.member,
                  "This host's number. Member 0 listens, and --peer is its address")
      ->check(CLI::Range(std::int64_t{0}, kMostMembers));
  command.add_option("--port", seat.port, "The TCP port on which member 0 listens")
      ->check(CLI::Range(1, 65'535))
      ->capture_default_str();
  command.add_option("--meeting", seat.meeting, "A word that every member must give")
      ->check([](const std::string& word) {
        return isObjectName(word) ? "" : "use only small letters, digits, dots and dashes";
      });
  io::addDuration(command, "--hang-timeout", options.hangTimeout,
                  "A rank that finishes no sum for this long has hung");
}

void addVerdictFlags(CLI::App& command, Options& options) {
  command.add_option("--baselines", options.baselinesFile,
                     "A file of GPU models' speeds that override the built-in ones");
  command
      .add_option("--min-bandwidth", options.minBandwidth,
                  "A threshold in place of what the hardware should reach: GB/s for nccl and "
                  "nvbandwidth, Gb/s for perftest")
      ->check(CLI::NonNegativeNumber);
  command
      .add_option("--port-rate", options.portRate,
                  "The Gb/s of each RDMA port, for perftest and for nccl across nodes")
      ->check(CLI::Range(1.0, 1e6));
  io::addOutputFlag(command, options.json);
}

CLI::App& addRunCommand(CLI::App& cli, Options& options) {
  CLI::App& command =
      *cli.add_subcommand("run", "Test every GPU. Exit 0: Passed, 1: Failed, 2: Inconclusive");
  command
      .add_option("--recipe", options.recipe,
                  "A name from `farrier-burn recipes`, a YAML file, or collective")
      ->required();
  command.add_option("--iterations", options.iterations, "How many times to run the recipe")
      ->check(CLI::Range(1, 1000));
  command.add_flag_callback(
      "--stop-on-failure", [&] { options.stopOnFailure = true; },
      "End a GPU's run at its first failure. This is the default");
  command.add_flag_callback(
      "--keep-going", [&] { options.stopOnFailure = false; },
      "Go on testing a GPU that has failed");
  command
      .add_option("--timeout-seconds", options.timeoutSeconds, "The time limit for each iteration")
      ->check(CLI::Range(1, 1'000'000));
  command.add_option("--termination-log", options.terminationLog,
                     "Also write the verdicts here, in at most 4 KiB");
  // A container's two streams are logged in no fixed order, and a long line in pieces.
  command.add_flag_callback(
      "--one-stream", [] { ::dup2(STDOUT_FILENO, STDERR_FILENO); },
      "Show progress on standard output, so that the report is last in a log");
  addVerdictFlags(command, options);
  addSuiteFlags(command, options);
  addToolFlags(command, options);
  addCollectiveFlags(command, options);
  return command;
}

CLI::App& addSweepCommand(CLI::App& cli, Options& options) {
  CLI::App& command = *cli.add_subcommand(
      "sweep", "Measure speed and draw under lower power caps, for the strategy Efficient");
  command.add_option("--steps", options.sweep.steps, "How many caps to try")
      ->check(CLI::Range(2, 32))
      ->capture_default_str();
  io::addDuration(command, "--step-duration", options.sweep.eachStep,
                  "How long the load runs under each cap");
  io::addOutputFlag(command, options.json);
  addDeviceFlags(command, options);
  return command;
}

/// Treats SIGHUP as SIGTERM, so that a run still writes its report, and a sweep restores the power
/// caps, when the terminal closes. Under nohup the signal stays ignored.
void takeHangUpAsTermination() {
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    std::signal(SIGHUP, [](int) { std::raise(SIGTERM); });
}

}  // namespace

int runProgram(int argc, char** argv) {
  host::nvidia::serveIfHelper({argv, static_cast<std::size_t>(argc)});
  takeHangUpAsTermination();
  Options options;
  std::string name;
  io::CommandLine cli("farrier-burn", "Loads GPUs with work and verifies every result.");
  cli.require_subcommand(1);
  const CLI::App& run = addRunCommand(cli, options);
  const CLI::App& sweep = addSweepCommand(cli, options);
  CLI::App& parse = *cli.add_subcommand(
      "parse", "Judge the saved output of a vendor's tool. Exit codes are as for run");
  parse.add_option("--framework", options.framework, "The tool that wrote the output")
      ->required()
      ->transform(oneOf<Tool>())
      ->transform(rcclIsNccl);
  parse.add_option("FILE", name, "The saved output, or - for standard input")->required();
  addVerdictFlags(parse, options);
  CLI::App& recipes =
      *cli.add_subcommand("recipes", "List the recipes, print one, or check a file");
  recipes.add_option("RECIPE", name, "A built-in recipe, or a file");
  CLI::App& copy = *cli.add_subcommand(
      "copy-to", "Copy this program and its libraries, to run in another image or host");
  copy.add_option("FOLDER", name, "The folder to copy to")->required();
  io::Path driver;
  copy.add_option("--driver", driver, "A folder with NVIDIA's libraries, for the copy to use");

  return cli.run(argc, argv, [&]() -> Result<int> {
    if (run) return runCommand(options);
    if (sweep) return sweepCommand(options);
    if (parse) return parseCommand(options, name);
    if (recipes) return recipesCommand(name);
    if (const auto copied = copyProgramTo(name, driver); !copied)
      return std::unexpected(copied.error());
    return 0;
  });
}

}  // namespace farrier::burn
