#include <nlohmann/json.hpp>

#include "base/text.h"
#include "decide/reasons/reasons.h"
#include "slurm/limits.h"
#include "unit/decide/world.h"

namespace farrier::testing {
namespace {

/// Plays Slinky's NodeSet controller: it drains for a cordon and not for a taint, and it labels a
/// busy pod for its disruption budget.
class UnderSlinky : public World {
 protected:
  UnderSlinky() {
    pods.clear();
    pods.emplace_back();
    sync();
  }

  void sync() {
    Json pod =
        Json::parse(R"({"metadata": {"name": "slurm-worker-0", "namespace": "slurm", "uid": "u",
      "ownerReferences": [{"apiVersion": "slinky.slurm.net/v1beta1", "kind": "NodeSet", "controller": true}]},
      "spec": {"nodeName": "n", "containers": [{"resources": {"limits": {"nvidia.com/gpu": "2"}}}]},
      "status": {"phase": "Running"}})");
    const auto show = [&](const std::string& state) {
      pod["status"]["conditions"].push_back(
          {{"type", "SlurmNodeState" + state}, {"status", "True"}});
    };
    pod["status"]["conditions"].push_back({{"type", "Ready"}, {"status", "True"}});
    if (reachesSlurm) show(isBusy ? "Mixed" : "Idle");
    if (reachesSlurm && node.value().cordoned) show("Drain");
    if (reachesSlurm && isBusy && protects)
      pod["metadata"]["labels"]["nodeset.slinky.slurm.net/pod-protect"] = "true";
    pods.front() = fromJson<Pod>(json(dump(pod)).root());
    settle();
  }

  bool isBusy = true;
  bool protects = true;
  bool reachesSlurm = true;
};

TEST_F(UnderSlinky, ANodeIsDrainedInSlurmAndItsJobsEndBeforeItsRepair) {
  fault("Xid119");
  step();
  EXPECT_EQ(std::get<decide::MarkNode>(last.effect.value())
                .annotations.at("nodeset.slinky.slurm.net/node-cordon-reason")
                .value_or("")
                .substr(0, 15),
            "farrier: Xid119");
  EXPECT_TRUE(node.value().cordoned);
  EXPECT_EQ(node.value().taints.at(0).effect, "NoSchedule");
  sync();
  pass(100h);
  EXPECT_THAT(evicted, IsEmpty());
  EXPECT_TRUE(repair().isOpen() && !repair().usesSlot()) << repair().reason.text;

  isBusy = false;
  sync();
  runTo(Step::End);
  EXPECT_EQ(repair().phase, RepairPhase::Succeeded);
  EXPECT_FALSE(node.value().cordoned || tainted());
}

TEST_F(UnderSlinky, AnIdleSlurmdIsNoJobButGoesOnlyOnceSlurmHasDrainedIt) {
  rules().drain.letJobsFinish = 4h;
  isBusy = false;
  sync();
  fault();
  settle();
  EXPECT_THAT(evicted, IsEmpty());
  sync();
  EXPECT_THAT(evicted, SizeIs(1));
}

TEST_F(UnderSlinky, WithNoBudgetItsJobsGetLetJobsFinish) {
  rules().drain.letJobsFinish = 4h;
  protects = false;
  fault("Xid119");
  settle();
  sync();
  pass(239min);
  EXPECT_THAT(evicted, IsEmpty());
  pass(2min);
  EXPECT_THAT(evicted, SizeIs(1));
}

TEST_F(UnderSlinky, WhileSlinkyCannotReachSlurmNothingIsEvicted) {
  reachesSlurm = false;
  sync();
  fault();
  settle();
  pass(100h);
  EXPECT_THAT(evicted, IsEmpty());
}

TEST_F(UnderSlinky, AHoldDoesNotUndrainAFaultyNodeAndAPersonsCordonStays) {
  fault("Xid119");
  settle();
  gpuNode.value().spec.hold = Hold();
  settle();
  EXPECT_TRUE(node.value().cordoned);
  node.value().keepsCordon = true;
  gpuNode.value().spec.hold.reset();
  isBusy = false;
  sync();
  runTo(Step::End);
  EXPECT_TRUE(node.value().cordoned && !tainted());
}

TEST_F(UnderSlinky, AFaultThatClearsIsTestedBesideTheDrainedSlurmd) {
  fault("Xid119");
  settle();
  report.value().status.faults.clear();
  sync();
  EXPECT_THAT(testPods, IsEmpty());
  isBusy = false;
  sync();
  EXPECT_THAT(evicted, IsEmpty());
  ASSERT_THAT(testPods, SizeIs(1));
  EXPECT_THAT(testPods.front().direct, SizeIs(2));
}

/// The node "n" has a fault, and three other nodes are of its pool.
class ClaimsInSlurm : public World {
 protected:
  ClaimsInSlurm() {
    rules().maxTainted = {3, false};
    settle();
    fault();
    for (const char* name : {"a", "b", "z"})
      peers.push_back({name, {.pool = policy.value().meta.name, .held = {.drain = true}}});
  }
  void claim(Time since) {
    peers.back().note.held = {};
    peers.back().note.claim = {{.drain = true}, since};
  }
  slurm::Plan plan(const std::optional<slurm::Claim>& published) const {
    return slurm::planWithin(peers, snapshot(), {}, published, now);
  }

  std::vector<slurm::Peer> peers;
};

TEST_F(ClaimsInSlurm, NothingIsTakenBeforeItsClaimHasBeenReadBack) {
  EXPECT_FALSE(plan({}).claim);
  peers.back().note.held = {};
  const slurm::Plan first = plan({});
  EXPECT_TRUE(first.claim && !first.decision.effect && !first.won.any());
  EXPECT_TRUE(plan(first.claim).won.drain);
}

TEST_F(ClaimsInSlurm, OfTwoClaimsOnTheLastPlaceTheLaterGoesAndTheEarlierWaitsForThat) {
  const slurm::Claim own{{.drain = true}, now};
  claim(now - 1ms);
  EXPECT_FALSE(plan(own).claim || plan(own).won.any());
  claim(now + 1ms);
  EXPECT_TRUE(plan(own).claim == own && !plan(own).decision.effect);
}

}  // namespace
}  // namespace farrier::testing
