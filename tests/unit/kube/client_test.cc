#include "kube/events.h"
#include "kube/requests.h"
#include "kube/work_queue.h"
#include "model/gpu_node.h"
#include "support/fake_api.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

struct Call {
  Call(FakeApi& api, kube::Request request)
      : handle(api.client.send(std::move(request),
                               [this](const kube::Reply& answer) { reply = answer; })) {}

  std::optional<kube::Reply> reply;
  io::Handle handle;
};

TEST(Client, RepeatsAnUnansweredReadButNeverAWrite) {
  FakeApi api;
  api.serve = [](const auto&) { return FakeApi::Answer(fail("reset")); };
  const Call write(api, {.method = "POST"});
  api.loop.advance(1min);
  EXPECT_THAT(api.sent, SizeIs(1));
  const Call read(api, {});
  api.loop.advance(1min);
  EXPECT_THAT(api.sent, SizeIs(4));
  EXPECT_EQ(errorOf(read.reply.value()), "reset");
}

TEST(Client, WaitsAsLongAsTheServerAsksExceptForAnEviction) {
  FakeApi api;
  const Call write(api, {.method = "PUT"});
  api.answer(kube::Response{429, "", 3s});
  api.loop.advance(2999ms);
  EXPECT_THAT(api.sent, SizeIs(1));
  api.loop.advance(1ms);
  api.answer(200, "{}");
  EXPECT_TRUE(write.reply.value());

  const Call eviction(api, kube::evict({.name = "p", .ns = "n", .uid = "u"}));
  api.answer(
      kube::Response{429, R"({"details": {"causes": [{"reason": "DisruptionBudget"}]}})", 10s});
  EXPECT_EQ(eviction.reply.value().error().cause, "DisruptionBudget");
  EXPECT_EQ(json(api.sent.back().body)["deleteOptions"]["preconditions"]["uid"].text(), "u");
}

TEST(Client, AMissingCrdIsNotADeletedObject) {
  FakeApi api;
  const Call call(api, kube::get(GpuNode::kResource, {.name = "a"}));
  api.answer(404, "404 page not found");
  EXPECT_FALSE(call.reply.value().error().objectMissing);
  EXPECT_THAT(errorOf(call.reply.value()), HasSubstr("CRD gpunodes.farrier.dev is not installed"));
}

TEST(Client, ANameCannotLeaveItsPath) {
  EXPECT_EQ(kube::pathOf(GpuNode::kResource, {.name = "../x?y"}),
            "/apis/farrier.dev/v1alpha1/gpunodes/..%2Fx%3Fy");
}

TEST(Client, ACancelledCallIsNeverAnswered) {
  FakeApi api;
  Call call(api, {});
  call.handle = {};
  EXPECT_EQ(api.openRequests(), 0);
  EXPECT_FALSE(call.reply);
}

TEST(Credentials, ARotatedTokenIsReadWithinAMinuteOrAtOnceAfterA401) {
  const TempDir dir;
  FakeApi api({.tokenFile = dir.write("token", "one\n")});
  const Call first(api, {});
  dir.write("token", "two");
  api.answer(401, "");
  api.answer(401, "");
  EXPECT_THAT(errorOf(first.reply.value()), HasSubstr("rejected the credentials"));
  const Call second(api, {});
  dir.write("token", "three");
  api.loop.advance(1min);
  const Call third(api, {});
  EXPECT_THAT(api.tokens, ElementsAre("one", "two", "two", "three"));
}

TEST(Credentials, AnExecPluginRunsOnceUntilItsTokenExpires) {
  int runs = 0;
  io::Loop* loop = nullptr;
  FakeApi api({.exec = kube::ExecPlugin{{.argv = {"login"}}, "v1"}}, [&](const io::Command&,
                                                                         const auto& done) {
    const auto output = fmt::format(
        R"({{"apiVersion": "v1", "status": {{"token": "t{}", "expirationTimestamp": "{}"}}}})",
        ++runs, formatTime(loop->now() + 10min));
    return loop->after(1s, [done, output] { done(io::Exit{0, output}); });
  });
  loop = &api.loop;
  const Call first(api, {});
  const Call second(api, {});
  api.loop.advance(10min);
  const Call third(api, {});
  api.loop.advance(1s);
  EXPECT_THAT(api.tokens, ElementsAre("t1", "t1", "t2"));
}

TEST(Events, OutlastAnOutageAndFitTheApisLimit) {
  FakeApi api;
  kube::EventRecorder events(api.client, api.complaints, "c", "i");
  events.record(GpuNode::kResource, {.name = "a"}, true, "First", std::string(2000, 'x'));
  events.record(GpuNode::kResource, {.name = "a"}, false, "Second", "y");
  api.answer(fail("down"));
  api.loop.advance(1s);
  api.answer(409, "{}");
  ASSERT_THAT(api.sent, SizeIs(3));
  EXPECT_EQ(api.sent[1].body, api.sent[0].body);
  EXPECT_THAT(json(api.sent[0].body)["note"].string(), SizeIs(1024));
  EXPECT_EQ(json(api.sent[2].body)["reason"].text(), "Second");
}

