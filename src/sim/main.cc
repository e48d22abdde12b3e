#include "io/command_line.h"
#include "sim/live.h"
#include "sim/machine.h"
#include "sim/power/report.h"
#include "sim/replay/command.h"
#include "sim/replay/goodput_command.h"
#include "sim/roll/roll_study.h"
#include "sim/run/command.h"

namespace farrier::sim {
namespace {

constexpr const char* kInjections = R"(Faults:
  app-error      the kernel logs an application's error, such as Xid 13
  gpu-error      the kernel logs an error that needs a reset or a reboot, such as Xid 79
  wrong-results  a GPU computes wrongly from now on, so tests fail
  hung-reboot    the reboot command succeeds, and the node does not reboot
  dead-agent     the node's agent stays down
  slow-gpu       a GPU computes at a tenth of its speed
  missing-nic    a node from --delivery loses its second NIC
  bad-rail       the second NIC's rail gives a quarter of its bandwidth
  endless-check  an idle check runs nothing, and lasts until it is stopped
  hot-gpu        the first GPU of a node from --trainers gets hot and slows down
  slow-port      that node's second port falls to a quarter of its rate
  stuck-rank     that node's rank stops working, and all the other ranks wait for it
  heal           removes the faults above, from wrong-results to stuck-rank
  new-gpu        an AMD node's first GPU gets another serial number)";

void addLiveFlags(CLI::App& live, LiveOptions& options) {
  live.add_option("--kubeconfig", options.connection.kubeconfig,
                  "A kubeconfig with the permissions of a kubelet and a job controller");
  live.add_option("--agent-kubeconfig", options.agentKubeconfig,
                  "The kubeconfig for the agents. Default: the same as --kubeconfig");
  live.add_option(
      "--listen", options.listen,
      "HOST:PORT for /telemetry/NODE and /metrics/NODE. Default: 127.0.0.1:18080, if it is free");
  auto* key = live.add_option("--kubelet-key", options.kubeletKey,
                              "The private key for --kubelet-certificate");
  live.add_option(
          "--kubelet-certificate", options.kubeletCertificate,
          "Any TLS certificate. With it, pods' logs are served to an API server on this machine")
      ->needs(key);
  live.add_option("--nodes", options.nodes,
                  "Number of nodes. They are NVIDIA, AMD and Intel in turn")
      ->check(CLI::Range(0, 200))
      ->capture_default_str();
  live.add_option("--delivery", options.delivery,
                  "New servers that join for intake, such as ok,ok,slow-gpu")
      ->delimiter(',')
      ->expected(1, 200);
  live.add_option(
          "--trainers", options.trainers,
          "Number of further NVIDIA nodes, with readings and two ports, for a job that you start")
      ->check(CLI::Range(0, 200));
  live.add_option("--gpus", options.gpus, "Number of GPUs on each node")
      ->check(CLI::Range(1, 8))
      ->capture_default_str();
  live.add_flag("--jobs,!--no-jobs", options.jobs,
                "Keep one job running for each node. Default: on");
  live.add_flag("--hold-memory", options.holdMemory,
                "Show a process of each job on its node's AMD or Intel GPUs");
  io::addDuration(live, "--boot-time", options.bootTime, "How long a reboot takes");
  io::addDuration(live, "--stop-time", options.stopTime, "How long a pod takes to stop");
}

CLI::App& addRun(CLI::App& cli, RunOptions& options) {
  CLI::App& run = *cli.add_subcommand("run",
                                      "Test the real controller and agent with random failures, in "
                                      "virtual time. Exits with 1 if a safety rule is broken");
  run.add_option("--seed", options.seed, "The random seed. The same seed always gives the same run")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1'000'000'000'000}))
      ->capture_default_str();
  run.add_option("--seeds", options.seeds, "Run this many seeds from --seed on, and print no trace")
      ->check(CLI::Range(1, 100'000'000));
  run.add_option("--max-failures", options.maxFailures, "Stop once this many seeds have failed")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  run.add_option("--jobs", options.jobs, "Number of seeds to run at once")
      ->check(CLI::Range(1, 256))
      ->capture_default_str();
  run.add_option("--nodes", options.scenario.nodes,
                 "Number of nodes. They are NVIDIA, AMD and Intel in turn")
      ->check(CLI::Range(2, 200))
      ->capture_default_str();
  run.add_flag("--checks", options.scenario.checks,
               "Simulate intake and idle checks instead of repairs");
  run.add_flag("--power", options.scenario.power, "Add power caps and budgets to the repairs")
      ->excludes("--checks");
  run.add_flag("--planned", options.scenario.planned,
               "Add planned work, clouds' notices, hung hosts, partitions and replacements to the "
               "repairs")
      ->excludes("--checks", "--power");
  run.add_flag("--slurm", options.scenario.slurm,
               "Simulate repairs under Slurm, with no Kubernetes")
      ->excludes("--checks", "--power", "--planned");
  run.add_flag("--writes", options.scenario.showWrites,
               "Add to one seed's trace each object that Farrier writes, as JSON");
  io::addDuration(run, "--duration", options.scenario.faultDuration,
                  "How long failures are injected. The run then goes on until the fleet recovers");
  return run;
}

