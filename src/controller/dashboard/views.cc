#include "controller/dashboard/views.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "burn/report_text.h"
#include "model/gpu_record.h"
#include "view/cost_report.h"
#include "view/delivery.h"
#include "view/fabric_document.h"
#include "view/gpu_comparison.h"
#include "view/job_document.h"
#include "view/maintenance.h"
#include "view/node_state.h"
#include "view/overview.h"
#include "view/power_overview.h"
#include "view/stored_report.h"
#include "view/timeline.h"
#include "view/why_no_action.h"

namespace farrier::controller {
namespace {

std::vector<GpuNode> gpuNodesIn(const Store& store,
                                const std::function<bool(const GpuNode&)>& isWanted) {
  std::vector<GpuNode> gpuNodes;
  gpuNodes.reserve(store.cache<GpuNode>().all().size());
  for (const auto& [name, packed] : store.cache<GpuNode>().all()) {
    if (GpuNode gpuNode = packed.unpack(); isWanted(gpuNode))
      gpuNodes.push_back(std::move(gpuNode));
  }
  return gpuNodes;
}

template <class T>
std::vector<T> copiesOf(const std::vector<const T*>& objects) {
  std::vector<T> copies;
  copies.reserve(objects.size());
  for (const T* object : objects) copies.push_back(*object);
  return copies;
}

// The whole view is sent again whenever any node changes, so each node has only the fields that the
// map shows.
Json fleetView(const Store& store, Time now) {
  view::Fleet fleet{store.fleet(),
                    store.cache<FleetPolicy>().objects(),
                    store.cache<PowerBudget>().objects(),
                    {},
                    store.cache<Maintenance>().objects()};
  const auto gpuNodes = gpuNodesIn(store, view::isShown);
  fleet.nodes.reserve(gpuNodes.size());
  for (const GpuNode& gpuNode : gpuNodes) fleet.nodes.push_back(&gpuNode);
  Json nodes = Json::array();
  for (const GpuNode* gpuNode : fleet.nodes) {
    const auto node = store.unpack<Node>(gpuNode->meta.name);
    Json& entry = nodes.emplace_back();
    entry["name"] = gpuNode->meta.name;
    entry["states"] = view::statesOf(*gpuNode);
    entry["reason"] = view::explanationOf(*gpuNode);
    entry["rack"] = node == nullptr ? "" : node->rack();
  }
  return {{"summary", view::summaryOf(fleet.nodes)},
          {"calls", view::asJson(view::actionItemsIn(fleet))},
          {"maintenances", view::asJson(view::recentOf(fleet.maintenances, now), now)},
          {"nodes", std::move(nodes)}};
}

Json nodeView(const Store& store, const std::string& name, Usage usage, Time now) {
  const NodeObjects objects = store.objectsOf(name);
  const decide::Snapshot& snapshot = objects.snapshot;
  if (snapshot.gpuNode == nullptr) return nullptr;
  view::NodeDetail detail{.gpuNode = *snapshot.gpuNode,
                          .incidents = copiesOf(snapshot.remediations),
                          .tests = copiesOf(snapshot.tests),
                          .jobs = copiesOf(snapshot.pods),
                          .usage = std::move(usage)};
  if (snapshot.report != nullptr) detail.report = *snapshot.report;
  if (snapshot.policy != nullptr) detail.policy = *snapshot.policy;
  if (snapshot.fleet != nullptr) detail.fleet = *snapshot.fleet;
  detail.normalize(snapshot.ownNamespace);
  Json json = view::asJson(view::documentOf(detail, now));
  json.update({{"name", name},
               {"states", view::statesOf(detail.gpuNode)},
               {"reason", view::explanationOf(detail.gpuNode)},
               {"rack", snapshot.node == nullptr ? "" : snapshot.node->rack()},
               {"next", view::asJson(view::nextStepsFor(detail))},
               {"gpus", view::asJson(view::compareGpus(detail))}});
  if (const auto sampledAt = detail.usage.sampledAt)
    json["readingsAge"] = view::ageOf(*sampledAt, now);
  for (Json& gpu : json["gpus"]) {
    if (gpu.contains("serial"))
      gpu["record"] = recordName(gpu.value("vendor", ""), gpu.value("serial", ""));
  }
  Json& timeline = json["timeline"] = Json::array();
  for (const auto& [time, kind, title, text, test] : view::timelineOf(detail))
    timeline.push_back({{"time", formatTime(time)},
                        {"kind", kind},
                        {"title", title},
                        {"detail", text},
                        {"test", test}});
  return json;
}

Time shownTimeOf(const GpuTest& test) {
  return test.status.finishedAt.value_or(test.meta.createdAt);
}

Json summaryOfTest(const GpuTest& test) {
  const auto& [meta, spec, status, unknown] = test;
  const char* unplanned = spec.remediation.empty() ? "Person" : "Repair";
  return {{"name", meta.name},
          {"node", spec.nodeName},
          {"partner", spec.peerNode},
          {"recipe", spec.usesTool() ? spec.framework : spec.recipe},
          {"purpose", spec.purpose ? nameOf(*spec.purpose) : unplanned},
          {"state", status.verdict ? nameOf(*status.verdict) : nameOf(status.phase)},
          {"reason", status.reason.text},
          {"time", formatTime(shownTimeOf(test))},
          {"outliers", std::ranges::count_if(status.gpus, &GpuVerdict::outlier)}};
}

Json fabricTestsIn(const Store& store, std::string_view filter) {
  constexpr std::size_t kMaxListed = 50;
  auto tests = store.cache<FabricTest>().objects();
  std::erase_if(tests, [&](const FabricTest* test) {
    return std::ranges::none_of(test->spec.nodeNames,
                                [&](const std::string& node) { return node.contains(filter); });
  });
  std::ranges::sort(tests, std::greater(), [](const FabricTest* test) {
    return std::tie(test->meta.createdAt, test->meta.name);
  });
  Json listed = Json::array();
  for (const FabricTest* test : tests | std::views::take(kMaxListed)) {
    const FabricTestStatus& status = test->status;
    listed.push_back({{"name", test->meta.name},
                      {"nodes", test->spec.nodeNames.size()},
                      {"state", status.verdict ? nameOf(*status.verdict) : nameOf(status.phase)},
                      {"reason", status.reason.text},
                      {"time", formatTime(status.finishedAt.value_or(test->meta.createdAt))}});
  }
  return listed;
}

Json pageOf(const view::Document& document) {
  Json json = view::asJson(document);
  json["title"] = document.title;
  return json;
}

/// The jobs whose names contain `filter`. Those that are stalled come first, and then the newest.
Json jobsView(const Store& store, std::string_view filter) {
  // Unless this is static, Clang 19 rejects its use in the range-for below.
  static constexpr std::size_t kMaxListed = 200;
  std::vector<std::tuple<bool, bool, Time, std::string>> order;
  for (const auto& [name, packed] : store.cache<JobRecord>().all()) {
    const JobRecordStatus job = packed.unpack().status;
    if (lowercase(fmt::format("{}/{}", job.ns, job.name)).contains(filter))
      order.emplace_back(job.openStall() != nullptr, !job.endedAt, job.startedAt, name);
  }
  std::ranges::sort(order, std::greater());
  Json listed = Json::array();
  for (const std::string& name : order | std::views::take(kMaxListed) | std::views::elements<3>) {
    const JobRecordStatus job = store.unpack<JobRecord>(name)->status;
    listed.push_back({{"record", name},
                      {"name", fmt::format("{}/{}", job.ns, job.name)},
                      {"state", view::stateOf(job)},
                      {"nodes", job.latestNodes().size()},
                      {"time", formatTime(job.startedAt)},
                      {"verdict", job.verdict.text}});
  }
  return {{"total", order.size()}, {"jobs", std::move(listed)}};
}

Json jobView(const Store& store, const std::string& name, Time now) {
  const auto record = store.unpack<JobRecord>(name);
  if (!record) return nullptr;
  std::map<std::string, NodeReportStatus> reports;
  for (const std::string& node : record->status.latestNodes()) {
    if (const auto report = store.unpack<NodeReport>(node))
      reports[node].ranks = report->status.ranks;
  }
  return pageOf(view::documentOf(record->status, reports, now));
}

/// The tests of the nodes whose names contain `filter`, newest first.
Json testsView(const Store& store, std::string_view filter) {
  constexpr std::size_t kMaxListed = 500;
  auto tests = store.cache<GpuTest>().objects();
  std::erase_if(tests, [&](const GpuTest* test) {
    return test->spec.onlyListens() ||
           (test->spec.seat && test->status.verdict != Verdict::Failed) ||
           !(test->spec.nodeName.contains(filter) || test->spec.peerNode.contains(filter));
  });
  const std::size_t total = tests.size();
  const auto byTime = [](const GpuTest* test) {
    return std::pair(shownTimeOf(*test), std::string_view(test->meta.name));
  };
  // If there are too many to list, the failures and the outliers are the last to be left out.
  std::ranges::sort(tests, std::greater(), [&](const GpuTest* test) {
    return std::pair(test->status.verdict == Verdict::Failed ||
                         std::ranges::any_of(test->status.gpus, &GpuVerdict::outlier),
                     byTime(test));
  });
  tests.resize(std::min(total, kMaxListed));
  std::ranges::sort(tests, std::greater(), byTime);
  Json listed = Json::array();
  for (const GpuTest* test : tests) listed.push_back(summaryOfTest(*test));
  return {{"total", total},
          {"tests", std::move(listed)},
          {"fabricTests", fabricTestsIn(store, filter)}};
}

Json testView(JsonView object) {
  const auto test = fromJson<GpuTest>(object);
  const BurnReport report = view::shownReport(object);
  Json json = summaryOfTest(test);
  json.update({{"report", toJson(report)},
               {"remarks", burn::remarksOn(report)},
               {"part", capitalized(test.spec.part())}});
  return json;
}

Json intakeView(const Store& store, Time now) {
  const auto hasIntake = [](const GpuNode& gpuNode) { return gpuNode.status.intake.has_value(); };
  const view::Delivery delivery = view::deliveryIn(
      gpuNodesIn(store, hasIntake), copiesOf(store.cache<FleetPolicy>().objects()), now);
  Json json = view::asJson(delivery);
  json["summary"] = view::progressOf(delivery);
  return json;
}

Json powerView(const Store& store, Time now) {
  constexpr std::size_t kMaxListed = 500;
  view::PowerOverview power;
  power.setBudgets(copiesOf(store.cache<PowerBudget>().objects()));
  for (const auto& [name, packed] : store.cache<GpuNode>().all()) power.add(packed.unpack());
  const auto summary = view::summaryOf(power);
  const std::size_t total = power.twins.size();

  using Entry = std::pair<std::string, PowerTwin>;
  std::vector<Entry> ranked(power.twins.begin(), power.twins.end());
  std::ranges::sort(ranked, {}, [](const Entry& entry) {
    const auto& [name, twin] = entry;
    return std::tuple(twin.problems.empty(), -twin.measuredWatts.value_or(-1),
                      std::string_view(name));
  });
  ranked.resize(std::min(total, kMaxListed));
  Json nodes = Json::array();
  for (const auto& [name, twin] : ranked) {
    Json& node = nodes.emplace_back(toJson(twin));
    node["name"] = name;
    if (twin.measuredAt) node["age"] = view::ageOf(*twin.measuredAt, now);
  }
  power.twins.clear();
  return {{"summary", summary},
          {"budgets", view::asJson(power)["budgets"]},
          {"total", total},
          {"nodes", std::move(nodes)}};
}

Json reportView(const Store& store, std::int64_t days, Time now) {
  // The figures then change once a minute, and the page is not drawn again at every poll.
  const Time until = std::chrono::ceil<std::chrono::minutes>(now);
  const Time from = until - std::chrono::days(days);
  const auto counts = [&](const GpuNode& gpuNode) { return view::countsSince(gpuNode, from); };
  view::CostReport costs = view::costReportOf(gpuNodesIn(store, counts), {}, from, until,
                                              copiesOf(store.cache<ReportMonth>().objects()));
  view::JobCosts jobs(costs, [](const std::string&) { return true; });
  for (const auto& [name, packed] : store.cache<JobRecord>().all())
    jobs.add(packed.unpack().status);
  jobs.finish();
  Json json = view::asJson(costs);
  json["days"] = days;
  return json;
}

/// For a view that shows only what was read.
Result<Json> viewOf(const kube::Reply& read, Json (*draw)(JsonView)) {
  if (read) return draw(read->root());
  if (read.error().objectMissing) return Json();
  return fail("{}", read.error().message);
}

}  // namespace

std::optional<kube::Request> readNeededFor(std::string_view path, const Store& store) {
  if (consume(path, "nodes/")) {
    if (store.cache<NodeReport>().find(std::string(path)) == nullptr) return std::nullopt;
    return kube::listPage({NodeUsage::kResource, kube::byName(path)}, "");
  }
  if (consume(path, "tests/")) {
    if (store.cache<GpuTest>().find(std::string(path)) == nullptr) return std::nullopt;
    return kube::get(GpuTest::kResource, {std::string(path)});
  }
  if (consume(path, "gpus/") && isObjectName(path))
    return kube::get(GpuRecord::kResource, {std::string(path)});
  return std::nullopt;
}

Result<Json> viewAt(std::string_view path, const Store& store, const kube::Reply& read, Time now) {
  if (consume(path, "nodes/")) {
    // While the API server is down, the node is shown without its readings.
    const auto reports = read ? (*read)["items"].items() : std::vector<JsonView>();
    return nodeView(store, std::string(path),
                    reports.empty() ? Usage() : fromJson<NodeUsage>(reports.front()).usage, now);
  }
  if (path.starts_with("tests/")) return viewOf(read, testView);
  if (path.starts_with("gpus/"))
    return viewOf(read, [](JsonView record) { return toJson(fromJson<GpuRecord>(record).status); });
  if (consume(path, "tests-of/")) return testsView(store, lowercase(trim(path)));
  if (consume(path, "fabric/")) {
    const FabricTest* test = store.cache<FabricTest>().find(std::string(path));
    return test == nullptr ? Json() : pageOf(view::documentOf(*test));
  }
  if (consume(path, "jobs/")) return jobView(store, std::string(path), now);
  if (consume(path, "jobs-of/")) return jobsView(store, lowercase(trim(path)));
  if (consume(path, "report/")) {
    const auto days = parseInteger(path).value_or(0);
    return days < 1 || days > kCostsKeptFor.count() ? Json() : reportView(store, days, now);
  }
  if (path == "fleet") return fleetView(store, now);
  if (path == "intake") return intakeView(store, now);
  return path == "power" ? powerView(store, now) : Json();
}

}  // namespace farrier::controller
