#include "base/table.h"

#include "base/spelling.h"
#include "support/helpers.h"
#include "unit/property.h"

namespace farrier::testing {
namespace {

TEST(Table, DropsColumnsFromTheRightAndThenWrapsTheLast) {
  const Table table{
      {"NAME", "PHASE", "GPUS", "POLICY", "REASON"},
      {"node-1", "Repairing", "8", "training", "Waiting for pod ml/train-0 to stop, and more."}};
  EXPECT_THAT(render(table), StartsWith("NAME    PHASE      GPUS  POLICY    REASON\n"));
  EXPECT_THAT(render(table, {62}), StartsWith("NAME    PHASE      GPUS  REASON\n"));
  EXPECT_EQ(render(table, {45}),
            "NAME    PHASE      REASON\n"
            "node-1  Repairing  Waiting for pod ml/train-0\n"
            "                   to stop, and more.\n");
}

TEST(Table, ColourTakesNoRoomAndCannotComeFromACell) {
  const Screen screen{.styleOf = [](std::string_view text, bool) -> std::string_view {
    return text == "Bad" ? "31" : "";
  }};
  EXPECT_EQ(render({{"STATE", "NOTE"}, {"Bad", "\x1b[2J"}}, screen),
            "STATE  NOTE\n\x1b[31mBad\x1b[0m    \\x1b[2J\n");
}

TEST(Table, WrappingLosesNothingAndSplitsNoCharacter) {
  forAll([] {
    const std::string text = printable(soupOf({"a", " ", "word", "é", "漢", "𝄞"}));
    const auto width = *rc::gen::inRange<std::size_t>(4, 20);
    std::string whole;
    for (const std::string& line : wrap(text, width)) {
      RC_ASSERT(line.size() <= width);
      RC_ASSERT(printable(line) == line);
      whole += line;
    }
    std::string original = text;
    std::erase(whole, ' ');
    std::erase(original, ' ');
    RC_ASSERT(whole == original);
  });
}

TEST(Csv, NoCellIsAFormula) {
  EXPECT_EQ(toCsv({{"=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "\t=1", "-2.5", "a,\"b\"", "x;=1",
                    "a\n=1"}}),
            R"('=1+1,'+cmd,'-2+3,'@SUM(A1),' =1,\x09=1,-2.5,"a,""b""","x;=1",a\x0a=1)"
            "\r\n");
}

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> names{"status",     "explain", "maxUnavailable",
                                       "maxTainted", "gpu-17",  "gpu-71"};
  EXPECT_EQ(nearest("stauts", names), "status");
  EXPECT_EQ(nearest("MAXUNAVAILABLE", names), "maxUnavailable");
  EXPECT_EQ(nearest("unavailable", names), "maxUnavailable");
  EXPECT_EQ(nearest("gpu71", names), "gpu-71");
  EXPECT_EQ(nearest("reboot", names), "");
  EXPECT_EQ(suggestion("", names, "; none"), "; none");
}

}  // namespace
}  // namespace farrier::testing
