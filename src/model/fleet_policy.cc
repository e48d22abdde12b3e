#include "model/fleet_policy.h"

#include "base/text.h"

namespace farrier {
namespace {

/// One field of a spec, which knows its own path. The CRD's schema refuses most mistakes; they are
/// checked again here because a stored policy may predate the schema.
class Field {
 public:
  Field(JsonView json, std::string path, std::vector<std::string>& problems)
      : json_(json), path_(std::move(path)), problems_(problems) {}

  Field operator[](std::string_view key) const {
    return {json_[key], fmt::format("{}.{}", path_, key), problems_};
  }

  [[nodiscard]] std::vector<Field> items() const {
    std::vector<Field> items;
    for (const JsonView item : json_.items()) {
      items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()), problems_);
    }
    return items;
  }

  [[nodiscard]] JsonView json() const { return json_; }

  void reject(std::string_view expected) const {
    problems_.push_back(
        fmt::format("{}: {} is not {}", path_, shorten(json_.source(), 80), expected));
  }

  /// Leaves `target` at its default where the field is absent or wrong.
  template <class T>
  void read(T& target, std::optional<T> parsed, std::string_view expected) const {
    if (parsed) {
      target = *parsed;
    } else if (json_.exists()) {
      reject(expected);
    }
  }

  void readDuration(Duration& target, Duration atLeast = 1s) const {
    auto parsed = parseDuration(json_.text());
    if (parsed < atLeast) parsed.reset();
    read(
        target, parsed,
        fmt::format("a duration such as 90s or 5m, from {} to ten years", formatDuration(atLeast)));
  }

  void readPositive(std::int64_t& target) const {
    const auto parsed = json_.integer();
    read(target, parsed > 0 && parsed <= 1'000'000 ? parsed : std::nullopt, "from 1 to 1000000");
  }

  void readShare(Share& target) const {
    std::string_view text = json_.text();
    const bool isPercent = text.ends_with('%');
    if (isPercent) text.remove_suffix(1);
    const auto amount = (text.empty() ? json_.integer() : parseInteger(text)).value_or(0);
    const bool valid = amount >= 1 && (!isPercent || amount <= 100);
    read(target, valid ? std::optional(Share{amount, isPercent}) : std::nullopt,
         "a count from 1, or a percentage from 1% to 100%");
  }

 private:
  JsonView json_;
  std::string path_;
  std::vector<std::string>& problems_;
};

TestProfile readTestProfile(const Field& field) {
  const auto framework = field["framework"].json().text();
  const auto recipe = field["recipe"].json().text();
  TestProfile profile{.skip = framework == "none" || recipe == "none"};
  if (!profile.skip && !framework.empty() && framework != "builtin") {
    field["framework"].reject("builtin or none");
  }
  if (!profile.skip && !recipe.empty() && recipe != profile.recipe) {
    field["recipe"].reject("quick or none");
  }
  field["timeoutSeconds"].readPositive(profile.timeoutSeconds);
  return profile;
}

Mapping readMapping(const Field& field) {
  const JsonView json = field.json();
  Mapping mapping{.nodeCondition = json["nodeCondition"].string(),
                  .physicalActionNeeded = json["physicalActionNeeded"].isTrue(),
                  .skipRebootStep = json["skipRebootStep"].isTrue(),
                  .notifyRemediationMessage = json["notifyRemediationMessage"].string(),
                  .notifyTestFailureMessage = json["notifyTestFailureMessage"].string()};
  // Ready is True on every healthy node, so mapping it would repair the whole pool.
  if (mapping.nodeCondition.empty() || mapping.nodeCondition == "Ready") {
    field["nodeCondition"].reject("a condition that is True on a faulty node");
  }
  if (mapping.nodeCondition == kFaultCondition)
    field["nodeCondition"].reject("another tool's condition");
  if (json["validationTestsProfile"].exists()) {
    mapping.test = readTestProfile(field["validationTestsProfile"]);
  }
  return mapping;
}

FaultOverride readOverride(const Field& field) {
  const JsonView json = field.json();
  FaultOverride change{json["code"].string(), parseEnum<Action>(json["action"].text()),
                       json["silence"].isTrue()};
  if (change.code.empty() || change.action.has_value() == change.silence) {
    field.reject("a code with either an action or silence");
  }
  return change;
}

Breaker readBreaker(const Field& field) {
  Breaker breaker;
  field["threshold"].readShare(breaker.threshold);
  field["window"].readDuration(breaker.window);
  return breaker;
}

Timeouts readTimeouts(const Field& field) {
  Timeouts timeouts;
  field["waiting"].readDuration(timeouts.waiting);
  field["drain"].readDuration(timeouts.drain);
  field["reboot"].readDuration(timeouts.reboot);
  field["ready"].readDuration(timeouts.ready);
  field["clear"].readDuration(timeouts.clear);
  return timeouts;
}

RemediationPolicy readRemediation(const Field& field) {
  RemediationPolicy policy{.enable = field["enable"].json().isTrue(),
                           .timeouts = readTimeouts(field["timeouts"]),
                           .test = readTestProfile(field["validationTestsProfile"])};
  field["maxUnavailable"].readShare(policy.maxUnavailable);
  field["maxTainted"].readShare(policy.maxTainted);
  field["settleTime"].readDuration(policy.settleTime, 0s);
  field["recoveryPolicy"]["maxAllowedRunsPerWindow"].readPositive(policy.maxRebootsPerWindow);
  field["recoveryPolicy"]["windowSize"].readDuration(policy.rebootWindow);
  if (field["breaker"].json().exists()) policy.breaker = readBreaker(field["breaker"]);
  if (field["mappings"].json().exists()) policy.mappings.clear();
  for (const Field& mapping : field["mappings"].items()) {
    policy.mappings.push_back(readMapping(mapping));
  }
  return policy;
}

}  // namespace

std::int64_t Share::of(std::int64_t poolSize, std::int64_t atLeast) const {
  return std::max(atLeast, isPercent ? poolSize * amount / 100 : amount);
}

std::string FleetPolicy::restraint() const {
  if (!problems.empty()) return fmt::format("policy {} is invalid", meta.name);
  if (mode == Mode::Observe) return fmt::format("policy {} is in mode Observe", meta.name);
  if (!remediation.enable) return fmt::format("policy {} does not enable remediation", meta.name);
  return {};
}

template <>
FleetPolicy fromJson<FleetPolicy>(JsonView json) {
  FleetPolicy policy{.meta = fromJson<Meta>(json["metadata"]),
                     .priority = json["spec"]["priority"].integer().value_or(0),
                     .status = fromJson<FleetPolicyStatus>(json["status"])};
  const Field spec(json["spec"], "spec", policy.problems);
  policy.nodeSelector =
      readSelector(json["spec"]["nodeSelector"], "spec.nodeSelector", policy.problems);
  spec["mode"].read(policy.mode, parseEnum<Mode>(spec["mode"].json().text()),
                    "Observe, Approve or Auto");
  policy.remediation = readRemediation(spec["remediation"]);
  for (const Field& change : spec["faults"].items()) policy.faults.push_back(readOverride(change));
  return policy;
}

}  // namespace farrier
