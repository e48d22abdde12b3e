#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/helpers.h"
#include "unit/decide/fabric_bed.h"

namespace farrier::testing {
namespace {

/// Every path of these nodes has 40 % of its speed.
auto slowNodes(std::vector<std::string> nodes) {
  return [nodes = std::move(nodes)](const Trial&, const std::string& node, const std::string&) {
    return contains(nodes, node) ? 0.4 : 1.0;
  };
}

std::vector<std::string> culpritsOf(const FabricTestStatus& status) {
  std::vector<std::string> culprits;
  culprits.reserve(status.findings.size());
  for (const FabricFinding& each : status.findings) culprits.emplace_back(nameOf(each.culprit));
  return culprits;
}

TEST(FabricRounds, GoodNodesPassInPairsOfOneRackAndThenAsAGroup) {
  FabricBed bed(16, 4);
  const FabricTestStatus& status = bed.runToEnd();
  EXPECT_EQ(status.verdict, Verdict::Passed);
  EXPECT_EQ(status.rounds(), 2);
  ASSERT_THAT(status.trials, SizeIs(9));
  for (const Trial& pair : std::span(status.trials).first(8))
    EXPECT_EQ(bed.members[pair.nodes.at(0)].rack, bed.members[pair.nodes.at(1)].rack);
  EXPECT_THAT(status.trials.back().nodes, SizeIs(16));
  EXPECT_THAT(status.passed, SizeIs(16));
}

TEST(FabricRounds, OneSlowNodeAmong256IsFoundInThreeRounds) {
  for (const int slow : {0, 77, 255}) {
    FabricBed bed(256, 16);
    bed.noise = 0.05;
    bed.share = slowNodes({FabricBed::node(slow)});
    const FabricTestStatus& status = bed.runToEnd();
    EXPECT_THAT(bed.blamed(), ElementsAre(FabricBed::node(slow)));
    EXPECT_THAT(culpritsOf(status), ElementsAre("Node"));
    EXPECT_LE(status.rounds(), 3);
    EXPECT_THAT(status.passed, SizeIs(255));
  }
}

TEST(FabricRounds, TwoSlowNodesAreBothFoundEvenIfTheyAreAPair) {
  for (const char* other : {"n011", "n012", "n200"}) {
    FabricBed bed(256, 16);
    bed.noise = 0.05;
    bed.share = slowNodes({"n010", other});
    EXPECT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Node", "Node"));
    EXPECT_THAT(bed.blamed(), ElementsAre("n010", other));
  }
}

TEST(FabricRounds, TheSlowOneOfThreeNodesIsFound) {
  for (const char* slow : {"n000", "n001", "n002"}) {
    FabricBed bed(3);
    bed.share = slowNodes({slow});
    bed.runToEnd();
    EXPECT_THAT(bed.blamed(), ElementsAre(slow));
  }
}

TEST(FabricRounds, ASlowRailIsNamed) {
  FabricBed bed(8);
  bed.share = [](const Trial&, const std::string& node, const std::string& path) {
    return node == "n005" && (path == "rail 3" || path == kWholePath) ? 0.25 : 1.0;
  };
  EXPECT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Rail"));
  EXPECT_THAT(bed.test.status.reason.text,
              HasSubstr("n005: rail 3 reached only 12 of the usual 48"));
}

TEST(FabricRounds, ANodeWithWrongSumsIsBlamedAndItsPartnerIsNot) {
  FabricBed bed(8);
  bed.computeWrongly = {"n002"};
  EXPECT_THAT(bed.runToEnd().reason.text, HasSubstr("the sum within the node failed"));
  EXPECT_THAT(bed.blamed(), ElementsAre("n002"));
  EXPECT_THAT(bed.test.status.passed, SizeIs(7));
}

// Found by the simulation.
TEST(FabricRounds, AProvenPartnerWhoseOwnSumsAreWrongIsNoWitness) {
  FabricBed bed(2);
  bed.test.spec.provenNodes = {"n001"};
  bed.computeWrongly = {"n001"};
  bed.runToEnd();
  EXPECT_THAT(bed.blamed(), Not(Contains("n000")));
}

TEST(FabricRounds, NoNodeIsBlamedForItsRacksSwitch) {
  for (const bool oneRail : {false, true}) {
    FabricBed bed(256, 16);
    bed.noise = 0.05;
    bed.share = [&](const Trial&, const std::string& node, const std::string& path) {
      const bool crossesIt = oneRail ? path == "rail 6" || path == kWholePath : path != kLocalPath;
      return bed.members[node].rack == "r3" && crossesIt ? 0.3 : 1.0;
    };
    ASSERT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Switch"));
    EXPECT_THAT(bed.test.status.findings[0].nodes, SizeIs(16));
    EXPECT_THAT(bed.test.status.reason.text, HasSubstr("r3"));
  }
}

TEST(FabricRounds, ASwitchAndASlowNodeElsewhereAreToldApart) {
  FabricBed bed(64, 8);
  bed.share = [&](const Trial&, const std::string& node, const std::string& path) {
    return node == "n050" || (bed.members[node].rack == "r1" && path != kLocalPath) ? 0.3 : 1.0;
  };
  EXPECT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Switch", "Node"));
  EXPECT_THAT(bed.blamed(), ElementsAre("n050"));
}

TEST(FabricRounds, WithoutRacksManyNodesWithOneFaultAreUnclear) {
  FabricBed bed(32);
  bed.share = [](const Trial&, const std::string& node, const std::string& path) {
    return node < "n008" && path != kLocalPath ? 0.3 : 1.0;
  };
  EXPECT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Unclear"));
  EXPECT_THAT(bed.test.status.reason.text, HasSubstr("Give the nodes a rack label"));
}

TEST(FabricRounds, ARacksUplinkIsFoundAfterTheGroupHasFailed) {
  FabricBed bed(32, 8);
  bed.share = [&](const Trial& trial, const std::string& node, const std::string&) {
    const auto isElsewhere = [&](const std::string& each) {
      return bed.members[each].rack != "r2";
    };
    return !isElsewhere(node) && std::ranges::any_of(trial.nodes, isElsewhere) ? 0.2 : 1.0;
  };
  EXPECT_THAT(culpritsOf(bed.runToEnd()), ElementsAre("Switch"));
  EXPECT_THAT(bed.test.status.reason.text, HasSubstr("uplinks of rack r2"));
  EXPECT_THAT(bed.test.status.passed, SizeIs(32));
}

TEST(FabricRounds, OfTwoNodesItCannotTellWhich) {
  FabricBed bed(2);
  bed.share = [](const Trial&, const std::string& node, const std::string& path) {
    return node == "n001" && path == "rail 0" ? 0.25 : 1.0;
  };
  EXPECT_THAT(culpritsOf(bed.runToEnd()), ::testing::Each("Unclear"));
  EXPECT_EQ(bed.test.status.verdict, Verdict::Failed);
}

TEST(FabricRounds, AMinimumCatchesAFleetThatIsSlowEverywhereAndBlamesNoNode) {
  FabricBed bed(8);
  bed.test.spec.minBandwidth = 100;
  EXPECT_THAT(bed.runToEnd().reason.text, HasSubstr("It passed nowhere"));
  EXPECT_THAT(bed.blamed(), IsEmpty());
}

TEST(FabricRounds, PairsStayInTheirCliqueAndKindOfGpu) {
  FabricBed bed(12);
  for (int number = 0; number < 12; ++number) {
    FabricMember& member = bed.members[FabricBed::node(number)];
    number < 8 ? member.clique = std::to_string(number % 2) : member.gpus = "8 A100";
  }
  bed.share = slowNodes({"n008", "n009", "n010", "n011"});
  EXPECT_EQ(bed.runToEnd().verdict, Verdict::Passed);
  for (const Trial& trial : bed.test.status.trials) {
    const FabricMember& first = bed.members[trial.nodes.front()];
    const FabricMember& last = bed.members[trial.nodes.back()];
    EXPECT_EQ(first.gpus, last.gpus);
    EXPECT_TRUE(trial.scope == TrialScope::Group || first.clique == last.clique);
  }
}

TEST(FabricRounds, APodThatNeverEndsEndsItsRoundAtTheDeadline) {
  FabricBed bed(6);
  bed.hang = {"n003"};
  const FabricTestStatus& status = bed.runToEnd();
  EXPECT_EQ(status.verdict, Verdict::Inconclusive);
  ASSERT_THAT(culpritsOf(status), ElementsAre("NotTested"));
  EXPECT_THAT(status.findings[0].nodes, ElementsAre("n003"));
  EXPECT_THAT(status.reason.text, HasSubstr("the round ended after 20m"));
  EXPECT_THAT(status.passed, SizeIs(5));
}

TEST(FabricRounds, ANodeThatAJobTakesIsNotTestedAndNotBlamed) {
  FabricBed bed(6);
  bed.step();
  bed.step();
  bed.obstacles["n004"] = "a job is using its GPUs";
  EXPECT_EQ(bed.runToEnd().verdict, Verdict::Inconclusive);
  EXPECT_THAT(bed.test.status.reason.text, AllOf(HasSubstr("n004"), HasSubstr("a job is using")));
  EXPECT_THAT(bed.test.status.passed, SizeIs(5));
}

TEST(FabricRounds, AThousandHealthyFleetsWithNoiseAllPass) {
  for (int seed = 0; seed < 1000; ++seed) {
    FabricBed bed(2 + (seed % 31), seed % 2 * 8);
    bed.random.seed(static_cast<std::uint64_t>(seed));
    bed.noise = 0.05;
    EXPECT_EQ(bed.runToEnd().verdict, Verdict::Passed) << seed << bed.test.status.reason.text;
    EXPECT_THAT(bed.blamed(), IsEmpty()) << seed;
  }
}

TEST(FabricRounds, TheStatusOfTheLargestTestFitsIntoAnObject) {
  FabricBed bed(FabricTestSpec::kMostNodes);
  bed.noise = 0.05;
  bed.test.spec.minBandwidth = 100;
  EXPECT_LT(dump(toJson(bed.runToEnd())).size(), 1'000'000);
}

}  // namespace
}  // namespace farrier::testing
