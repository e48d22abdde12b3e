#include "controller/webhook.h"

#include "support/fake_api.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

class Webhook : public ::testing::Test {
 protected:
  /// The webhook owns its transport, and the server must outlive a crash.
  struct Line final : kube::Transport {
    explicit Line(FakeApi& to) : server(&to) {}
    io::Handle send(const kube::Request& request, const kube::Credential& credential,
                    Callback done) override {
      return server->send(request, credential, std::move(done));
    }
    FakeApi* server;
  };

  Webhook() {
    server.serve = [this](const kube::Request& request) {
      return kube::Response{request.body.contains(refused) ? 400 : status};
    };
    restart();
  }

  /// As after a crash, only `state` and the nodes are left.
  void restart() {
    webhook.emplace(
        server.loop, server.complaints,
        [this](const kube::Config&) { return std::make_unique<Line>(server); }, "https://hook",
        [this] { return view::Fleet{&state}; },
        [this] {
          if (canStore) state.status.notifications = webhook.value().notifications().value();
        });
    for (const auto& [name, gpuNode] : nodes) webhook.value().observe(name, &gpuNode, nullptr);
  }
  void need(const std::string& name, const std::string& attention, const std::string& text = "") {
    GpuNode& gpuNode = nodes[name];
    gpuNode.meta.name = name;
    gpuNode.status.phase = NodePhase::Repairing;
    gpuNode.status.reason = {.code = "WaitingForApproval", .text = text};
    gpuNode.status.attention = attention;
    webhook.value().observe(name, &gpuNode, nullptr);
  }
  /// Each message of the next minutes, as its status and its key.
  std::vector<std::string> messages() {
    server.sent.clear();
    server.loop.advance(5min);
    std::vector<std::string> all;
    all.reserve(server.sent.size());
    for (const kube::Request& request : server.sent) {
      const JsonDocument body = json(request.body);
      all.push_back(body["status"].string() + " " + body["key"].string());
    }
    return all;
  }

  FakeApi server;
  int status = 200;
  std::string refused = "nothing is refused";
  bool canStore = true;
  FleetState state;
  std::map<std::string, GpuNode> nodes;
  std::optional<controller::Webhook> webhook;
};

TEST_F(Webhook, SaysOnceWhoNeedsAPersonAndOnceWhenThatIsOver) {
  need("a", "ApprovalNeeded", "Job <!channel> & \"co\"\n");
  EXPECT_THAT(messages(), ElementsAre("firing node/a/ApprovalNeeded"));
  const JsonDocument body = json(server.sent.back().body);
  EXPECT_THAT(body["text"].string(),
              StartsWith("a: ApprovalNeeded: Job &lt;!channel&gt; &amp; \"co\"\\x0a `farrier "
                         "approve a`"));
  EXPECT_EQ(body["node"].text(), "a");
  EXPECT_EQ(body["severity"].text(), "critical");
  EXPECT_EQ(body["reasonCode"].text(), "WaitingForApproval");
  restart();
  EXPECT_THAT(messages(), IsEmpty());
  need("a", "");
  EXPECT_THAT(messages(), ElementsAre("resolved node/a/ApprovalNeeded"));
  EXPECT_THAT(state.status.notifications, IsEmpty());
}

TEST_F(Webhook, ACrashAtAnyMomentLosesNeitherTheCallNorItsEnd) {
  for (Duration lives = 0ms; lives < 5s; lives += 500ms) {
    std::vector<std::string> heard;
    for (const char* attention : {"PersonNeeded", ""}) {
      server.sent.clear();
      need("a", attention);
      server.loop.advance(lives);
      restart();
      server.loop.advance(1min);
      ASSERT_THAT(server.sent, Not(IsEmpty())) << lives.count();
      heard.push_back(json(server.sent.back().body)["status"].string());
    }
    EXPECT_THAT(heard, ElementsAre("firing", "resolved"));
  }
}

TEST_F(Webhook, ACallThatEndsWhileNoControllerRunsIsStillEnded) {
  need("a", "PersonNeeded");
  messages();
  nodes.clear();
  restart();
  EXPECT_THAT(messages(), ElementsAre("resolved node/a/PersonNeeded"));
}

TEST_F(Webhook, SendsNothingThatIsNotStoredAndRepeatsNothingWhileItCannotStore) {
  canStore = false;
  need("a", "PersonNeeded");
  EXPECT_THAT(messages(), IsEmpty());
  state.status.notifications = webhook.value().notifications().value();
  EXPECT_THAT(messages(), SizeIs(1));
}

TEST_F(Webhook, OutlastsAnyOutageAndAMessageThatIsAlwaysRefused) {
  status = 503;
  refused = "node/a/";
  need("a", "PersonNeeded");
  need("b", "PersonNeeded");
  server.loop.advance(1h);
  EXPECT_LT(server.sent.size(), 60 + 10);
  status = 200;
  EXPECT_EQ(std::ranges::count(messages(), "firing node/b/PersonNeeded"), 1);
}

TEST_F(Webhook, WhatIsCriticalGoesFirstAndAChangeOfSeverityIsSent) {
  nodes["a"].spec.hold.emplace();
  need("a", "PersonNeeded");
  need("b", "PersonNeeded");
  EXPECT_THAT(messages(), ElementsAre("firing node/b/PersonNeeded", "firing node/a/PersonNeeded"));
  nodes["a"].spec.hold.reset();
  nodes["b"].spec.hold.emplace();
  need("a", "PersonNeeded");
  need("b", "PersonNeeded");
  EXPECT_THAT(messages(), ElementsAre("firing node/a/PersonNeeded", "firing node/b/PersonNeeded"));
  EXPECT_EQ(json(server.sent.back().body)["severity"].text(), "warning");
}

TEST_F(Webhook, ACallThatComesBackWhileItsEndIsInDoubtIsSentAgain) {
  need("a", "PersonNeeded");
  messages();
  status = 504;
  need("a", "");
  EXPECT_THAT(messages(), Contains("resolved node/a/PersonNeeded"));
  status = 200;
  need("a", "PersonNeeded");
  restart();
  EXPECT_THAT(messages(), ElementsAre("firing node/a/PersonNeeded"));
}

TEST_F(Webhook, ABreakerSpeaksForNewFaultsAndEndsNoCall) {
  const auto observeFault = [&](const std::string& name, const std::string& obstacle) {
    const GpuNode gpuNode{
        .meta = {name},
        .status = {.reason = {"RepairProposed", {{"whyCode", obstacle}}}, .incidents = 1}};
    webhook.value().observe(name, &gpuNode, nullptr);
  };
  observeFault("a", "NodeOnHold");
  EXPECT_THAT(messages(), ElementsAre("firing node/a/FaultObserved"));
  state.status.breakers = {{"p"}};
  observeFault("a", "BreakerTripped");
  observeFault("b", "BreakerTripped");
  EXPECT_THAT(messages(), ElementsAre("firing policy/p/BreakerTripped"));
}

TEST_F(Webhook, CallsPastTheLimitWaitForRoom) {
  for (int number = 0; number <= 1000; ++number) need(fmt::format("n{:04}", number), "KeptOff");
  server.loop.advance(2s);
  EXPECT_THAT(state.status.notifications, SizeIs(1000));
  state.status.notifications.front().name = "gone";
  for (Notification& each : state.status.notifications) each.delivered = true;
  nodes.erase("n0000");
  restart();
  server.sent.clear();
  server.loop.advance(5s);
  ASSERT_THAT(server.sent, SizeIs(2));
  EXPECT_EQ(json(server.sent.back().body)["node"].text(), "n1000");
}

}  // namespace
}  // namespace farrier::testing
