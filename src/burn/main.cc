#include "burn/run_command.h"
#include "io/command_line.h"

int main(int argc, char** argv) {
  using namespace farrier;
  burn::RunOptions options;
  std::string deviceType = "gpu";
  io::CommandLine cli("farrier-burn", "Loads GPUs with work and verifies every result.");
  cli.require_subcommand(1);
  CLI::App& run =
      *cli.add_subcommand("run", "Test every device. Exit 0: Passed, 1: Failed, 2: Inconclusive");
  run.add_option("--recipe", options.recipe, "What to run: quick")->required();
  run.add_option("--device-type", deviceType, "Which OpenCL devices to test")
      ->check(CLI::IsMember({"gpu", "cpu"}))
      ->capture_default_str();
  run.add_option("--termination-log", options.terminationLog,
                 "Also write the verdicts here, in at most 4 KiB");
  io::addOutputFlag(run, options.json);
  return cli.run(argc, argv, [&] {
    if (deviceType == "cpu") options.deviceType = burn::DeviceType::Cpu;
    return burn::runCommand(options);
  });
}