CLI::App& addReplay(CLI::App& cli, ReplayOptions& options) {
  CLI::App& replay =
      *cli.add_subcommand("replay", "Compare how policies would have handled past faults");
  Site& site = options.site;
  replay
      .add_option("TRACE", options.traceFile,
                  "A CSV with the columns node, start, end, fault, action and cure, of which the "
                  "first two are required. The output of `sacctmgr show event` and InfiniteHBD's "
                  "JSON are also accepted")
      ->required();
  replay.add_option("--sacct", options.sacctFile,
                    "The output of sacct, to count the jobs that each node has lost");
  replay.add_option(
      "--policy,POLICY", options.policyFiles,
      "Files of FleetPolicies. Default: one policy in mode Auto, with default settings");
  replay
      .add_option("--nodes", site.nodes,
                  "Number of nodes in the pool. Default: the nodes in the trace")
      ->check(CLI::Range(1, 100'000));
  replay.add_option("--gpus", site.gpus, "Number of GPUs on each node")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  replay.add_option("--rack-size", site.rackSize, "Number of nodes in a rack, for domainLimits")
      ->check(CLI::Range(1, 100'000))
      ->capture_default_str();
  io::addDuration(replay, "--job-length", site.jobLength, "How long a job runs");
  io::addDuration(replay, "--reset-time", site.resetTime, "How long a reset takes");
  io::addDuration(replay, "--reboot-time", site.rebootTime,
                  "How long a reboot or a power cycle takes");
  io::addDuration(replay, "--test-time", site.testTime, "How long a test takes");
  io::addDuration(replay, "--response-time", site.responseTime,
                  "How long a person takes to answer");
  io::addOutputFlag(replay, options.json);
  return replay;
}

CLI::App& addGoodput(CLI::App& cli, GoodputOptions& options) {
  CLI::App& goodput = *cli.add_subcommand(
      "goodput",
      "Compare how much of their time training jobs would have kept through past faults");
  Training& training = options.training;
  goodput.add_option("TRACE", options.traceFile, "A trace of faults, as for `replay`")->required();
  goodput
      .add_option("--nodes", options.site.nodes,
                  "Number of nodes in the pool. Default: the nodes in the trace")
      ->check(CLI::Range(1, 100'000));
  goodput.add_option("--job-nodes", training.jobNodes, "Number of nodes of each job")
      ->check(CLI::Range(1, 100'000))
      ->capture_default_str();
  goodput
      .add_option("--spares", options.sparePercent,
                  "Per cent of the nodes, at least, that get no job")
      ->check(CLI::Range(0.0, 99.0))
      ->capture_default_str();
  io::addDuration(goodput, "--checkpoint-every", training.checkpointEvery,
                  "The time between two checkpoints");
  io::addDuration(goodput, "--start-time", training.startTime,
                  "How long a job takes to start on its nodes");
  io::addDuration(goodput, "--job-timeout", training.jobTimeout,
                  "After how long a job that hangs ends by itself; 0s for never");
  io::addDuration(goodput, "--let-jobs-finish", options.letJobsFinish,
                  "The policy's drain.letJobsFinish");
  io::addDuration(goodput, "--response-time", options.site.responseTime,
                  "How long a person takes to answer");
  io::addOutputFlag(goodput, options.json);
  return goodput;
}

CLI::App& addRoll(CLI::App& cli, RollOptions& options, bool& json) {
  CLI::App& roll = *cli.add_subcommand(
      "roll", "Compare a Maintenance of a busy fleet with taking its nodes in name order");
  roll.add_option("--nodes", options.nodes, "Number of nodes")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  roll.add_option("--max-unavailable", options.maxUnavailable, "Number of nodes to work on at once")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  io::addDuration(roll, "--let-jobs-finish", options.letJobsFinish,
                  "How long a node's job may keep running");
  io::addDuration(roll, "--job-length", options.jobLength, "How long a job runs, on average");
  io::addDuration(roll, "--work-time", options.workTime, "How long the work on a node takes");
  roll.add_option("--seed", options.seed, "The random seed for the jobs")->capture_default_str();
  io::addOutputFlag(roll, json);
  return roll;
}

struct PowerCommand {
  StudyOptions study;
  std::string csvFile;
  std::string svgFile;
  bool json = false;

  [[nodiscard]] Result<int> run() const {
    const auto found = runStudy(study);
    if (!found) return std::unexpected(found.error());
    fmt::print("{}", json ? studyJson(*found) : studyText(*found));
    for (const auto& [file, render] : {std::pair(csvFile, &studyCsv), {svgFile, &studySvg}}) {
      const auto written = file.empty()
                               ? Result<>()
                               : io::writeFile(std::filesystem::absolute(file), render(*found));
      if (!written) return std::unexpected(written.error());
    }
    return 0;
  }
};

CLI::App& addPower(CLI::App& cli, PowerCommand& command) {
  CLI::App& power =
      *cli.add_subcommand("power", "Compare power strategies on simulated hardware and jobs");
  StudyOptions& study = command.study;
  CLI::Option* joulie =
      power.add_flag("--joulie", study.joulie, "Run the scenario of Joulie's published benchmark");
  const auto add = [&](const char* name, auto& target, const char* help) {
    return power.add_option(name, target, help)->capture_default_str()->excludes(joulie);
  };
  add("--model", study.model, "A GPU model from the catalog");
  add("--nodes", study.datacenter.nodes, "Number of GPU nodes")->check(CLI::Range(1, 5000));
  add("--gpus", study.datacenter.gpusPerNode, "Number of GPUs on each node")
      ->check(CLI::IsMember({1, 2, 4, 8, 16}));
  add("--other-watts", study.datacenter.otherWatts, "Watts that a node's fans and NICs draw")
      ->check(CLI::Range(0.0, 100'000.0));
  add("--thermal", study.datacenter.inletCelsius,
      "Inlet air temperature in C. With it, hot GPUs throttle")
      ->check(CLI::Range(0.0, 60.0));
  add("--budget", study.budgetPercent,
      "The power budget, in per cent of the sum of all limits; 0 for no budget")
      ->check(CLI::Range(0.0, 100.0));
  add("--policy", study.policyFiles,
      "Files of FleetPolicies to compare instead of the three strategies")
      ->default_str("");
  CLI::Option* trace =
      add("--trace", study.traceFile,
          "A CSV of jobs: submit, duration, gpus, and optionally class and workload");
  add("--load", study.loadPercent, "Per cent of the GPUs that generated jobs ask for")
      ->check(CLI::Range(1.0, 200.0))
      ->excludes(trace);
  add("--performance", study.performancePercent,
      "Per cent of generated jobs that have the class performance")
      ->check(CLI::Range(0.0, 100.0))
      ->excludes(trace);
  add("--workloads", study.workloads,
      "Workloads to run, from vit, bert, resnet, speech, recommender and decode. Default: all")
      ->delimiter(',')
      ->default_str("");
  io::addDuration(power, "--duration", study.length, "How much simulated time is measured");
  power.get_option("--duration")->excludes(joulie);
  power.add_option("--seed", study.seed, "The random seed for generated jobs")
      ->capture_default_str();
  power.add_option("--csv", command.csvFile, "Also write the figures to this file");
  power.add_option("--svg", command.svgFile, "Also write a chart of the watts to this file");
  io::addOutputFlag(power, command.json);
  return power;
}

Result<> runBoot(const Machine& machine, const std::string& vendor) {
  const auto built = machine.build(*findBy(kVendors, &Vendor::name, vendor), 2);
  return built ? machine.boot() : built;
}

Result<> runInject(const Machine& machine, const std::string& fault, const std::string& line) {
  if (const auto injection = parseEnum<Injection>(fault)) return machine.inject(*injection);
  if (line.empty())
    return fail("give --line, or one of the faults that `farrier-sim inject --help` lists");
  return machine.logAsKernel(line);
}

int run(int argc, char** argv) {
  LiveOptions options{.bin = std::filesystem::read_symlink("/proc/self/exe").parent_path()};
  std::string node;
  std::string fault;
  std::string line;

  io::CommandLine cli("farrier-sim",
                      "Simulated GPU nodes that run Farrier's real agent and tests.");
  cli.require_subcommand(1);
  CLI::App& live =
      *cli.add_subcommand("live", "Simulate GPU nodes and their kubelets on a real API server");
  CLI::App& inject = *cli.add_subcommand("inject", "Give a fault to a node that `live` simulates")
                          ->footer(kInjections);
  CLI::App& boot = *cli.add_subcommand(
      "boot", "Make a simulated host for an agent's --host-root, or boot it again");
  for (CLI::App* command : {&live, &inject, &boot})
    command
        ->add_option("--dir", options.dir, "The folder that contains each node's root file system")
        ->envname("FARRIER_SIM_DIR")
        ->required();
  addLiveFlags(live, options);
  RunOptions runOptions;
  ReplayOptions replayOptions;
  const CLI::App& runCommand = addRun(cli, runOptions);
  const CLI::App& replayCommand = addReplay(cli, replayOptions);
  GoodputOptions goodputOptions;
  const CLI::App& goodputCommand = addGoodput(cli, goodputOptions);
  PowerCommand power;
  const CLI::App& powerCommand = addPower(cli, power);
  RollOptions rollOptions;
  bool rollAsJson = false;
  const CLI::App& rollCommand = addRoll(cli, rollOptions, rollAsJson);
  const CLI::App& demo = *cli.add_subcommand("demo", "Run a short demo that needs no Kubernetes");
  for (CLI::App* command : {&inject, &boot})
    command->add_option("NODE", node, "The node's name, such as nvidia-1")->required();
  std::string vendor = "nvidia";
  boot.add_option("--vendor", vendor, "Who made its two GPUs")
      ->check(CLI::IsMember({"nvidia", "amd", "intel"}))
      ->capture_default_str();
  auto* named = inject.add_option("FAULT", fault, "One of the faults below");
  inject.add_option("--line", line, "A message for the node's kernel to log, instead of a FAULT")
      ->excludes(named);

  return cli.run(argc, argv, [&]() -> Result<int> {
    if (runCommand) return runSeeds(runOptions);
    if (replayCommand) return runReplay(replayOptions);
    if (goodputCommand) return runGoodput(goodputOptions);
    if (powerCommand) return power.run();
    if (rollCommand) {
      fmt::print("{}", compareRolls(rollOptions, rollAsJson));
      return 0;
    }
    if (demo) return runDemo();
    options.dir = std::filesystem::absolute(options.dir);
    if (live) return runLive(options);
    const Machine machine(options.dir / node);
    const Result<> done = boot ? runBoot(machine, vendor) : runInject(machine, fault, line);
    return done ? Result<int>(0) : std::unexpected(done.error());
  });
}

}  // namespace
}  // namespace farrier::sim

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::sim::run, argc, argv);
}
