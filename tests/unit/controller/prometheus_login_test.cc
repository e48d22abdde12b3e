#include "controller/prometheus_login.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/helpers.h"
#include "unit/property.h"

namespace farrier::testing {
namespace {

Result<controller::PrometheusLogin> loginFrom(const std::map<std::string, std::string>& keys) {
  Json secret;
  for (const auto& [key, text] : keys) secret["data"][key] = base64Of(text);
  return controller::prometheusLoginIn(json(dump(secret)).root());
}

TEST(PrometheusLogin, TakesFilesAsEditorsSaveThem) {
  const auto login = must(loginFrom(
      {{"token", "\xEF\xBB\xBFs3cret\r\n"},
       {"headers", "\xEF\xBB\xBF# For Mimir\r\n\r\nX-Scope-OrgID : gpus|infra\r\nx-a:b: c\r\n"}}));
  EXPECT_EQ(login.credential.token, "s3cret");
  EXPECT_THAT(login.credential.headers,
              ElementsAre(std::pair("X-Scope-OrgID", "gpus|infra"), std::pair("x-a", "b: c")));
}

TEST(PrometheusLogin, AMistakeIsNamedWithoutQuotingTheSecret) {
  const auto problem = [](const std::map<std::string, std::string>& keys) {
    std::string message = errorOf(loginFrom(keys));
    EXPECT_THAT(message, Not(HasSubstr("s3cret")));
    return message;
  };
  EXPECT_THAT(problem({{"username", "bmc"}, {"password", "s3cret"}}),
              HasSubstr("none of the keys"));
  EXPECT_THAT(problem({{"token", "s3cret\nHost: b"}}), HasSubstr("one line"));
  EXPECT_THAT(problem({{"headers", "A: b\ns3cret"}}), HasSubstr("line 2"));
  EXPECT_THAT(problem({{"ca.crt", "s3cret"}}), HasSubstr("PEM"));
  EXPECT_THAT(problem({{"token", "s3cret"}, {"headers", "authorization: Basic s3cret"}}),
              HasSubstr("both"));
}

TEST(PrometheusLogin, NoTextGivesAHeaderThatSpansLines) {
  forAll([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("aB-: \r\n\t#")));
    const auto login = loginFrom({{"headers", text}}).value_or(controller::PrometheusLogin());
    for (const auto& [name, value] : login.credential.headers)
      RC_ASSERT(!name.empty() && printable(name + value) == name + value);
  });
}

}  // namespace
}  // namespace farrier::testing
