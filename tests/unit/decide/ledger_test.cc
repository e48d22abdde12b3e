#include "decide/repair/ledger.h"

#include "support/helpers.h"
#include "support/manual_loop.h"

namespace farrier::testing {
namespace {

class Ledger : public ::testing::Test {
 protected:
  void SetUp() override {
    for (int i = 0; i < 10; ++i) ledger.record(std::to_string(i), {.pool = "p"});
  }

  std::vector<std::string> faulty(const std::string& node, Duration at) {
    return ledger.record(
        node, {.pool = "p", .tainted = true, .faultSince = kEpoch + at, .waiting = true});
  }

  decide::Ledger ledger;
  FleetPolicy policy{.meta = {.name = "p"}, .remediation = {.breaker = Breaker{}}};
};

TEST_F(Ledger, AWriteInFlightHoldsItsSlotUntilTheNodesNextDecision) {
  const Remediation draining{.status = {.phase = RepairPhase::Draining, .step = Step::Drain}};
  ledger.claim("0", {.effect = decide::WriteStatus<Remediation>{draining}});
  faulty("0", 0s);
  EXPECT_EQ(ledger.load("1", policy).othersInRepair, 1);
  EXPECT_EQ(ledger.load("0", policy).othersInRepair, 0);
  ledger.claim("0", {});
  EXPECT_EQ(ledger.load("1", policy).othersInRepair, 0);
}

TEST_F(Ledger, ADeletedNodeFreesItsSlotForTheLongestWaiting) {
  ledger.record("0", {.pool = "p", .tainted = true, .inRepair = true});
  faulty("1", 9s);
  faulty("2", 5s);
  EXPECT_THAT(ledger.record("0", {}), ElementsAre("2", "1"));
  EXPECT_EQ(ledger.load("1", policy).size, 9);
  EXPECT_EQ(ledger.load("1", policy).othersTainted, 1);
}

TEST_F(Ledger, TheBreakerTripsOnFaultsCloseTogetherUntilOneClears) {
  faulty("0", 0min);
  faulty("1", 11min);
  faulty("2", 12min);
  EXPECT_FALSE(ledger.load("2", policy).breakerTripped);
  faulty("3", 13min);
  EXPECT_TRUE(ledger.load("3", policy).breakerTripped);
  EXPECT_FALSE(ledger.load("9", policy).breakerTripped) << "a recovered node still returns";
  EXPECT_THAT(ledger.record("1", {.pool = "p"}), Contains("3"));
  EXPECT_FALSE(ledger.load("3", policy).breakerTripped);
}

}  // namespace
}  // namespace farrier::testing
