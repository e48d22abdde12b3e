#include <nlohmann/json.hpp>

#include "model/gpu_node.h"
#include "sim/replay/worst_nodes.h"
#include "slurm/host_list.h"
#include "slurm/note.h"
#include "slurm/policy_file.h"
#include "slurm/record.h"
#include "slurm/words.h"
#include "support/helpers.h"
#include "unit/property.h"

namespace farrier::testing {
namespace {

TEST(HostList, ExpandsAsSlurmDoes) {
  EXPECT_THAT(must(slurm::expandHostList(" gpu[08-10,7],r[1-2]n[1-2]-ib, login\r\n")),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu7", "r1n1-ib", "r1n2-ib", "r2n1-ib",
                          "r2n2-ib", "login"));
  for (const char* bad : {"gpu[1-", "gpu1]", "gpu[3-1]", "gpu[a]", "gpu[[1]]", "gpu[]"})
    EXPECT_THAT(errorOf(slurm::expandHostList(bad)), HasSubstr("is not valid")) << bad;
  for (const char* huge : {"n[0-9999999999]", "n[0-999][0-999]", "a[1-60000],b[1-60000]"})
    EXPECT_THAT(errorOf(slurm::expandHostList(huge)), HasSubstr("more than 100000")) << huge;
}

std::string listed(const std::vector<std::string>& fields) {
  return join(fields, std::string(1, slurm::kFieldEnd)) + slurm::kRecordEnd + "\n";
}

TEST(SlurmOutput, AReasonMayHaveAnyTextAndALineThatIsCutShortIsAnError) {
  const auto line = [](const char* partition) {
    return listed({"n", partition, "idle+drain", "(null)", "gpu:h100:8(S:0,1),shard:64", "2",
                   "a|b\nc", "(null)"});
  };
  const slurm::SlurmNode node = must(slurm::parseNodes(line("a") + line("b"))).at("n");
  EXPECT_THAT(node.partitions, ElementsAre("a", "b"));
  EXPECT_TRUE(node.isOut() && node.extra.empty() && node.features.empty());
  EXPECT_EQ(std::pair(node.gpus, node.reason), std::pair(8L, std::string("a|b\nc")));
  EXPECT_THAT(errorOf(slurm::parseNodes(line("a").substr(0, 12))), HasSubstr("cannot be read"));
}

TEST(SlurmOutput, GpusAreCountedInEachReleasesSpelling) {
  for (const auto& [text, gpus] : std::map<std::string, std::int64_t>{{"gres:gpu:2", 2},
                                                                      {"gres/gpu:a100:4", 4},
                                                                      {"gres/gpu=3", 3},
                                                                      {"gres:gpu", 1},
                                                                      {"gres/gpu:a100", 1},
                                                                      {"gres/gpumem:80", 0},
                                                                      {"N/A", 0}}) {
    const auto jobs =
        must(slurm::parseJobs(listed({"1", "1", "RUNNING", "n", "", "p", "None", "0", "0", "1", "1",
                                      "OK", "2", "1", text, "1", "N/A"})));
    EXPECT_EQ(jobs.at(0).gpusOnEachNode, gpus) << text;
  }
}

TEST(SlurmNote, SurvivesBesideOtherKeysAndLeavesOtherTextAlone) {
  const slurm::Note note{
      .pool = "p", .held = {.drain = true}, .claim = slurm::Claim{{.repairSlot = true}, Time(5s)}};
  const slurm::SlurmNode node{.extra = must(slurm::withNote(R"({"theirs": 1})", note))};
  EXPECT_TRUE(must(slurm::noteOf(node)) == note);
  EXPECT_EQ(json(node.extra)["theirs"].integer(), 1);
  EXPECT_THAT(errorOf(slurm::withNote("rack 7", note)), HasSubstr("another tool's"));
  EXPECT_THAT(errorOf(slurm::noteOf({.extra = R"({"farrier": {"format": 2}})"})),
              HasSubstr("later release"));
}

TEST(SlurmRecord, OneFromALaterReleaseIsRefusedAndNotTakenAsEmpty) {
  for (const char* text :
       {R"({"format": 2})", R"({"format": 1, "gpuNode": {"status": {"phase": "Flashing"}}})"})
    EXPECT_THAT(errorOf(slurm::decodeRecord(text)), HasSubstr("later release"));
  EXPECT_FALSE(must(slurm::decodeRecord("{\"form")));
}

// Both files are from one node of a real Slurm cluster, in the middle of a repair.
TEST(SlurmRecord, AndItsNoteOpenWholeAsTheyWereStored) {
  const auto expectWhole = [](const std::string& stored, const std::string& written) {
    for (const Json& change : Json::diff(Json::parse(stored), Json::parse(written)))
      EXPECT_EQ(change["op"], "add") << change;
  };
  const auto record = must(io::readFile(FARRIER_SOURCE "/tests/fixtures/slurm-record-1.json"));
  expectWhole(record, encode(must(slurm::decodeRecord(record)).value()));
  const auto extra = must(io::readFile(FARRIER_SOURCE "/tests/fixtures/slurm-extra-1.json"));
  expectWhole(extra, must(slurm::withNote("", must(slurm::noteOf({.extra = extra})).value())));
}

TEST(SlurmPolicy, WhatNeedsKubernetesIsTurnedOffAndAMistakeIsAnError) {
  const std::string head = "\xEF\xBB\xBFkind: FleetPolicy\r\nmetadata: {name: p}\r\n";
  const FleetPolicy policy =
      must(slurm::parsePolicies(head + "spec: {power: {enable: true}}\r\n")).at("p");
  EXPECT_FALSE(policy.power.enable);
  EXPECT_THAT(policy.warnings, Contains(HasSubstr("spec.power needs Kubernetes")));
  EXPECT_THAT(errorOf(slurm::parsePolicies(head + "spec: {mdoe: Auto}")), HasSubstr("spec.mdoe"));
  EXPECT_THAT(errorOf(slurm::parsePolicies(head + "---\n" + head)), HasSubstr("metadata.name"));
  EXPECT_THAT(errorOf(slurm::parsePolicies("")), HasSubstr("no FleetPolicy"));
  EXPECT_THAT(must(slurm::parsePolicies(io::readValue(FARRIER_SOURCE "/examples/slurm.yaml")))
                  .at("gpu")
                  .warnings,
              IsEmpty());
}

TEST(SlurmWords, ReplaceKubernetesWordsButNotNames) {
  EXPECT_EQ(slurm::inSlurmWords("Waiting to evict pod 7 from pod-3, as maxTainted allows a taint."),
            "Waiting to requeue job 7 from pod-3, as maxTainted allows a drain.");
}

std::string faultsInEvents(const std::string& text) {
  std::string summary;
  for (const sim::PastFault& fault : must(sim::parseTrace(text)).faults)
    summary +=
        fmt::format("{} {} {};", fault.node, formatDuration(fault.end - fault.start), fault.code);
  return summary;
}

// The layouts are those of Slurm 22.05.8.
TEST(SlurmTrace, ReadsEventsWithAndWithoutParsable) {
  const char* parsable =
      "$ sacctmgr -P show event\r\n\r\nCluster|NodeName|TimeStart|TimeEnd|State|Reason|User\r\n"
      "c||2026-03-01T00:00:00|Unknown||Cluster Registered TRES|\r\n"
      "c|n1|2026-03-01T10:00:00|2026-03-01T11:00:00|DRAIN|NHC: a | \"b\", Xid 79|root(0)\r\n"
      "c|n1|2026-03-01T11:00:00|2026-03-01T12:00:00|BOOT^|NHC: a : reboot issued|root(0)\r\n"
      "c|n2|2026-03-01T09:00:00|Unknown|DOWN*|Not responding|slurm(7)\r\n"
      "c|n3|2026-03-01T09:00:00|2026-03-01T10:00:00|DRAIN|bios update|root(0)\r\n";
  const char* aligned =
      "NodeName           TimeStart             TimeEnd  State         Reason \n"
      "-------- ------------------- ------------------- ------ -------------- \n"
      "n1       2026-03-01T10:00:00 2026-03-01T12:00:00  DRAIN  NHC: a|Xid 79 \n"
      "n2       2026-03-01T09:00:00             Unknown  DOWN* Not responding \n";
  for (const char* text : {parsable, aligned})
    EXPECT_EQ(faultsInEvents(text), "n2 3h Fault;n1 2h Xid79;");

  const auto jobs = must(sim::parseLostJobs(
      "JobID|State|End|NodeList\n1|NODE_FAIL|2026-03-01T10:01:00|n[1,3]\n1.0|NODE_FAIL|2026-03-"
      "01T10:01:00|n1\n"
      "1|NODE_FAIL|2026-03-01T10:01:00|n[1,3]\n"
      "2|COMPLETED|2026-03-01T10:01:00|n2\n3|REQUEUED|2026-03-01T01:00:00|n2\n"));
  const auto worst = sim::worstNodes(must(sim::parseTrace(parsable)), jobs);
  EXPECT_EQ(std::tuple(worst.at(0).node, worst.at(0).jobsLost, worst.at(1).jobsLost),
            std::tuple("n1", 1, 0));
  EXPECT_THAT(
      errorOf(sim::parseLostJobs("JobID|State|End|NodeList\n1|NODE_FAIL|2026-03-01|n[1-+\n")),
      HasSubstr("line 2: Slurm has cut"));
  EXPECT_THAT(errorOf(sim::parseTrace("JobID|State\n1|FAILED\n")), HasSubstr("--sacct"));
}

TEST(Property, SlurmsParsersEndOnAnyText) {
  forAll([] {
    const std::string text =
        soupOf({"n", "[", "]", "1-3", ",", "|", "\n", "---- ", "\x1f", "\x1e", "Unknown",
                "NodeName|TimeStart|TimeEnd|Reason\n", "JobID|State|End|NodeList\n", "NODE_FAIL",
                "2026-03-01T10:00:00"});
    for (const std::string& name : slurm::expandHostList(text).value_or(std::vector<std::string>()))
      RC_ASSERT(!name.empty() && name.find_first_of("[],") == std::string::npos);
    for (const sim::PastFault& fault : sim::parseSlurmEvents(text).value_or(sim::Trace()).faults)
      RC_ASSERT(fault.start <= fault.end);
    RC_ASSERT(sim::parseLostJobs(text).value_or(std::vector<sim::LostJob>()).size() <= text.size());
    RC_ASSERT(slurm::parseNodes(text).has_value() || !trim(text).empty());
    RC_ASSERT(slurm::parseJobs(text).has_value() || !trim(text).empty());
  });
}

}  // namespace
}  // namespace farrier::testing
