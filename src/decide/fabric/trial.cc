#include "decide/fabric/trial.h"

#include "base/text.h"
#include "decide/checks/verdict.h"

namespace farrier::decide {
namespace {

/// A FabricTest may have a thousand trials, and must fit into one object.
std::string brief(const std::string& node, std::string_view text) {
  return shorten(printable(fmt::format("on {}: {}", node, text)), 240);
}

GpuTest testOfMember(const FabricTest& test, std::int64_t index, const Trial& trial,
                     std::size_t member, const std::string& address) {
  const FabricTestSpec& spec = test.spec;
  const FabricSeat seat{test.meta.name, index, std::ssize(trial.nodes),
                        static_cast<std::int64_t>(member), test.meetingOf(index)};
  GpuTestSpec wanted{.nodeName = trial.nodes[member],
                     .recipe = std::string(kCollectiveRecipe),
                     .timeoutSeconds = spec.roundSeconds,
                     .image = spec.image,
                     .extraResources = spec.extraResources,
                     .networks = spec.networks,
                     .purpose = TestPurpose::Fabric,
                     .peerNode = trial.nodes[member == 0 ? 1 : 0],
                     .peerAddress = address,
                     .seat = seat,
                     .env = spec.env,
                     .resourceClaimTemplates = spec.resourceClaimTemplates};
  if (!spec.isCollective()) {
    wanted.recipe = "ib_write_bw";
    wanted.framework = "perftest";
    wanted.rails = spec.rails;
    wanted.arguments = spec.arguments;
    wanted.minBandwidth = spec.minBandwidth;
  }
  return {{.name = test.testOf(index, seat.member)}, std::move(wanted)};
}

// A path is as slow as its slowest rank, or its slower direction.
void addResults(const GpuTest& test, std::size_t member, Trial& trial) {
  for (const GpuVerdict& path : test.status.gpus) {
    const bool isLocal = path.id == kLocalPath;
    if (path.verdict == Verdict::Inconclusive ||
        (isLocal && trial.scope != TrialScope::Pair && path.verdict == Verdict::Passed))
      continue;
    const std::string key =
        isLocal ? fmt::format("{}/{}", kLocalPath, member) : shorten(printable(path.id), 64);
    std::optional<double> speed;
    for (const TestResult& result : path.tests) {
      if (result.speed) speed = std::min(speed.value_or(*result.speed), *result.speed);
    }
    if (path.verdict == Verdict::Failed) {
      if (trial.failed.empty()) trial.failure = brief(test.spec.nodeName, path.message);
      if (!contains(trial.failed, key)) trial.failed.push_back(key);
      if (!speed) continue;
    }
    double& slowest = trial.speeds.try_emplace(key, speed.value_or(0)).first->second;
    slowest = std::min(slowest, speed.value_or(0));
  }
}

void takeResults(const std::vector<const GpuTest*>& tests, bool isCollective, Trial& trial) {
  // A rank that is stopped makes the others fail, which says nothing about their hardware.
  if (!trial.problem.empty() && isCollective) return;
  for (std::size_t member = 0; member < tests.size(); ++member) {
    if (tests[member] != nullptr) addResults(*tests[member], member, trial);
  }
  // Some ranks of a collective may measure a speed, while another finds wrong sums.
  if (isCollective)
    std::erase_if(trial.speeds,
                  [&](const auto& entry) { return contains(trial.failed, entry.first); });
}

/// Why the trial cannot end with a result; empty if it still may.
std::string problemOf(const Trial& trial, const std::vector<const GpuTest*>& tests,
                      const FabricInputs& inputs) {
  for (std::size_t member = 0; member < tests.size(); ++member) {
    const GpuTest* test = tests[member];
    const std::string& node = trial.nodes[member];
    if (test == nullptr || !test->status.verdict) {
      if (const auto obstacle = inputs.obstacleOn(node); !obstacle.empty())
        return brief(node, obstacle);
      continue;
    }
    // The end that only listens never has a result, and may finish first.
    const bool isUsual = test->spec.onlyListens() && !contains(tests, nullptr);
    const bool cameTooEarly = member == 0 && contains(tests, nullptr);
    if (cameTooEarly || (test->status.verdict == Verdict::Inconclusive && !isUsual))
      return brief(node, whyInconclusive(test->status));
  }
  return {};
}

}  // namespace

Trial followTrial(const FabricTest& test, std::int64_t index, const FabricInputs& inputs, Time now,
                  std::vector<GpuTest>& missing) {
  Trial trial = test.status.trials.at(static_cast<std::size_t>(index));
  std::vector<const GpuTest*> tests;
  tests.reserve(trial.nodes.size());
  for (std::int64_t member = 0; member < std::ssize(trial.nodes); ++member)
    tests.push_back(inputs.findTest(test.testOf(index, member)));
  const auto awaited = std::ranges::find_if(tests, [](const GpuTest* each) {
    return each == nullptr || (!each->status.verdict && !each->spec.onlyListens());
  });
  trial.problem = tests.size() < 2 ? "with one node" : problemOf(trial, tests, inputs);
  const std::chrono::seconds allowed(test.spec.roundSeconds);
  if (trial.problem.empty() && awaited != tests.end() && now >= trial.startedAt + allowed) {
    const GpuTest* late = *awaited == nullptr ? tests.front() : *awaited;
    trial.problem = brief(late == nullptr ? trial.nodes.front() : late->spec.nodeName,
                          fmt::format("the round ended after {}. {}", formatDuration(allowed),
                                      late == nullptr ? "" : late->status.reason.text));
  }
  if (!trial.problem.empty() || awaited == tests.end()) {
    trial.endedAt = now;
    takeResults(tests, test.spec.isCollective(), trial);
    return trial;
  }
  const std::string address = tests.front() == nullptr ? "" : tests.front()->status.address;
  for (std::size_t member = 0; member < tests.size(); ++member) {
    if (tests[member] == nullptr && (member == 0 || !address.empty()))
      missing.push_back(testOfMember(test, index, trial, member, address));
  }
  return trial;
}

}  // namespace farrier::decide
