#include "view/delivery.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "view/document.h"
#include "view/node_state.h"
#include "view/reason_json.h"

namespace farrier::view {
namespace {

constexpr Duration kShownFor = std::chrono::days(30);

Intake intakeOf(const GpuNode& gpuNode) {
  return gpuNode.status.intake.value_or(Intake());
}

/// The median length of the burn-ins that have passed with this recipe, or else the recipe's own
/// length.
std::optional<Duration> burnInLength(const std::vector<Intake>& intakes,
                                     const TestProfile& profile) {
  const GpuTestSpec spec = profile.specFor({});
  std::vector<Duration> taken;
  for (const Intake& intake : intakes) {
    const auto& run = intake.burnIn;
    if (run && run->passedAt && run->recipe == spec.recipe)
      taken.push_back(*run->passedAt - run->startedAt);
  }
  std::ranges::sort(taken);
  if (!taken.empty()) return taken[taken.size() / 2];
  const BuiltInRecipe* recipe = findBuiltInRecipe(spec.recipe);
  return recipe == nullptr ? std::nullopt : std::optional(recipe->length * profile.iterations);
}

std::optional<Duration> timeLeftUnder(const FleetPolicy& policy, const std::vector<GpuNode>& nodes,
                                      Time now) {
  std::vector<Intake> intakes;
  for (const GpuNode& node : nodes) {
    if (intakeOf(node).policy == policy.meta.name) intakes.push_back(intakeOf(node));
  }
  const auto length = burnInLength(intakes, policy.intake.test);
  // When each slot is next free.
  std::multiset<Duration> slots;
  std::int64_t waiting = 0;
  for (const Intake& intake : intakes) {
    if (!owesBurnIn(intake.step) || (intake.burnIn && intake.burnIn->passedAt)) continue;
    if (!length || intake.halted) return std::nullopt;
    if (intake.step == IntakeStep::BurnIn)
      slots.insert(std::max(0ms, intake.since + *length - now));
    if (intake.step != IntakeStep::BurnIn) ++waiting;
  }
  for (; waiting > 0 && length; --waiting) {
    const bool isFull = std::ssize(slots) >= policy.intake.maxConcurrent;
    slots.insert((isFull ? slots.extract(slots.begin()).value() : 0ms) + *length);
  }
  return slots.empty() ? 0ms : *slots.rbegin();
}

std::string_view wordsFor(IntakeStep step) {
  switch (step) {
    case IntakeStep::Gate: return "at the gate";
    case IntakeStep::Queue: return "waiting for a slot";
    case IntakeStep::BurnIn: return "in burn-in";
    case IntakeStep::Fabric: return "in fabric tests";
    case IntakeStep::Approval: return "waiting for approval";
    case IntakeStep::Release: return "being released";
    case IntakeStep::Repair: return "in repair";
    case IntakeStep::Quarantined: return "quarantined";
    case IntakeStep::Done: break;
  }
  return "released";
}

}  // namespace

std::string progressOf(const Delivery& delivery) {
  if (delivery.nodes.empty())
    return "No node is in intake. A node enters intake when it joins with the staging label, if "
           "its policy enables intake and is not in mode Observe. `farrier explain NODE` shows why "
           "a node has not.";
  std::vector<std::string> parts;
  parts.reserve(delivery.steps.size());
  for (const auto& [step, count] : delivery.steps)
    parts.push_back(fmt::format("{} {}", count, wordsFor(step)));
  if (delivery.waived > 0) parts.push_back(fmt::format("{} waived", delivery.waived));
  std::string text =
      fmt::format("{}: {}.", counted(std::ssize(delivery.nodes), "node"), join(parts));
  if (!delivery.timeLeft) return text + " The time left is unknown.";
  if (*delivery.timeLeft == 0s) return text;
  return fmt::format("{} About {} of burn-in is left.", text,
                     formatDuration(std::chrono::ceil<std::chrono::seconds>(*delivery.timeLeft)));
}

Json asJson(const Delivery& delivery) {
  Json json{{"nodes", Json::array()}, {"steps", Json::object()}, {"failures", delivery.failures}};
  for (const auto& [step, count] : delivery.steps) json["steps"][std::string(nameOf(step))] = count;
  if (delivery.waived > 0) json["steps"]["Waived"] = delivery.waived;
  if (delivery.timeLeft) json["secondsLeft"] = *delivery.timeLeft / 1s;
  for (const GpuNode& gpuNode : delivery.nodes) {
    const Intake intake = intakeOf(gpuNode);
    Json node{{"name", gpuNode.meta.name},
              {"phase", nameOf(gpuNode.status.phase)},
              {"step", nameOf(intake.step)},
              {"states", statesOf(gpuNode)},
              {"passed", delivery.passed.contains(gpuNode.meta.name)},
              {"waived", intake.waived},
              {"startedAt", formatTime(intake.startedAt)}};
    addReason(node, intake.reason);
    if (!intake.failures.empty()) node["failures"] = toJson(intake)["failures"];
    json["nodes"].push_back(std::move(node));
  }
  return json;
}

Delivery deliveryIn(std::vector<GpuNode> gpuNodes, const std::vector<FleetPolicy>& policies,
                    Time now) {
  std::erase_if(gpuNodes, [&](const GpuNode& gpuNode) {
    const auto& intake = gpuNode.status.intake;
    return !intake || (!intake->isOpen() && now - intake->since > kShownFor);
  });
  Delivery delivery{.nodes = std::move(gpuNodes), .timeLeft = 0ms};
  for (const GpuNode& gpuNode : delivery.nodes) {
    const Intake intake = intakeOf(gpuNode);
    ++(intake.waived && !intake.isOpen() ? delivery.waived : delivery.steps[intake.step]);
    if (intake.hasPassed() && !intake.railsAreInDoubt()) delivery.passed.insert(gpuNode.meta.name);
    if (intake.halted &&
        findBy(policies, [](const auto& each) { return each.meta.name; }, intake.policy) == nullptr)
      delivery.timeLeft.reset();
    for (const IntakeFailure& failure : intake.failures) {
      auto& names = delivery.failures[failure.cause];
      if (names.empty() || names.back() != gpuNode.meta.name) names.push_back(gpuNode.meta.name);
    }
  }
  for (const FleetPolicy& policy : policies) {
    const auto left = timeLeftUnder(policy, delivery.nodes, now);
    delivery.timeLeft =
        left && delivery.timeLeft ? std::max(left, delivery.timeLeft) : std::nullopt;
  }
  return delivery;
}

std::string describe(const Delivery& delivery, const Screen& screen) {
  constexpr std::size_t kMaxNamesBytes = 100;
  Table causes{{"CAUSE", "NODES", "PASSED SINCE", "WHICH"}};
  for (const auto& [cause, names] : delivery.failures) {
    const auto passedSince = std::ranges::count_if(
        names, [&](const std::string& name) { return delivery.passed.contains(name); });
    causes.push_back({cause, std::to_string(names.size()), std::to_string(passedSince),
                      shorten(join(names), kMaxNamesBytes)});
  }
  Table nodes{{"NAME", "STATE", "STEP", "REASON"}};
  for (const GpuNode& gpuNode : delivery.nodes) {
    const Intake intake = intakeOf(gpuNode);
    nodes.push_back({gpuNode.meta.name, join(statesOf(gpuNode), ","),
                     std::string(stepNameOf(intake)),
                     intake.isOpen() ? explanationOf(gpuNode) : intake.reason.text});
  }
  return asText({progressOf(delivery),
                 {{"Failures by cause", {}, std::move(causes)}, {"", {}, std::move(nodes)}}},
                screen);
}

std::string_view stepNameOf(const Intake& intake) {
  return intake.waived && !intake.isOpen() ? "Waived" : nameOf(intake.step);
}

std::string rateOf(std::optional<double> gigabits) {
  return gigabits ? fmt::format("{:.0f} Gb/s", *gigabits) : "-";
}

Table tableOfRails(const std::vector<Pairing>& pairings) {
  Table table{{"RAIL", "PARTNER", "VERDICT", "BANDWIDTH"}};
  for (const Pairing& pairing : pairings) {
    for (const RailResult& result : pairing.rails)
      table.push_back({result.rail, pairing.partner, std::string(nameOf(result.verdict)),
                       rateOf(result.gigabits)});
  }
  return table;
}

}  // namespace farrier::view
