// What Farrier relies on in an API server. Each test runs on the real one and on the simulator's.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cluster/cluster.h"
#include "kube/leader_election.h"
#include "model/pod.h"
#include "sandbox/api_server.h"

namespace farrier::testing {
namespace {

constexpr Resource kNodes = Node::kResource;
constexpr Resource kRecords = GpuNode::kResource;

class Contract : public Cluster, public ::testing::WithParamInterface<std::string> {
 protected:
  kube::Reply call(const kube::Request& request) {
    return isReal() ? api.call(request) : kube::interpret(request, memory_.serve(request, ""));
  }
  int statusOf(const kube::Request& request) {
    const auto reply = call(request);
    return reply ? 200 : reply.error().status;
  }
  Meta write(const kube::Request& request) {
    return fromJson<Meta>(must(call(request))["metadata"]);
  }
  JsonDocument read(const Resource& resource, const Meta& object) {
    return must(call(kube::get(resource, object)));
  }

  /// "TYPE name" for each event since `version`.
  std::vector<std::string> eventsSince(const kube::Query& query, const std::string& version) {
    std::string bytes;
    kube::Request request = kube::watch(query, version, 1s);
    request.onData = [&](std::string_view more) { return !bytes.append(more).empty(); };
    if (isReal()) must(api.call(request));
    const io::Handle watching =
        isReal() ? io::Handle()
                 : memory_.watch(sandbox::ApiPath::parse(request.path), request.onData);
    std::vector<std::string> events;
    for (const std::string_view line : split(trim(bytes), '\n')) {
      const auto event = json(line);
      if (event["type"].text() == "BOOKMARK") continue;
      const JsonView object = event["object"];
      events.push_back(fmt::format("{} {}{}", event["type"].text(),
                                   object["metadata"]["name"].text(), object["reason"].text()));
    }
    return events;
  }

  Meta addPod(const std::string& name, const std::string& node, const char* phase = "Running") {
    Json spec{{"containers", Json::array({{{"name", "c"}, {"image", "i"}}})},
              {"schedulerName", "none"}};
    if (!node.empty()) spec["nodeName"] = node;
    const Meta pod = write(kube::create(Pod::kResource, {name, "default"}, {{"spec", spec}}));
    return write(
        kube::strategicPatch(Pod::kResource, pod, {{"status", {{"phase", phase}}}}, "status"));
  }

  void compact() { memory_.compact(); }

 private:
  static bool isReal() { return GetParam() == "Real"; }

