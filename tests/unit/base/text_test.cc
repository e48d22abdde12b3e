#include "base/text.h"

#include "base/lines.h"
#include "base/time.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1b[2Jb\nc"), "a\\x1b[2Jb\\x0ac");
  EXPECT_EQ(printable("bad \xff\xfe bytes"), "bad \\xff\\xfe bytes");
  EXPECT_EQ(printable(R"(Grüße "quoted" back\slash)"), R"(Grüße "quoted" back\slash)");
}

TEST(Text, ShortensBetweenCharacters) {
  EXPECT_EQ(shorten("ääää", 8), "ääää");
  EXPECT_EQ(shorten("ääää", 6), "ä...");
  EXPECT_EQ(shorten("abcdef", 2), "..");
}

TEST(Text, HashesNeverChange) {
  EXPECT_EQ(shortHash("foobar"), "bf9cf968");
}

TEST(Time, ReadsEveryRfc3339Form) {
  const auto noon = parseTime("2026-03-01T12:00:00Z").value();
  EXPECT_EQ(formatTime(noon), "2026-03-01T12:00:00.000000Z");
  EXPECT_EQ(parseTime("2026-03-01T13:30:00+01:30"), noon);
  EXPECT_EQ(parseTime("2026-03-01T12:00:00.25Z"), noon + 250ms);
  EXPECT_EQ(parseTime("2026-03-01T12:00:00.123456789Z"), noon + 123ms);
  for (const char* wrong : {"", "2026-03-01", "2026-03-01T12:00:00", "2026-13-01T12:00:00Z"}) {
    EXPECT_FALSE(parseTime(wrong)) << wrong;
  }
}

TEST(Time, ReadsAndWritesDurations) {
  EXPECT_EQ(parseDuration("1h30m"), 90min);
  EXPECT_EQ(parseDuration("1.5s"), 1500ms);
  EXPECT_EQ(parseDuration("0"), 0s);
  EXPECT_EQ(formatDuration(5432s), "1h30m");
  EXPECT_EQ(formatDuration(90s), "1m30s");
  for (const char* wrong : {"", "5", "-1s", "1d", "m", "1 m", "999999999999h"}) {
    EXPECT_FALSE(parseDuration(wrong)) << wrong;
  }
}

TEST(Lines, DropsOnlyTheLineThatIsTooLong) {
  LineSplitter splitter(8);
  std::vector<std::string> lines;
  const auto keep = [&](std::string_view line) { lines.emplace_back(line); };
  splitter.feed("one\r\nfar too", keep);
  splitter.feed(" long\ntwo\nend", keep);
  splitter.finish(keep);
  EXPECT_THAT(lines, ElementsAre("one", "two", "end"));
  EXPECT_EQ(splitter.droppedLines(), 1);
}

TEST(Json, ReadsAbsentAndMistypedValuesAsEmpty) {
  const auto document = json(R"({"a": {"n": 3, "s": "x", "nothing": null}})");
  EXPECT_EQ(document["a"]["n"].integer(), 3);
  EXPECT_EQ(document["a"]["n"].text(), "");
  EXPECT_FALSE(document["a"]["nothing"].exists());
  EXPECT_THAT(document["b"]["c"]["d"].items(), IsEmpty());
  EXPECT_FALSE(JsonDocument::parse(std::string(5000, '[') + std::string(5000, ']')));
}

}  // namespace
}  // namespace farrier::testing
