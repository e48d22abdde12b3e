#include "unit/decide/fabric_bed.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace farrier::testing {

FabricBed::FabricBed(int nodes, int perRack) : test{{.name = "fabric", .uid = "uid"}} {
  for (int number = 0; number < nodes; ++number) {
    const std::string& name = test.spec.nodeNames.emplace_back(node(number));
    members[name] = {name, "8 H100", perRack == 0 ? "" : fmt::format("r{}", number / perRack)};
  }
}

FabricBed::FabricBed(FabricTest given, Time start) : test(std::move(given)), now(start) {
  for (const std::string& name : test.spec.everyNode()) members[name] = {name, "8 H100"};
}

std::string FabricBed::node(int number) {
  return fmt::format("n{:03}", number);
}

GpuVerdict FabricBed::measure(const Trial& trial, const std::string& path) {
  double slowest = 1;
  bool isWrong = false;
  for (const std::string& each : trial.nodes) {
    slowest = std::min(slowest, share(trial, each, path));
    isWrong = isWrong || computeWrongly.contains(each);
  }
  if (isWrong) return {path, "", Verdict::Failed, "wrong sums"};
  const double error = noise == 0 ? 0 : std::normal_distribution(0.0, noise)(random);
  const double speed = (test.spec.isCollective() ? 48 : 391) * slowest * (1 + error);
  const bool isTooSlow = !test.spec.isCollective() && speed < test.spec.minBandwidth;
  return {path, "", isTooSlow ? Verdict::Failed : Verdict::Passed, "", {{.speed = speed}}};
}

void FabricBed::play(std::int64_t index, const Trial& trial) {
  std::vector<GpuTest*> seated;
  for (std::int64_t member = 0; member < std::ssize(trial.nodes); ++member) {
    const auto found = tests.find(test.testOf(index, member));
    if (found == tests.end() || hang.contains(found->second.spec.nodeName)) return;
    found->second.status.address = "192.0.2.1";
    seated.push_back(&found->second);
  }
  std::vector<std::string> paths = test.spec.rails;
  if (test.spec.isCollective()) {
    for (int rail = 0; rail < 8; ++rail) paths.push_back(fmt::format("rail {}", rail));
    paths.emplace_back(kWholePath);
  }
  std::vector<GpuVerdict> shared;
  shared.reserve(paths.size());
  for (const std::string& path : paths) shared.push_back(measure(trial, path));
  for (GpuTest* each : seated) {
    if (each->spec.onlyListens()) continue;
    auto& results = each->status.gpus = shared;
    if (test.spec.isCollective())
      results.push_back(measure({.nodes = {each->spec.nodeName}}, std::string(kLocalPath)));
    each->status.verdict = overallVerdict(results);
  }
}

void FabricBed::step() {
  const decide::FabricInputs inputs{
      [this](const std::string& name) { return members.at(name); },
      [this](const std::string& name) { return obstacles.contains(name) ? obstacles[name] : ""; },
      [this](const std::string& name) { return tests.contains(name) ? &tests[name] : nullptr; }};
  auto [status, missing, wakeAt] = decide::decideFabricTest(test, inputs, now);
  EXPECT_TRUE(status.verdict || wakeAt > now) << "rule 10";
  test.status = std::move(status);
  for (const GpuTest& each : missing) {
    EXPECT_FALSE(obstacles.contains(each.spec.nodeName));
    tests[each.meta.name] = each;
  }
  std::set<std::string> busy;
  for (std::int64_t index = -1; const Trial& trial : test.status.trials) {
    ++index;
    if (trial.endedAt) continue;
    for (const std::string& name : trial.nodes) EXPECT_TRUE(busy.insert(name).second) << "rule 7";
    play(index, trial);
  }
  now += 20s;
}

const FabricTestStatus& FabricBed::runToEnd() {
  for (const Time end = now + 24h; !test.status.verdict; step()) {
    if (now > end) throw std::runtime_error("the test never ends: " + test.status.reason.text);
  }
  return test.status;
}

std::vector<std::string> FabricBed::blamed() const {
  std::vector<std::string> nodes;
  for (const FabricFinding& finding : test.status.findings) {
    if (finding.blamesNode()) std::ranges::copy(finding.nodes, std::back_inserter(nodes));
  }
  return nodes;
}

}  // namespace farrier::testing
