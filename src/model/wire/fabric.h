#pragma once

#include "model/fabric_test.h"
#include "model/wire/test.h"

/// The JSON of a FabricTest.
namespace farrier::codec {

template <>
inline constexpr auto kFields<FabricTestSpec> = [](auto& spec, auto field) {
  field("nodeNames", spec.nodeNames, "The nodes to test.", required, minItems(1),
        maxItems(FabricTestSpec::kMostNodes), eachItem(maxLength(253)));
  field("provenNodes", spec.provenNodes,
        "Nodes that are known to be good. They only serve as partners.", maxItems(16),
        eachItem(maxLength(253)));
  field("recipe", spec.recipe,
        "What to run: a checked all-reduce with NCCL or RCCL, or ib_write_bw on each rail. "
        "Default: collective.");
  field("rails", spec.rails, "For perftest, the RDMA ports to test, such as mlx5_0/1.",
        maxItems(64), eachItem(maxLength(1024)));
  field("minBandwidth", spec.minBandwidth,
        "The lowest bandwidth that passes for a pair of nodes. For collective, it is the bus "
        "bandwidth of all their GPUs, in GB/s. For perftest, it is that of each rail, in Gb/s.",
        minimum(0));
  field("rackLabel", spec.rackLabel,
        "The label whose value is the same for nodes that share switches. Default: "
        "farrier.dev/rack.",
        maxLength(317));
  field("maxPairs", spec.maxPairs, "The most pairs in one round. Default: 256.", minimum(1));
  field("roundSeconds", spec.roundSeconds,
        "The time limit of one round, including the time to pull images. Default: 1200.",
        minimum(1), maximum(86'400));
  field("waitSeconds", spec.waitSeconds,
        "How long the test waits for a busy node when it has nothing else to do. Default: 300.",
        minimum(0), maximum(kLongestTest.count()));
  field("purpose", spec.purpose,
        "Why the controller created the test, which it deletes after a day, or after 30 days "
        "if it failed. Leave it out in a test of your own.");
  podFields(spec, field);
};

template <>
inline constexpr auto kFields<FabricMember> = [](auto& member, auto field) {
  field("name", member.name, "The name of the node.");
  field("gpus", member.gpus,
        "The number and model of its GPUs. A collective pairs only nodes that are alike in this.");
  field("rack", member.rack, "The value of its rackLabel.");
  field("clique", member.clique, "Its NVLink clique, if another of the nodes is in that too.");
};

template <>
inline constexpr auto kFields<Trial> = [](auto& trial, auto field) {
  field("round", trial.round, "The trials of one round run at the same time. The first is 1.");
  field("scope", trial.scope, "Two nodes, all the nodes that have passed, or two whole racks.");
  field("nodes", trial.nodes, "The nodes that took part. The first one listened for the others.");
  field("startedAt", trial.startedAt, "When the trial began.");
  field("endedAt", trial.endedAt, "When the trial ended. It is absent while the trial runs.");
  field("speeds", trial.speeds,
        "The speed of each path, in GB/s for collective and Gb/s for perftest. The path local has "
        "the number of its node, as in local/0.");
  field("failed", trial.failed,
        "The paths that hung, gave an error or wrong sums, or that perftest found too slow.");
  field("failure", trial.failure, "Why the first of those paths failed.");
  field("problem", trial.problem, "Why the trial could not run to its end.");
};

template <>
inline constexpr auto kFields<FabricFinding> = [](auto& finding, auto field) {
  field("culprit", finding.culprit, "What is at fault. Only Node and Rail blame a node.",
        listFirst("Node|Rail|Switch"));
  field("nodes", finding.nodes, "The nodes that did not pass for this reason.");
  field("message", finding.message, "The evidence, for people.");
};

template <>
inline constexpr auto kFields<FabricTestStatus> = [](auto& status, auto field) {
  field("phase", status.phase, "How far the test has come.");
  field("verdict", status.verdict,
        "The result. It is Inconclusive if nothing failed, but something was not tested.",
        verdictOrder);
  reasonFields(
      status.reason, field,
      "What the test is waiting for, or why it has its verdict, as a sentence for people.");
  field("startedAt", status.startedAt, "When the controller took up the test.");
  field("finishedAt", status.finishedAt, "When the test got its verdict.");
  field("members", status.members, "The nodes, as they were when the test began.");
  field("trials", status.trials, "Each run of the recipe, oldest first.");
  field("passed", status.passed, "The nodes that passed on every path.");
  field("findings", status.findings, "What the test found wrong, or could not test.");
};

}  // namespace farrier::codec
