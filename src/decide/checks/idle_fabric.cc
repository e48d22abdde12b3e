#include "decide/checks/idle_fabric.h"

#include "base/text.h"
#include "decide/fabric/membership.h"

namespace farrier::decide {
namespace {

/// The test does not wait long for a node that a job has taken.
constexpr std::int64_t kSecondsToWait = 30;

Decision storeCheck(const Situation& at, IdleCheck check, std::optional<Notice> notice = {}) {
  GpuNodeStatus status = at.gpuNode->status;
  status.idleCheck = std::move(check);
  return storeStatus(at, std::move(status), std::move(notice));
}

Decision followFabricCheck(const Situation& at, IdleCheck check) {
  const FabricTest* test = at.fabricTest(std::exchange(check.fabricTest, {}));
  if (test != nullptr && !test->status.verdict) return {};
  check.fabricTestedAt = at.now;
  const FabricFinding* finding = test == nullptr ? nullptr : test->status.findingAbout(at.name);
  if (finding == nullptr || !finding->blamesNode() || at.node == nullptr)
    return storeCheck(at, std::move(check));
  // The repair's own test cannot reach the network, so the next FabricTest is due straight after.
  check.fabricTestedAt.reset();
  const auto message = capitalized(finding->message) + ".";
  check.failure = {.time = at.now,
                   .test = test->meta.name,
                   .framework = "builtin",
                   .message = message,
                   .bootId = at.node->bootId,
                   .interconnect = true};
  check.testedAt = at.now;
  return storeCheck(at, std::move(check),
                    callPerson(std::string(kIdleCheckFailed),
                               fmt::format("The node has failed a fabric test. {} Read `farrier "
                                           "report {}`.",
                                           message, test->meta.name)));
}

FabricTest unnamedFabricCheck(const Snapshot& at) {
  FabricTest test{.spec = at.policy->idleChecks.fabric.test};
  test.spec.purpose = FabricPurpose::IdleCheck;
  test.spec.waitSeconds = kSecondsToWait;
  return test;
}

}  // namespace

bool isFreeForFabricCheck(const Snapshot& at) {
  return at.policy != nullptr && obstacleToTrial(at, unnamedFabricCheck(at)).empty();
}

// A node that was lately another's partner has had its turn.
bool owesFabricCheck(const Snapshot& at, const IdleCheck& check) {
  if (!check.testedAt || !check.suspect.empty() || check.fabricTestedAt >= check.testedAt)
    return false;
  const IdleCheckPolicy& rules = at.policy->idleChecks;
  return !check.fabricTestedAt || *check.fabricTestedAt + (rules.interval / 2) <= *check.testedAt ||
         (rules.testSuspects && isSuspected(at, check.fabricTestedAt));
}

Decision checkFabricWhenIdle(const Situation& situation) {
  const IdleCheck* stored = situation.idleCheck();
  if (stored == nullptr) return {};
  if (!stored->fabricTest.empty()) return followFabricCheck(situation, *stored);
  if (const FabricTest* test = fabricTestToJoin(situation, FabricPurpose::IdleCheck)) {
    IdleCheck check = *stored;
    check.fabricTest = test->meta.name;
    return storeCheck(situation, std::move(check));
  }
  const TestAvailability& load = situation.testAvailability;
  const auto own = load.peers.empty() || load.isFabricBusy || situation.isFaulty()
                       ? std::nullopt
                       : testUsageOf(situation, situation.gpuNode->status).peer;
  if (!own || !own->waits) return {};
  FabricTest test = unnamedFabricCheck(situation);
  if (!obstacleToTrial(situation, test, situation.now).empty())
    return {.wakeAt = situation.now + 1min};
  auto& nodes = test.spec.nodeNames = {situation.name};
  for (const FabricPeer* peer : nearestFirst(load.peers, *own)) {
    if (peer->kind == own->kind &&
        std::ssize(nodes) <
            std::clamp<std::int64_t>(2 * test.spec.maxPairs, 4, FabricTestSpec::kMostNodes))
      nodes.push_back(peer->name);
  }
  if (nodes.size() == 1) return {};
  return startFabricTest(situation, std::move(test.spec), situation.now);
}

}  // namespace farrier::decide
