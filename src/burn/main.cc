#include "burn/run_command.h"
#include "io/command_line.h"

namespace farrier {
namespace {

int run(int argc, char** argv) {
  burn::RunOptions options;
  std::string deviceType = "gpu";
  io::CommandLine cli("farrier-burn", "Loads GPUs with work and verifies every result.");
  cli.require_subcommand(1);
  CLI::App& command =
      *cli.add_subcommand("run", "Test every device. Exit 0: Passed, 1: Failed, 2: Inconclusive");
  command.add_option("--recipe", options.recipe, "What to run: quick")->required();
  command.add_option("--device-type", deviceType, "Which OpenCL devices to test")
      ->check(CLI::IsMember({"gpu", "cpu"}))
      ->capture_default_str();
  command.add_option("--termination-log", options.terminationLog,
                     "Also write the verdicts here, in at most 4 KiB");
  io::addOutputFlag(command, options.json);
  return cli.run(argc, argv, [&] {
    if (deviceType == "cpu") options.deviceType = burn::DeviceType::Cpu;
    return burn::runCommand(options);
  });
}

}  // namespace
}  // namespace farrier

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::run, argc, argv);
}