class WorkQueue : public ::testing::Test {
 protected:
  void finish(const std::string& key, kube::WorkQueue::Outcome outcome = {}) {
    running.extract(key).mapped()(outcome);
    loop.advance();
  }

  ManualLoop loop;
  std::vector<std::string> started;
  std::map<std::string, kube::WorkQueue::Done> running;
  kube::WorkQueue queue{loop, 2, [this](const std::string& key, kube::WorkQueue::Done done) {
                          started.push_back(key);
                          running[key] = std::move(done);
                          return io::Handle();
                        }};
};

TEST_F(WorkQueue, RunsUrgentKeysFirstEachOnceAndTwoAtATime) {
  for (const char* key : {"a", "b", "a", "c", "d"}) queue.add(key);
  queue.add("d", true);
  loop.advance(1s);
  EXPECT_THAT(started, ElementsAre("d"));
  finish("d");
  loop.advance(1s);
  EXPECT_THAT(started, ElementsAre("d", "a", "b"));
  for (const char* key : {"a", "b", "c"}) finish(key);
  EXPECT_THAT(started, ElementsAre("d", "a", "b", "c"));
}

TEST_F(WorkQueue, ADelayedKeyRunsOnceForABurstAndIsNotPutOffByIt) {
  queue.addAfter("a", 2s);
  loop.advance(1s);
  queue.addAfter("a", 2s);
  EXPECT_THAT(started, IsEmpty());
  loop.advance(1s);
  EXPECT_THAT(started, ElementsAre("a"));
  finish("a");
  loop.advance(1min);
  EXPECT_THAT(started, ElementsAre("a"));
}

TEST_F(WorkQueue, AnUrgentKeyDoesNotWaitForNormalOnesToEnd) {
  for (const char* key : {"a", "b", "c"}) queue.add(key);
  loop.advance();
  for (const char* key : {"x", "y", "z"}) queue.add(key, true);
  loop.advance();
  EXPECT_THAT(started, ElementsAre("a", "b", "x", "y"));
}

TEST_F(WorkQueue, EndlessUrgentWorkDoesNotStarveANormalKey) {
  queue.add("a");
  for (Duration waited{}; waited < kube::WorkQueue::kLongestYield; waited += 100ms) {
    EXPECT_THAT(started, Not(Contains("a")));
    queue.add("x", true);
    loop.advance(100ms);
    finish("x");
  }
  EXPECT_THAT(started, Contains("a"));
}

TEST_F(WorkQueue, ShortGapsInUrgentWorkDoNotRestartTheWaitOfNormalKeys) {
  for (const char* key : {"a", "b", "c"}) queue.add(key);
  queue.add("x", true);
  loop.advance(kube::WorkQueue::kLongestYield - 1s);
  finish("x");
  loop.advance(1s);
  queue.add("x", true);
  loop.advance();
  finish("a");
  EXPECT_THAT(started, ElementsAre("x", "a", "b", "x", "c"));
}

TEST_F(WorkQueue, AnUrgentKeyThatFailsOrAsksForItComesBackAsUrgent) {
  for (const char* key : {"a", "b"}) queue.add(key);
  loop.advance();
  queue.add("x", true);
  loop.advance();
  finish("x", {.failed = true});
  loop.advance(1s);
  finish("x", {.againAfter = 1s, .urgent = true});
  loop.advance(1s);
  finish("x", {.againAfter = 1s});
  loop.advance(1s);
  EXPECT_THAT(started, ElementsAre("a", "b", "x", "x", "x"));
}

TEST_F(WorkQueue, AKeyAddedWhileItRunsRunsAgainAfterwards) {
  queue.add("a");
  loop.advance();
  queue.add("a");
  loop.advance();
  EXPECT_THAT(started, SizeIs(1));
  finish("a");
  EXPECT_THAT(started, SizeIs(2));
}

TEST_F(WorkQueue, FailuresComeBackEverLater) {
  queue.add("a");
  loop.advance();
  for (const Duration delay : {20ms, 40ms, 80ms}) {
    finish("a", {.failed = true});
    loop.advance(delay - 1ms);
    EXPECT_THAT(running, IsEmpty());
    loop.advance(1ms);
    ASSERT_THAT(running, SizeIs(1));
  }
}

TEST(Client, GoesByTheServersClockOnlyWhenThatIsClearlyAnother) {
  FakeApi api;
  const auto answerIn = [&](Duration delay, Duration ahead) {
    const Call call(api, {});
    const Time date = api.loop.hostTime() - ahead;
    api.loop.advance(delay);
    api.answer(kube::Response{.status = 200, .body = "{}", .date = date});
    return api.loop.skew();
  };
  EXPECT_EQ(answerIn(0s, 4s), 0s);
  EXPECT_EQ(answerIn(20s, 0s), 0s) << "a slow answer has an old date";
  EXPECT_EQ(answerIn(0s, 20min), 0s) << "one server may be wrong";
  EXPECT_EQ(answerIn(0s, 20min), 20min);
  EXPECT_EQ(answerIn(0s, 20min + 1s), 20min);
  answerIn(0s, 1s);
  EXPECT_EQ(answerIn(0s, 1s), 0s);
}

}  // namespace
}  // namespace farrier::testing
