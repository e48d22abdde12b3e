#pragma once

#include "base/codec.h"
#include "model/gpu_test.h"
#include "model/schema/limits.h"
#include "model/test_recipes.h"
#include "model/wire/reason.h"
#include "model/wire/report.h"
#include "model/wire/test_result.h"

/// The JSON of a GpuTest, and of the report that it keeps.
namespace farrier::codec {

template <>
inline constexpr auto kFields<GpuVerdict> = [](auto& gpu, auto field) {
  field("id", gpu.id, "The GPU's PCI address, or its index.");
  field("model", gpu.model, "The name that the GPU's runtime gives the model.");
  field("verdict", gpu.verdict, "The worst result among the GPU's tests.", verdictOrder);
  field("message", gpu.message, "Why the GPU did not pass, or why it is marked as slow.");
  field("tests", gpu.tests,
        "The result of each test. The list is left out if it does not fit in the pod's termination "
        "message.");
  field("outlier", gpu.outlier,
        "True if the GPU is slower than its peers or than its model's baseline.");
  field("backend", gpu.backend,
        "The runtime that ran the tests: cuda, hip or opencl. It is absent for a vendor's tool.");
  field("notes", gpu.notes,
        "What was not tested, and observations that do not affect the verdict.");
};

template <>
inline constexpr auto kFields<LinkResult> = [](auto& link, auto field) {
  field("from", link.from);
  field("to", link.to);
  field("route", link.route);
  field("verdict", link.verdict);
  field("message", link.message);
  field("speed", link.speed);
  field("outlier", link.outlier);
};

template <>
inline constexpr auto kFields<BurnReport> = [](auto& report, auto field) {
  field("verdict", report.verdict);
  field("recipe", report.recipe);
  field("message", report.message);
  field("gpus", report.gpus);
  field("framework", report.framework);
  field("links", report.links);
  field("notes", report.notes);
};

template <>
inline constexpr auto kFields<FabricSeat> = [](auto& seat, auto field) {
  field("fabricTest", seat.fabricTest, "The name of the FabricTest.", maxLength(253));
  field("trial", seat.trial, "The index of the trial in its status.");
  field("members", seat.members, "The number of nodes in the trial.");
  field("member", seat.member, "The index of this node in the trial.");
  field("meeting", seat.meeting, "The word with which the nodes know each other.", maxLength(63));
};

/// The settings that a FabricTest passes on to the GpuTests that it creates.
constexpr void podFields(auto& spec, auto& field) {
  field("image", spec.image,
        "An image with the vendor's tool or the GPU's libraries. Farrier copies farrier-burn into "
        "it. Default: the chart's test image.",
        maxLength(512));
  field("arguments", spec.arguments, "More arguments for the vendor's tool.", maxItems(64),
        eachItem(maxLength(1024)));
  field("env", spec.env,
        "Environment variables for the pod, such as NCCL_IB_HCA. A privileged pod gets none.",
        maxProperties(64), eachValue(maxLength(4096)));
  field("extraResources", spec.extraResources,
        "More resources for the pod to request, such as RDMA devices.", maxProperties(16),
        eachValue(minimum(1)));
  field("resourceClaimTemplates", spec.resourceClaimTemplates,
        "ResourceClaimTemplates in Farrier's namespace for the pod to claim, such as the channel "
        "of a ComputeDomain.",
        maxItems(16), eachItem(maxLength(253)));
  field("networks", spec.networks, "The Multus networks for the pod.", maxLength(2048));
}

template <>
inline constexpr auto kFields<GpuTestSpec> = [](auto& spec, auto field) {
  field("nodeName", spec.nodeName, "The name of the node to test.", required, minLength(1),
        maxLength(253));
  field("recipe", spec.recipe,
        "A built-in recipe, or the name that a vendor's tool has for what to run.", minLength(1),
        maxLength(128), storesDefault);
  field("timeoutSeconds", spec.timeoutSeconds,
        "The time limit from the creation of this object to the verdict, without the time to pull "
        "images. Default: 900 seconds more than the recipe needs. A vendor's tool or a recipeYaml "
        "is assumed to need at least two hours.",
        minimum(1), maximum(kLongestTest.count()));
  field("remediation", spec.remediation,
        "The name of the Remediation that asked for the test. Leave it out in a test of your own.");
  field("iterations", spec.iterations, "How many times to run the recipe. Default: 1.", minimum(1),
        maximum(1000));
  field("stopOnFailure", spec.stopOnFailure,
        "If true, the test of a GPU ends at its first failure. Default: true.");
  field("gpus", spec.gpus,
        "The PCI addresses of GPUs to give directly to a privileged pod, on a node that Farrier "
        "has tainted. Without this field, the pod requests all the GPUs from the scheduler.",
        maxItems(64), eachItem(maxLength(32)));
  field("recipeYaml", spec.recipeYaml,
        "A recipe of your own, in YAML, in place of a built-in recipe.", minLength(1),
        maxLength(16'384));
  field("framework", spec.framework,
        "The tool that runs the test: builtin for farrier-burn's own tests, or a vendor's tool.",
        oneOf("builtin|agfhc|AGFHC|rvs|RVS|dcgm|nvbandwidth|nccl|perftest"), storesDefault);
  podFields(spec, field);
  field("minBandwidth", spec.minBandwidth,
        "The lowest bandwidth that passes. It is in GB/s for nccl and nvbandwidth, and in Gb/s for "
        "perftest.",
        minimum(0));
  field("purpose", spec.purpose,
        "Why the controller created the test. The controller deletes such a test when it no longer "
        "needs it. It is absent if a person or a repair asked for the test.");
  field("rails", spec.rails,
        "For perftest, the RDMA ports to test in both directions, such as mlx5_0/1.", maxItems(64),
        eachItem(maxLength(1024)));
  field("peerNode", spec.peerNode, "The node at the other end of the rails.", maxLength(253));
  field("peerAddress", spec.peerAddress,
        "The address of the pod that listens on that node. Without it, this test is the end that "
        "listens.",
        maxLength(253));
  field("seat", spec.seat, "The node's place in a FabricTest. Only the controller sets it.");
};

template <>
inline constexpr auto kFields<GpuTestStatus> = [](auto& status, auto field) {
  field("phase", status.phase, "How far the test has come.");
  field("verdict", status.verdict, "The result. It is Passed only if every GPU of the node passed.",
        verdictOrder);
  reasonFields(
      status.reason, field,
      "What the test is waiting for, or why it has its verdict, as a sentence for people.");
  field("pod", status.pod,
        "The test's pod, as namespace/name. A pod that did not pass is kept, so that you can read "
        "its log.");
  field("gpus", status.gpus, "One result for each device that the pod saw.");
  field("finishedAt", status.finishedAt, "When the test got its verdict.");
  field("reportBytes", status.reportBytes, "The size of status.report, in bytes.");
  field("reportProblem", status.reportProblem, "Why the full report could not be stored.");
  field("address", status.address,
        "The pod's IP address, while the pod listens for another node's test.");
  field("serials", status.serials,
        "The serial numbers of the GPUs when the test ended, by their id in gpus.");
  field("imageFailed", status.imageFailed,
        "True if the image could not be pulled, or could not use any GPU.");
};

}  // namespace farrier::codec
