// What users have stored must open whole in every later release, and survive the controller's
// caches.

#include <nlohmann/json.hpp>

#include "cli/records/certificate_file.h"
#include "controller/packed.h"
#include "controller/report_limits.h"
#include "model/agent_state.h"
#include "model/demand.h"
#include "model/fleet_policy.h"
#include "model/fleet_state.h"
#include "model/gpu_record.h"
#include "model/job_record.h"
#include "model/maintenance.h"
#include "model/power_budget.h"
#include "model/remediation.h"
#include "model/report_month.h"
#include "model/usage.h"
#include "support/helpers.h"
#include "unit/property.h"

namespace farrier::testing {
namespace {

using controller::Packed;

std::vector<JsonDocument> storedObjects(const Resource& kind) {
  std::vector<JsonDocument> objects;
  for (const io::Path& file : storedObjectFiles()) {
    const JsonDocument object = json(must(io::readFile(file)));
    if (object["kind"].text() == kind.kind) objects.push_back(object);
  }
  EXPECT_THAT(objects, Not(IsEmpty())) << kind.kind;
  return objects;
}

/// A later release may write more than it read, and never less.
void expectWhole(JsonView stored, const Json& written) {
  if (!stored.exists()) return;
  for (const Json& change : Json::diff(Json::parse(stored.source()), written))
    EXPECT_EQ(change["op"], "add") << change;
}

template <class T>
void expectEachStatusOpensWhole() {
  for (const JsonDocument& stored : storedObjects(T::kResource))
    expectWhole(stored["status"], toJson(fromJson<T>(stored.root()).status));
}

TEST(StoredObjects, OfEachFormatOpenWhole) {
  expectEachStatusOpensWhole<FleetPolicy>();
  expectEachStatusOpensWhole<FleetState>();
  expectEachStatusOpensWhole<PowerBudget>();
  for (const JsonDocument& stored : storedObjects(NodeReport::kResource)) {
    Json status = toJson(fromJson<NodeReport>(stored.root()).status);
    status["memory"] = toJson(fromJson<AgentState>(stored["status"]["memory"]));
    status["usage"] = toJson(fromJson<Usage>(stored["status"]["usage"]));
    expectWhole(stored["status"], status);
  }
  expectEachStatusOpensWhole<GpuNode>();
  expectEachStatusOpensWhole<Remediation>();
  expectEachStatusOpensWhole<GpuRecord>();
  expectEachStatusOpensWhole<Maintenance>();
  expectEachStatusOpensWhole<ReportMonth>();
  expectEachStatusOpensWhole<FabricTest>();
  expectEachStatusOpensWhole<JobRecord>();
  for (const JsonDocument& stored : storedObjects(GpuNode::kResource))
    expectWhole(stored["spec"], toJson(fromJson<GpuNode>(stored.root()).spec));
  for (const JsonDocument& stored : storedObjects(GpuTest::kResource)) {
    // The full report is read only by those who ask for it.
    Json status = toJson(fromJson<GpuTest>(stored.root()).status);
    status["report"] = stored["status"]["report"].text();
    expectWhole(stored["status"], status);
  }
  for (const JsonDocument& stored : storedObjects(FleetPolicy::kResource)) {
    EXPECT_THAT(fromJson<FleetPolicy>(stored.root()).problems, IsEmpty());
    EXPECT_THAT(fromJson<FleetPolicy>(stored.root()).unknownFields, IsEmpty());
  }
  for (const JsonDocument& stored : storedObjects(PowerBudget::kResource))
    EXPECT_THAT(fromJson<PowerBudget>(stored.root()).problems, IsEmpty());
}

TEST(StoredFiles, OfFormat1OpenWhole) {
  const auto fixture = [](const char* name) {
    return must(io::readFile(io::Path(FARRIER_SOURCE "/tests/fixtures") / name));
  };
  const JsonDocument state = json(fixture("agent-state-1-capped.json"));
  expectWhole(state.root(), toJson(fromJson<AgentState>(state.root())));
  const std::string certificate = fixture("certificate-1.json");
  expectWhole(json(certificate)["certificate"], toJson(must(cli::readCertificate(certificate))));
}

TEST(Packed, GivesBackEachStoredObjectAsItWas) {
  for (const JsonDocument& stored : storedObjects(GpuNode::kResource)) {
    const auto gpuNode = fromJson<GpuNode>(stored.root());
    EXPECT_EQ(Packed(gpuNode).meta(), gpuNode.meta);
    EXPECT_EQ(Packed(gpuNode).unpack().spec, gpuNode.spec);
    EXPECT_EQ(Packed(gpuNode).unpack().status, gpuNode.status);
  }
  for (const JsonDocument& stored : storedObjects(JobRecord::kResource))
    EXPECT_EQ(fromJson<Packed<JobRecord>>(stored.root()).unpack().status,
              fromJson<JobRecord>(stored.root()).status);
  for (const JsonDocument& stored : storedObjects(NodeReport::kResource))
    EXPECT_EQ(fromJson<Packed<NodeReport>>(stored.root()).unpack().status,
              fromJson<NodeReport>(stored.root()).status);
}

TEST(Packed, KeepsAnyTextsAndNumbers) {
  forAll([](const std::map<std::string, std::string>& labels, const std::vector<std::string>& keys,
            std::int64_t count, double cores) {
    const Node node{.meta = {.generation = count, .createdAt = Time(Duration(count))},
                    .labels = {labels.begin(), labels.end()},
                    .own = {.taints = keys},
                    .cores = cores};
    const Node back = Packed(node).unpack();
    RC_ASSERT(back.meta == node.meta && back.labels == node.labels && back.own == node.own &&
              back.cores == node.cores);
  });
  const Pod waiting{.demand = std::make_shared<const Demand>(Demand{.gpus = {{"amd.com/gpu", 8}}})};
  EXPECT_EQ(Packed(waiting).unpack().demand->gpus, waiting.demand->gpus);
}

TEST(ReportLimits, JustPastEachIsCutAndPutsTheNodesHealthInDoubt) {
  using controller::kMaxUses;
  using Fill = void (*)(NodeReportStatus&, std::size_t);
  for (const auto& [limit, fill] : std::vector<std::pair<std::size_t, Fill>>{
           {kMaxUses, [](auto& status, auto size) { status.unclaimedUse.resize(size); }},
           {kMaxUses, [](auto& status, auto size) { status.users.resize(size); }},
           {controller::kMaxReportTextBytes,
            [](auto& status, auto size) { status.gpus = {{.model = std::string(size, 'x')}}; }}}) {
    NodeReport report;
    fill(report.status, limit);
    EXPECT_EQ(controller::withinLimits(report).status, report.status);
    fill(report.status, limit + 1);
    EXPECT_THAT(controller::withinLimits(report).status.blindSpots,
                ElementsAre(HasSubstr(fmt::format("more than {}", limit))));
  }
}

}  // namespace
}  // namespace farrier::testing
