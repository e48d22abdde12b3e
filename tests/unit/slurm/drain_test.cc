// The states and reasons are those that slurmctld's node_mgr.c and power_save.c leave.
#include "slurm/drain.h"

#include "slurm/objects.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

/// Farrier has drained the node, and has seen that drain in the boot "first".
class SlurmDrain : public ::testing::Test {
 protected:
  SlurmDrain() {
    record.gpuNode.emplace();
    record.marks.taints = {{std::string(kTaintKey), "", "NoSchedule"}};
    see({"IDLE", "DRAIN"}, kReason);
  }

  /// Returns what the agent then asks of Slurm.
  std::vector<std::string> see(std::set<std::string, std::less<>> states, std::string reason) {
    const slurm::SlurmNode node{.states = std::move(states), .reason = std::move(reason)};
    const slurm::Note note{.keepsOut = record.keepsOut()};
    slurm::followPeople(record, node, note, nullptr, boot);
    return slurm::changesToDrain(record, node, note, record.keepsOut(), kReason);
  }
  bool isHeld() const { return record.gpuNode.value().spec.hold.has_value(); }

  static constexpr const char* kReason = "farrier: Xid79";
  const std::vector<std::string> drain{"State=DRAIN", "Reason=farrier: Xid79"};
  slurm::NodeRecord record;
  std::string boot = "first";
};

TEST_F(SlurmDrain, APersonsResumeWins) {
  EXPECT_THAT(see({"IDLE"}, ""), IsEmpty());
  EXPECT_FALSE(record.keepsOut());
}

TEST_F(SlurmDrain, ADrainThatSlurmctldHasForgottenIsMadeAgain) {
  slurm::followPeople(record, {.states = {"IDLE"}}, slurm::Note(), nullptr, boot);
  EXPECT_EQ(see({"IDLE"}, ""), drain);
}

TEST_F(SlurmDrain, APersonsResumeWinsBeforeTheAgentHasAnsweredTheirRequest) {
  record = {.gpuNode = GpuNode()};
  const FleetPolicy policy{.mode = Mode::Auto, .remediation = {.enable = true}};
  const slurm::SlurmNode asked{.states = {"IDLE", "DRAIN"}, .reason = "farrier: retry"};
  ASSERT_EQ(slurm::followPeople(record, asked, slurm::Note(), &policy, boot), "");
  ASSERT_TRUE(record.keepsOut());

  slurm::followPeople(record, {.states = {"IDLE"}}, slurm::Note(), &policy, boot);
  EXPECT_FALSE(record.keepsOut());
}

TEST_F(SlurmDrain, ADrainThatSlurmEndsInARebootIsMadeAgain) {
  boot = "second";
  EXPECT_THAT(see({"DOWN", "DRAIN", "REBOOT_ISSUED"}, "farrier: Xid79 : reboot issued"), IsEmpty());
  EXPECT_EQ(see({"IDLE"}, ""), drain);
}

TEST_F(SlurmDrain, ADrainThatPowerSavingEndsIsMadeAgain) {
  EXPECT_EQ(see({"IDLE", "POWERING_DOWN"}, ""), drain);
  see({"IDLE", "DRAIN"}, kReason);
  boot = "second";
  EXPECT_EQ(see({"ALLOCATED"}, ""), drain);
}

TEST_F(SlurmDrain, ANodeThatWaitsForAPersonsRebootIsDrainedToo) {
  record.hasDrained = false;
  EXPECT_EQ(see({"MIXED", "REBOOT_REQUESTED"}, ""), drain);
  record.marks.taints.clear();
  record.hasDrained = true;
  EXPECT_THAT(see({"MIXED", "DRAIN", "REBOOT_REQUESTED"}, kReason), IsEmpty());
}

TEST_F(SlurmDrain, SlurmsOwnReasonIsFarriersOnlyIfNoPersonHasTakenTheNode) {
  EXPECT_THAT(see({"IDLE", "DRAIN"}, "Kill task failed"), ElementsAre(drain.back()));
  EXPECT_FALSE(isHeld());
  see({"IDLE", "DRAIN"}, "ticket 4711");
  EXPECT_THAT(see({"IDLE", "DRAIN"}, "Kill task failed"), IsEmpty());
  EXPECT_TRUE(isHeld());
  see({"IDLE", "DRAIN"}, "farrier: a person has ended the hold");
  EXPECT_FALSE(isHeld());
}

TEST_F(SlurmDrain, APersonsDrainThatFarriersRebootHasEndedIsPutBack) {
  boot = "second";
  EXPECT_THAT(see({"DOWN"}, "ticket 4711 : reboot complete"),
              ElementsAre("State=DRAIN", "Reason=ticket 4711 : reboot complete"));
  EXPECT_TRUE(isHeld());
}

TEST_F(SlurmDrain, ANodeWithAGpuTooFewIsRepairedAndResumedOnlyOnceItIsValid) {
  see({"IDLE", "DRAIN", "INVALID_REG"}, "gres/gpu count reported lower than configured (7 < 8)");
  EXPECT_FALSE(isHeld());
  record.marks.taints.clear();
  EXPECT_THAT(see({"IDLE", "DRAIN", "INVALID_REG"}, kReason), IsEmpty());
  EXPECT_THAT(see({"IDLE", "DRAIN"}, kReason), ElementsAre("State=RESUME"));
}

TEST(SlurmJobs, HaveEveryGpuOnlyIfTheyHaveTheWholeNode) {
  const auto gpusOfJobWith = [](std::int64_t cpus) {
    const slurm::SlurmJob job{
        .state = "RUNNING", .nodes = "n", .refusesOversubscription = true, .cpusOnEachNode = cpus};
    NodeReport report;
    report.status.gpus.resize(8);
    return slurm::objectsOf({.name = "n", .cpus = 64}, {job}, {}, report, 0)
        .pods.at(0)
        .load.gpuUnits;
  };
  EXPECT_EQ(gpusOfJobWith(64), 8);
  EXPECT_EQ(gpusOfJobWith(4), 0);
}

}  // namespace
}  // namespace farrier::testing
