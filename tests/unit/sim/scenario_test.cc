// Here so that the sanitizers see the whole controller and agent at work. The many seeds are in
// programs/simulation_test.cc.
#include "sim/run/scenario.h"

#include "support/helpers.h"

namespace farrier::testing {
namespace {

TEST(Scenario, OneSeedGivesOneTrace) {
  const auto traceOf = [](std::uint64_t seed) {
    std::string trace;
    EXPECT_EQ(
        sim::runScenario(seed, {6, 30min}, [&](std::string_view line) { trace += line; }).broken,
        "");
    return trace;
  };
  const std::string first = traceOf(1);
  EXPECT_THAT(first, HasSubstr("Tainted"));
  EXPECT_TRUE(traceOf(2) != first);
  EXPECT_TRUE(traceOf(1) == first);
}

}  // namespace
}  // namespace farrier::testing
