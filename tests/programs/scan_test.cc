#include "support/helpers.h"

namespace farrier::testing {
namespace {

io::Exit scanJson(const std::string& file) {
  return run({program("farrier"), "scan", file, "-o", "json"});
}

TEST(Scan, ExitsByWhetherAFaultNeedsAction) {
  const TempDir dir;
  const auto harmless =
      dir.write("a", "[ 1.0] NVRM: Xid (PCI:0000:3b:00): 13, pid=1, name=\x1b]0;x\x07, x\n");
  const auto grave = dir.write("b", "[ 1.0] NVRM: Xid (PCI:0000:3b:00): 79, x\n");
  const auto shown = run({program("farrier"), "scan", harmless});
  EXPECT_EQ(shown.code, 0);
  EXPECT_THAT(shown.output, AllOf(HasSubstr("Xid13 on 0000:3b:00.0, seen 1 time"),
                                  HasSubstr("What to do: Restart"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(run({"sh", "-c", R"("$0" scan - < "$1")", program("kubectl-farrier"), grave}).code, 1);
  EXPECT_EQ(run({program("farrier"), "scan", "--rules",
                 dir.write("r", "rules: [{xid: 79, action: None}]"), grave})
                .code,
            0);
}

TEST(Scan, CouldNotTellIsNeverHealthy) {
  const TempDir dir;
  for (const std::string& file : {dir.write("notes", "no log here\n"), dir.write("empty", ""),
                                  dir.path.string(), std::string("/missing")}) {
    const auto exit = scanJson(file);
    EXPECT_EQ(exit.code, 2) << file;
    EXPECT_THAT(exit.errors, HasSubstr("could not tell"));
    EXPECT_EQ(exit.output, "");
  }
  EXPECT_EQ(run({program("farrier"), "scan"}).code, 2);
}

TEST(Scan, SaysThatALineWasTooLongToRead) {
  const TempDir dir;
  const auto file =
      dir.write("log", "[1.0] usb 1-1: new device\n[2.0] " + std::string(32 << 10, 'x') + "\n");
  EXPECT_THAT(run({program("farrier"), "scan", file}).output,
              HasSubstr("1 line could not be read"));
}

TEST(Scan, GivesThePublishedResultsForRealLogs) {
  if (publicData("logs").empty()) GTEST_SKIP() << "FARRIER_PUBLIC_DATA is unset";
  const auto faulty = scanJson(publicData("logs/dmesg-xid-119.log"));
  const auto report = json(faulty.output);
  EXPECT_EQ(faulty.code, 1);
  ASSERT_THAT(report["faults"].items(), SizeIs(1));
  const JsonView fault = report["faults"].items()[0];
  EXPECT_EQ(fault["code"].text(), "Xid119");
  EXPECT_EQ(fault["address"].text(), "0000:9b:00.0");
  EXPECT_EQ(fault["action"].text(), "ResetGpu");
  EXPECT_EQ(fault["count"].integer(), 5);

  const auto healthy = scanJson(publicData("logs/kmsg-healthy.log"));
  EXPECT_EQ(healthy.code, 0);
  EXPECT_EQ(json(healthy.output).root().source(),
            R"({"faults":[],"kernelLines":47,"skippedLines":0})");
}

}  // namespace
}  // namespace farrier::testing
