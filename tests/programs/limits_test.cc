#include "support/helpers.h"
#include "support/sized_inputs.h"

namespace farrier::testing {
namespace {

// The caps are far above what a refusal takes. They turn a runaway into a failure.
TEST(Limits, JustPastEachIsRefusedByNameUnderCapsOnMemoryAndProcessorTime) {
  const TempDir dir;
  for (const SizedInput& input : sizedInputs()) {
    if (input.limit == 0) continue;
    std::vector<std::string> argv{"prlimit", "--data=536870912", "--cpu=20",
                                  program(input.command.front())};
    argv.insert(argv.end(), input.command.begin() + 1, input.command.end());
    argv.push_back(dir.write("input", input.make(input.limit + 1)));
    const io::Exit exit = run(argv);
    EXPECT_THAT(exit.code, ::testing::AnyOf(1, 2)) << input.name;
    EXPECT_THAT(exit.output + exit.errors, HasSubstr(input.refusal)) << input.name;
  }
}

TEST(Limits, YamlOfTooManyValuesIsRefusedBeforeItBecomesATree) {
  const TempDir dir;
  for (const std::string_view piece : {"1,", "- 1\n", "["}) {
    std::string text = piece == "1," ? "[" : "";
    for (int i = 0; i <= 1'000'000; ++i) text += piece;
    const io::Exit exit = run({"prlimit", "--data=134217728", "--cpu=20", program("farrier"),
                               "validate", "-f", dir.write("input", text)});
    EXPECT_THAT(exit.output + exit.errors, HasSubstr("over 1000000 values")) << piece;
  }
}

}  // namespace
}  // namespace farrier::testing
