#include "support/helpers.h"

namespace farrier::testing {
namespace {

// A run takes up to two minutes of processor time, which it shares with the other tests.
io::Exit runSeeds(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {program("farrier-sim"), "run", "--jobs", "2"});
  return must(io::run({.argv = std::move(flags), .timeout = 10min}));
}

TEST(Simulation, KeepsEveryRuleOnAFixedSetOfSeeds) {
  const auto exit = runSeeds({"--seeds", "80"});
  EXPECT_EQ(exit.code, 0) << exit.output;
  for (const char* done :
       {"by Reset", "by Reboot", "by PowerCycle", "workflows", "pauses for a person",
        "cordons for a DaemonSet", "resets with the plugin stopped", "tests that could not run",
        "temporary port faults", "late jobs evicted", "lost their state", "restores of etcd"})
    EXPECT_THAT(exit.output, HasSubstr(done));
}

TEST(Simulation, KeepsEveryRuleInIntakeAndIdleChecks) {
  const auto exit = runSeeds({"--checks", "--seeds", "30"});
  EXPECT_EQ(exit.code, 0) << exit.output;
  for (const char* done :
       {"releases from intake", "failures at Gate", "failures at BurnIn", "failures at Fabric",
        "in a job's way", "confirmed failures", "by Reboot"})
    EXPECT_THAT(exit.output, HasSubstr(done));
}

TEST(Simulation, KeepsEveryRuleWithPlannedWorkAndReplacements) {
  const auto exit = runSeeds({"--planned", "--seeds", "40"});
  EXPECT_EQ(exit.code, 0) << exit.output;
  for (const char* done :
       {"work by Reboot", "work by Replace", "work by Handover", "work by Run", "work by Notice",
        "for a dead node", "partitions", "for a replacement", "out-of-service taints"})
    EXPECT_THAT(exit.output, HasSubstr(done));
}

TEST(Simulation, KeepsEveryRuleUnderSlurm) {
  const auto exit = runSeeds({"--slurm", "--seeds", "10"});
  EXPECT_EQ(exit.code, 0) << exit.output;
  for (const char* done : {"by Reset", "by Reboot", "drains by an administrator",
                           "lost their state", "notices to jobs"})
    EXPECT_THAT(exit.output, HasSubstr(done));
}

TEST(Simulation, KeepsEveryPowerBudget) {
  const auto exit = runSeeds({"--power", "--seeds", "20"});
  EXPECT_EQ(exit.code, 0) << exit.output;
  for (const char* done :
       {"checks of a budget at rest", "checks of a budget at a raise", "by Reboot"})
    EXPECT_THAT(exit.output, HasSubstr(done));
}

TEST(Simulation, PrintsTheSameTraceInEveryProcess) {
  const std::vector<std::string> command{program("farrier-sim"), "run", "--seed", "7"};
  const std::string trace = run(command).output;
  EXPECT_THAT(trace, HasSubstr("the faults stop"));
  EXPECT_TRUE(run(command, {{"TZ", "Asia/Tokyo"}}).output == trace);
}

TEST(Simulation, RunsTheDemoAndSaysThatItIsInMemory) {
  EXPECT_THAT(run({program("farrier-sim"), "demo"}).output,
              AllOf(HasSubstr("in-memory API"), HasSubstr("Ignoring Xid13"),
                    HasSubstr("nvidia-2-1 (Succeeded)"),
                    HasSubstr("amd-1 is Quarantined. The test failed")));
}

TEST(ReplayProgram, ComparesPoliciesAndRefusesOneWithAMisspeltField) {
  const TempDir dir;
  const std::string trace = FARRIER_SOURCE "/examples/faults.csv";
  const auto table = run({program("farrier-sim"), "replay", trace, "--policy",
                          FARRIER_SOURCE "/examples/auto.yaml", "--policy",
                          FARRIER_SOURCE "/examples/guarded.yaml"});
  EXPECT_THAT(table.output,
              AllOf(HasSubstr("as recorded  training  guarded"), HasSubstr("Assumptions:")));
  const auto wrong =
      run({program("farrier-sim"), "replay", trace,
           dir.write("p.yaml", "kind: FleetPolicy\nmetadata: {name: p}\nspec: {mod: Auto}")});
  EXPECT_EQ(wrong.code, 2);
  EXPECT_THAT(wrong.errors, HasSubstr("p.yaml: spec.mod: there is no such field"));
}

TEST(ReplayProgram, ReadsThePublicTrace) {
  const auto trace = publicData("faults/infinitehbd-trace.json");
  if (trace.empty()) GTEST_SKIP() << "FARRIER_PUBLIC_DATA is unset";
  const auto result = json(run({program("farrier-sim"), "replay", trace, "-o", "json"}).output);
  EXPECT_EQ(result["faults"].integer(), 584);
  EXPECT_EQ(result["nodes"].integer(), 231);
  EXPECT_LT(result["policies"].items().at(0)["gpuHoursLost"].number(),
            result["recorded"]["gpuHoursLost"].number());
}

}  // namespace
}  // namespace farrier::testing