  sandbox::VirtualTime time_{0};
  sandbox::ApiServer memory_{time_};
};

INSTANTIATE_TEST_SUITE_P(Api, Contract, ::testing::Values("Real", "Memory"),
                         [](const auto& each) { return each.param; });

TEST_P(Contract, CreatesOnceAndTellsAMissingObjectFromAMissingKind) {
  EXPECT_TRUE(call(kube::get(kRecords, {"a"})).error().objectMissing);
  const auto unknown =
      call(kube::get({"nowhere.example.com/v1", "Thing", "things"}, {"a"})).error();
  EXPECT_TRUE(unknown.status == 404 && !unknown.objectMissing);
  const auto create = kube::create(kRecords, {"a"}, {{"status", {{"reason", "x"}}}});
  const Meta first = write(create);
  EXPECT_FALSE(read(kRecords, first)["status"].exists());
  EXPECT_EQ(statusOf(create), 409);
  must(call(kube::remove(kRecords, first)));
  EXPECT_NE(write(create).uid, first.uid);
  EXPECT_EQ(statusOf(kube::remove(kRecords, first)), 409);
}

TEST_P(Contract, RefusesAStaleWriteAndKeepsTheVersionOfOneThatChangesNothing) {
  const Meta created = write(kube::create(kRecords, {"a"}, Json::object()));
  const Json hold{{"spec", {{"hold", {{"reason", "x"}}}}}};
  const Meta held = write(kube::mergePatch(kRecords, created, hold));
  EXPECT_GT(parseInteger(held.resourceVersion), parseInteger(created.resourceVersion));
  EXPECT_EQ(write(kube::mergePatch(kRecords, held, hold)), held);
  EXPECT_EQ(statusOf(kube::mergePatch(kRecords, created, hold)), 409);
  EXPECT_EQ(statusOf(kube::replace(kRecords, created, Json::object(), "status")), 409);
}

TEST_P(Contract, KeepsSpecAndStatusApartAndCountsGenerationsOfTheSpec) {
  const Json both{{"spec", {{"release", "r"}}}, {"status", {{"reason", "s"}}}};
  const Meta created = write(kube::create(kRecords, {"a"}, Json::object()));
  const Meta second = write(kube::replace(kRecords, created, both, "status"));
  EXPECT_FALSE(read(kRecords, created)["spec"].exists());
  EXPECT_EQ(second.generation, 1);
  const Json again{{"spec", {{"release", "r"}}}, {"status", {{"reason", "t"}}}};
  EXPECT_EQ(write(kube::mergePatch(kRecords, second, again)).generation, 2);
  EXPECT_EQ(read(kRecords, created)["status"].source(), R"({"reason":"s"})");
}

TEST_P(Contract, ReplacesTaintsWholeAndMergesConditionsByType) {
  const auto taint = [](const char* key) {
    return Json{{"spec", {{"taints", Json::array({{{"key", key}, {"effect", "NoSchedule"}}})}}}};
  };
  const auto setCondition = [&](const Json& condition) {
    write(kube::strategicPatch(kNodes, {"n"},
                               {{"status", {{"conditions", Json::array({condition})}}}}, "status"));
  };
  write(kube::create(kNodes, {"n"}, taint("a")));
  write(kube::mergePatch(kNodes, {"n"}, taint("b")));
  setCondition({{"type", "A"}, {"status", "True"}});
  setCondition({{"type", "B"}, {"status", "True"}});
  setCondition({{"type", "B"}, {"status", "False"}});
  setCondition({{"type", "C"}, {"status", "True"}});
  setCondition({{"type", "C"}, {"$patch", "delete"}});
  const auto node = fromJson<Node>(read(kNodes, {"n"}).root());
  EXPECT_THAT(node.taints, ElementsAre(Taint{"b", "", "NoSchedule"}));
  EXPECT_TRUE(node.conditions.size() == 2 && node.isTrue("A") && !node.isTrue("B"));
}

TEST_P(Contract, RefusesAFailedTestAndALeaseWithNoVersion) {
  const Meta lease{"l", "default"};
  const Json body{{"spec", {{"holderIdentity", "a"}}}};
  write(kube::create(kube::kLease, lease, body));
  const auto test = [&](const char* holder) {
    return kube::jsonPatch(kube::kLease, lease,
                           {{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", holder}}});
  };
  EXPECT_EQ(statusOf(test("a")), 200);
  EXPECT_EQ(statusOf(test("b")), 422);
  EXPECT_EQ(statusOf(kube::replace(kube::kLease, lease, body)), 422);
}

TEST_P(Contract, ListsAndWatchesBySelectorFromAVersion) {
  const kube::Query running{Pod::kResource, "spec.nodeName=n,status.phase=Running"};
  const Meta first = addPod("first", "n");
  addPod("elsewhere", "m");
  const auto listed = must(call(kube::listPage(running, "")));
  EXPECT_THAT(listed["items"].items(), SizeIs(1));

  const Meta second = addPod("second", "n");
  write(kube::mergePatch(Pod::kResource, second, {{"metadata", {{"labels", {{"a", "b"}}}}}}));
  write(kube::strategicPatch(Pod::kResource, first, {{"status", {{"phase", "Succeeded"}}}},
                             "status"));
  EXPECT_THAT(eventsSince(running, listed["metadata"]["resourceVersion"].string()),
              ElementsAre("ADDED second", "MODIFIED second", "DELETED first"));
  compact();
  EXPECT_THAT(eventsSince(running, "1"), ElementsAre("ERROR Expired"));
}

TEST_P(Contract, EvictsGracefullyByUidAndWithinBudgets) {
  constexpr Resource kBudget{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"};
  const Meta pod = addPod("p", "n");
  const Meta budget =
      write(kube::create(kBudget, {"all", "default"},
                         {{"spec", {{"minAvailable", 1}, {"selector", Json::object()}}}}));
  write(kube::mergePatch(
      kBudget, budget,
      {{"status", {{"observedGeneration", 1}, {"currentHealthy", 0}, {"desiredHealthy", 1}}}},
      "status"));
  const auto refusal = call(kube::evict(pod)).error();
  EXPECT_EQ(refusal.cause, "DisruptionBudget");
  EXPECT_THAT(refusal.causeMessage, StartsWith("The disruption budget all needs"));

  const Meta unbound = addPod("unbound", "", "Pending");
  must(call(kube::evict(unbound)));
  EXPECT_EQ(statusOf(kube::get(Pod::kResource, unbound)), 404);

  must(call(kube::remove(kBudget, budget)));
  EXPECT_EQ(statusOf(kube::evict({"p", "default", "another-uid"})), 409);
  must(call(kube::evict(pod, 7)));
  EXPECT_EQ(read(Pod::kResource, pod)["metadata"]["deletionGracePeriodSeconds"].integer(), 7);
  must(call(kube::remove(Pod::kResource, pod, 0)));
  EXPECT_EQ(statusOf(kube::evict(pod)), 404);
}

}  // namespace
}  // namespace farrier::testing
