#include "model/check_policy.h"

#include <re2/re2.h>

#include "base/text.h"
#include "model/selector.h"

namespace farrier {
namespace {

using namespace codec::limits;

TestProfile readTest(const Field& field, const std::string& usualRecipe) {
  if (field.isDescribing()) {
    field.schema().add({rule(knownRecipeRule(),
                             "the recipe of the framework builtin must be quick, basic, standard, "
                             "burnin-4h, burnin-12h or burnin-24h",
                             ".recipe")});
  }
  TestProfile profile = readTestProfile(field, usualRecipe);
  // Only a repair's test takes AMD's forms, in which none skips the test and 0 means the default.
  field.schema().limitProperty("framework", {except("none|")});
  field.schema().limitProperty("iterations", {minimum(1)});
  field.schema().limitProperty("timeoutSeconds", {minimum(1)});
  if (profile.skip)
    field.complain("needs a test, so its framework and recipe cannot be none or empty");
  return profile;
}

std::string labelsAsText(const Labels& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(fmt::format("{}={}", key, value));
  return join(pairs);
}

void readLabels(const Field& field, Labels& labels) {
  field.schema().add(
      {maxProperties(16), eachValue(pattern("^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$")),
       rule("self.all(key, "
            "key.matches('^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))",
            "each key must be a label's name")});
  if (field.isDescribing()) field.schema().setDefault(labelsAsText(labels));
  if (field.exists()) labels.clear();
  for (const auto& [key, value] : field.members()) {
    if (!isLabelKey(key) || key == kPhaseLabel || key == kRmaLabel)
      value.complain("is not a label that Farrier can set");
    if (!isLabelValue(value.text())) value.reject("a label value");
    labels[key] = value.text();
  }
}

void readFabric(const Field& field, FabricPolicy& fabric) {
  FabricTestSpec& test = fabric.test;
  field("enable", "If true, Farrier tests the network between the nodes.").readTruth(fabric.enable);
  field("maxPairs", "The most pairs of nodes that are tested at once.")
      .readInteger(test.maxPairs, 1);
  test.rackLabel = field("rackLabel",
                         "The label whose value is the same for nodes that share switches. "
                         "Default: farrier.dev/rack.",
                         maxLength(317))
                       .text();
  test.image =
      field("image", "The image to run the test in. It must have NCCL, RCCL or ib_write_bw.",
            maxLength(512))
          .text();
  test.networks =
      field("networks", "The Multus networks for the test pods.", maxLength(2048)).text();
  test.resourceClaimTemplates =
      field("resourceClaimTemplates",
            "ResourceClaimTemplates in Farrier's namespace for the test pods to claim.",
            maxItems(16), eachItem(maxLength(253)))
          .texts();
  std::int64_t least = 0;
  field("minBandwidth",
        "The lowest bandwidth that passes for a pair of nodes, in GB/s for collective and Gb/s for "
        "perftest. Default: none for collective, and 95% of the slowest rail's rate for perftest.")
      .readInteger(least, 1);
  if (least > 0) test.minBandwidth = static_cast<double>(least);
  for (const auto& [name, value] :
       field("env", "Environment variables for the test pods, such as NCCL_IB_HCA.",
             maxProperties(64), eachValue(maxLength(4096)))
           .members())
    test.env[name] = value.text();
  for (const auto& [resource, count] :
       field("resources", "More resources for the test pods to request, such as RDMA devices.",
             maxProperties(16), eachValue(noMinimum), eachValue(noMaximum))
           .members())
    count.readInteger(test.extraResources[resource], 1);
}

void readFabricOfIntake(const Field& field, FabricPolicy& fabric) {
  static const RE2 kRail(R"(\w[-\w.]*(/\d+)?)");
  readFabric(field, fabric);
  FabricTestSpec& test = fabric.test;
  field("required", "If true, a node that finds no partner fails intake.")
      .readTruth(fabric.required);
  field("partnerWait", "How long a node waits for a partner, or stays available as a partner.")
      .readDuration(fabric.partnerWait);
  const Field recipe =
      field("recipe", "What to run: ib_write_bw on each rail, or an all-reduce. Default: perftest.",
            oneOf("perftest|collective"));
  recipe.read(test.recipe, parseEnum<FabricRecipe>(recipe.text()), "perftest or collective");
  for (const Field& entry : field("rails",
                                  "For perftest, the RDMA devices to test, such as mlx5_0. "
                                  "Default: every port that counts towards expect.nics.",
                                  maxItems(64), eachItem(maxLength(1024)))
                                .items()) {
    const std::string rail = entry.text();
    if (!RE2::FullMatch(rail, kRail)) entry.reject("an RDMA device such as mlx5_0 or mlx5_0/1");
    test.rails.push_back(rail.contains('/') ? rail : rail + "/1");
  }
  test.arguments = field("arguments", "More arguments for ib_write_bw, on both nodes.",
                         maxItems(64), eachItem(maxLength(1024)))
                       .texts();
  if (test.isCollective() && (!test.rails.empty() || !test.arguments.empty()))
    recipe.complain("is collective, which takes no rails and no arguments");
}

void readAnswers(const Field& field, std::vector<IntakeAction>& answers) {
  if (field.exists()) answers.clear();
  for (const Field& entry : field.items()) {
    const auto action = parseEnum<IntakeAction>(entry.text()).value_or(IntakeAction::Unknown);
    constexpr std::array kAnswers{IntakeAction::Retry, IntakeAction::Repair,
                                  IntakeAction::Quarantine, IntakeAction::Rma};
    if (!contains(kAnswers, action)) entry.reject("Retry, Repair, Quarantine or RMA");
    answers.push_back(action);
  }
}

}  // namespace

Inventory readInventory(const Field& field) {
  Inventory expected{
      .gpuModel = field("gpuModel",
                        "Words that the model name of each GPU must contain, such as H100 SXM5.",
                        maxLength(128))
                      .text(),
      .driverVersions = field("driverVersions", "The GPU driver versions that are accepted.",
                              maxItems(32), eachItem(maxLength(1024)))
                            .texts(),
      .gpuFirmware = field("gpuFirmware", "The GPU firmware versions that are accepted.",
                           maxItems(32), eachItem(maxLength(1024)))
                         .texts(),
      .nicFirmware = field("nicFirmware", "The NIC firmware versions that are accepted.",
                           maxItems(32), eachItem(maxLength(1024)))
                         .texts()};
  field("gpus", "The exact number of GPUs.").readInteger(expected.gpus, 1, 256);
  field("nics",
        "The lowest number of RDMA ports that must be up, at a rate of nicGigabits or more.")
      .readInteger(expected.nics, 1, 256);
  field("nicGigabits", "The lowest rate at which a port counts, in Gb/s.")
      .readInteger(expected.nicGigabits, 1);
  return expected;
}

IntakePolicy readIntake(const Field& field) {
  IntakePolicy policy{
      .expect = readInventory(field("expect",
                                    "The hardware and versions that a new node must have. A field "
                                    "that is left out is not checked. Default: spec.expect.")),
      .test = readTest(field, "standard")};
  readFabricOfIntake(field("fabric", "FabricTests of the network between the new nodes."),
                     policy.fabric);
  field("enable", "If true, new nodes go through intake.").readTruth(policy.enable);
  field("holdOutliers", "If true, a GPU that passes its tests but is marked as slow fails intake.")
      .readTruth(policy.holdOutliers);
  field("gateTimeout", "How long a new node has to become healthy and to match expect.")
      .readDuration(policy.gateTimeout);
  field("maxConcurrent", "The most nodes in burn-in at once.").readInteger(policy.maxConcurrent, 1);
  readAnswers(field("onFailure",
                    "What to do after the first failure, the second, and so on. After the last "
                    "entry, the node is marked for RMA. Default: Retry, then Quarantine.",
                    maxItems(8), eachItem(oneOf("Retry|Repair|Quarantine|RMA"))),
              policy.onFailure);
  readLabels(field("stagingLabels", "A node goes through intake if it has all of these labels.",
                   minProperties(1)),
             policy.stagingLabels);
  readLabels(field("productionLabels",
                   "The labels that replace the staging labels when the node is released."),
             policy.productionLabels);
  if (policy.stagingLabels.empty())
    field["stagingLabels"].complain("is empty, so every node would go through intake");

  const Field release = field("release",
                              "With Approve, a node that has passed waits for `farrier approve`, "
                              "as it does in the mode Approve. Default: Auto.",
                              oneOf("Auto|Approve"));
  policy.needsApproval = release.text() == "Approve";
  if (release.exists() && !policy.needsApproval && release.text() != "Auto")
    release.reject("Auto or Approve");
  return policy;
}

IdleCheckPolicy readIdleChecks(const Field& field) {
  IdleCheckPolicy policy{.test = readTest(field, "quick")};
  field("enable", "If true, Farrier runs idle checks.").readTruth(policy.enable);
  field("repair",
        "If true, a confirmed failure starts a repair, provided that remediation is enabled.")
      .readTruth(policy.repair);
  field("testSuspects",
        "If true, a node is checked as soon as it is free, if it was the odd one in a job or if "
        "jobs keep failing on it.")
      .readTruth(policy.testSuspects);
  readFabric(field("fabric", "FabricTests with the recipe collective, between idle nodes."),
             policy.fabric);
  field("interval", "The time between two checks of one node. It must be at least 1m.")
      .readDuration(policy.interval, 1min);
  field("idleFor", "How long a node must have had no GPU job before a check starts.")
      .readDuration(policy.idleFor);
  field("maxConcurrent", "The most nodes in an idle check at once.")
      .readInteger(policy.maxConcurrent, 1);
  return policy;
}

}  // namespace farrier
