#pragma once

#include "decide/reasons/row.h"

namespace farrier::decide {

/// The reasons of a node's intake. Its GpuNode shows them too.
inline constexpr auto kIntakeReasons = std::to_array<ReasonRow>({
    {"ApprovalNeededWithoutFabric",
     "The node has passed its burn-in. {fabric} To test it against an idle node, run `farrier "
     "intake retry {node} --partner NODE`. To release it as it is, run `farrier approve {node}`."},
    {"BurnInCouldNotRun", "The burn-in could not run: {why}."},
    {"BurnInPassed", "The node has passed its burn-in."},
    {"BurnInRunning", "Burning in with the recipe {recipe}, as GpuTest {test}."},
    {"BurnInStoppedForPower",
     "The burn-in was stopped, because power budget {budget} no longer has enough watts for it. It "
     "will start again."},
    {"BurningIn", "Burning in with the recipe {recipe}."},
    {"CertificateImported", "A burn-in certificate has been imported for the node."},
    {"FabricNoLongerAsked", "The policy no longer asks for fabric tests."},
    {"FabricNotTested", "{why}"},
    {"FabricPassed", "The node has passed its fabric tests."},
    {"FabricTestEnded", "FabricTest {test} has ended."},
    {"GatePassed", "The node has passed the checks at the intake gate."},
    {"GpuReplaced", "The node has a new GPU at {gpus}, so its intake starts again."},
    {"InProduction", "The node passed intake, and is in production."},
    {"IntakeApprovalNeeded",
     "The node has passed intake. To release it, run `farrier approve {node}`."},
    {"IntakeApproved", "A person has approved the node's release."},
    {"IntakeBegun", "Intake has begun. The node takes no jobs until it has passed."},
    {"IntakeFailed", "The node failed intake ({cause}): {why}."},
    {"IntakePassed", "The node has passed intake."},
    {"IntakePaused", "The node's intake is paused, because {why}."},
    {"IntakeRepairAborted", "A person aborted the node's repair."},
    {"IntakeRepairEnded", "The repair has ended, so intake starts again."},
    {"IntakeRepairing", "{why} Farrier will repair the node, and then run a new burn-in."},
    {"IntakeResumed", "The node's intake has resumed."},
    {"IntakeRetryAsked", "A person has asked for another try."},
    {"IntakeRetrying", "{why} Intake starts again."},
    {"IntakeStopped", "A person has stopped the node's intake."},
    {"IntakeWaived", "A person has waived the node's intake."},
    {"LeftIntakeUntested", "A person released the node, although it had not passed intake."},
    {"NobodyApproved", "Nobody approved the node's release in time."},
    {"NodeRegisteredAgain", "The Node registered again."},
    {"RecipeChanged", "The policy's recipe has changed."},
    {"ReleasePostponedForPartner",
     "The node is the partner in another node's fabric test. It will be released when that test "
     "ends."},
    {"ServingAsPartner",
     "The node has passed its tests. It stays in intake as a partner for other nodes' fabric "
     "tests."},
    {"TestingFabric", "Testing the node's network, in FabricTest {test}."},
    {"WaitingAtGate", "Waiting at the intake gate: {why}."},
    {"WaitingForBurnInSlot",
     "Waiting for a burn-in slot: maxConcurrent allows only {nodes} in burn-in at once."},
    {"WaitingForBurnInToStart", "Waiting for GpuTest {test} to start."},
    {"WaitingForPartner", "Waiting for a partner node for the fabric test."},
    {"WaitingForWatts",
     "Waiting until power budget {budget} has enough watts for a burn-in at full power."},
    {"WaitingToCreateTest", "Waiting to create the burn-in's GpuTest."},
});

}  // namespace farrier::decide
