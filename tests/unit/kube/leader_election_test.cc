#include "kube/leader_election.h"

#include "support/fake_api.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

class Election : public ::testing::Test {
 protected:
  void SetUp() override {
    api.serve = [this](const kube::Request& request) -> FakeApi::Answer {
      if (!reachable) return fail("down");
      if (request.method == "GET") return lease.empty() ? notFound() : kube::Response{200, lease};
      if (rivalIsFaster) return kube::Response{409, "{}"};
      if (request.method != "PATCH") lease = request.body;
      return kube::Response{200, lease};
    };
  }

  void start() {
    election.emplace(api.client, api.complaints,
                     kube::LeaderElection::Options{{.name = "l", .ns = "n"}, "me"},
                     [this](bool now) { leading = now; });
    api.loop.advance();
  }

  /// The time in it is years off, which must not matter.
  void rivalRenews(int second) {
    lease = fmt::format(
        R"({{"metadata": {{"name": "l", "resourceVersion": "7"}}, "spec": {{"holderIdentity": "rival",
      "leaseDurationSeconds": 15, "leaseTransitions": 4, "renewTime": "1999-01-01T00:00:{:02}.000000Z"}}}})",
        second);
  }

  FakeApi api;
  std::string lease;
  bool reachable = true;
  bool rivalIsFaster = false;
  bool leading = false;
  std::optional<kube::LeaderElection> election;
};

TEST_F(Election, NeverTakesALeaseThatIsBeingRenewed) {
  rivalRenews(0);
  start();
  for (int second = 1; second < 20; ++second) {
    api.loop.advance(10s);
    rivalRenews(second);
    ASSERT_FALSE(leading);
  }
}

TEST_F(Election, TakesOverAfterOneWholeDurationOfSilence) {
  rivalRenews(0);
  start();
  api.loop.advance(14s);
  EXPECT_FALSE(leading);
  api.loop.advance(2s);
  EXPECT_TRUE(leading);
  EXPECT_EQ(json(lease)["spec"]["leaseTransitions"].integer(), 5);
  EXPECT_EQ(json(lease)["metadata"]["resourceVersion"].text(), "7");
}

TEST_F(Election, DeletingTheLeaseDoesNotMakeASecondLeader) {
  rivalRenews(0);
  start();
  lease.clear();
  api.loop.advance(14s);
  EXPECT_FALSE(leading);
  api.loop.advance(2s);
  EXPECT_TRUE(leading);
}

TEST_F(Election, LosingTheRaceIsNotLeading) {
  rivalIsFaster = true;
  start();
  api.loop.advance(1min);
  EXPECT_FALSE(leading);
}

TEST_F(Election, StopsLeadingBeforeARivalCouldStartAndLeadsAgainLater) {
  start();
  ASSERT_TRUE(leading);
  reachable = false;
  api.loop.advance(10s);
  EXPECT_FALSE(leading);
  reachable = true;
  api.loop.advance(2s);
  EXPECT_TRUE(leading);
}

TEST_F(Election, StopsLeadingBeforeItFreesTheLease) {
  start();
  bool done = false;
  election.value().resign([&] { done = true; });
  EXPECT_FALSE(leading);
  api.loop.advance(1min);
  EXPECT_TRUE(done);
  EXPECT_EQ(api.sent.back().method, "PATCH");
}

}  // namespace
}  // namespace farrier::testing
