#include "controller/webhook.h"

#include "support/fake_api.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

class Webhook : public ::testing::Test {
 protected:
  std::string lastText() const { return json(server->sent.back().body)["text"].string(); }

  std::unique_ptr<FakeApi> unused = std::make_unique<FakeApi>();
  FakeApi* server = unused.get();
  controller::Webhook webhook{server->loop, server->complaints,
                              [this](const kube::Config&) { return std::move(unused); },
                              "https://hook"};
};

TEST_F(Webhook, KeepsAWorkloadsTextFromBeingMarkup) {
  webhook.post("Job <!channel> & \"co\"\n");
  EXPECT_EQ(lastText(), "Job &lt;!channel&gt; &amp; \"co\"\\x0a");
  server->answer(200, "ok");
}

TEST_F(Webhook, WaitsWhenToldToAndThenSendsTheBacklogTogether) {
  webhook.post("a");
  webhook.post("b");
  server->answer(kube::Response{429, "", 30s});
  server->loop.advance(29s);
  EXPECT_THAT(server->sent, SizeIs(1));
  server->loop.advance(1s);
  EXPECT_EQ(lastText(), "a\nb");
  server->answer(200, "ok");
}

TEST_F(Webhook, DoesNotRepeatWhatWasRefusedForGood) {
  webhook.post("a");
  server->answer(404, "no_service");
  server->loop.advance(1h);
  EXPECT_THAT(server->sent, SizeIs(1));
}

}  // namespace
}  // namespace farrier::testing
