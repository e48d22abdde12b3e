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
  command.add_option("--gpu", options.gpus, "Test only the device with this PCI address or index")
      ->allow_extra_args(false);
  command.add_option("--iterations", options.repeats.iterations, "How often to run the recipe")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command.add_flag("--keep-going", options.repeats.keepGoing,
                   "Run a device's remaining iterations after a failure");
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
