#include "io/system_loop.h"
#include "io/yaml.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

TEST(SystemLoop, NeverRunsACancelledTaskEvenIfItWasAlreadyDue) {
  io::SystemLoop loop;
  bool ran = false;
  bool finished = false;
  io::Handle second;
  const io::Handle first = loop.after(0ms, [&] { second = {}; });
  second = loop.after(0ms, [&] { ran = true; });
  const io::Handle last = loop.after(1ms, [&] { finished = true; });
  loop.runUntil([&] { return finished; });
  EXPECT_FALSE(ran);
}

TEST(Process, GivesBothStreamsAndTheExitCode) {
  const auto exit =
      run({"sh", "-c", "echo $GREETING; echo oops >&2; exit 3"}, {{"GREETING", "hi"}});
  EXPECT_EQ(exit.code, 3);
  EXPECT_EQ(exit.output, "hi\n");
  EXPECT_EQ(exit.errors, "oops\n");
}

TEST(Process, SaysWhyItCouldNotRunOrFinish) {
  EXPECT_THAT(errorOf(io::run({.argv = {"/no/such/program"}})), HasSubstr("No such file"));
  EXPECT_THAT(errorOf(io::run({.argv = {"tail", "-f", "/dev/null"}, .timeout = 20ms})),
              HasSubstr("did not finish within 20ms"));
}

TEST(File, RefusesOnePastItsLimit) {
  const TempDir dir;
  EXPECT_THAT(errorOf(io::readFile(dir.write("big", std::string(3000, 'x')), 2048)),
              HasSubstr("limit of 2 KiB"));
}

TEST(Yaml, RefusesAliasesThatExplode) {
  std::string text = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 10; ++i)
    text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i,
                        i - 1);
  EXPECT_THAT(errorOf(io::parseYaml(text)), HasSubstr("too large"));
  EXPECT_THAT(errorOf(io::parseYaml("&loop [*loop]")), HasSubstr("nested too deeply"));
}

TEST(Yaml, ReadsEveryKindOfLineEnd) {
  EXPECT_EQ(must(io::parseYaml("# note\ra: 1\r\nb: 2\n")).root().source(), R"({"a":"1","b":"2"})");
}

TEST(Yaml, RefusesWhatItWouldHaveToGuessAt) {
  EXPECT_EQ(errorOf(io::parseYaml("a: 1\na: 2")), "line 2: \"a\" is given twice");
  EXPECT_THAT(errorOf(io::parseYaml("a: 1\n---\nb: 2")),
              HasSubstr("line 3: a second YAML document"));
  EXPECT_EQ(errorOf(io::parseYaml("{a: 1},")), "line 1: unexpected text");
}

}  // namespace
}  // namespace farrier::testing
