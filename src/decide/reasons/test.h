#pragma once

#include "decide/reasons/row.h"

namespace farrier::decide {

/// The reasons of a GpuTest.
inline constexpr auto kTestReasons = std::to_array<ReasonRow>({
    {"Outlier", "The test found an outlier, {outlier}."},
    {"TestFailed", "The test failed on {result}."},
    {"TestInconclusive", "The test was inconclusive: {why}."},
    {"TestPassed", "The test passed on {gpus}."},
    {"TestPassedWithoutGpus", "The test passed."},
    {"TestPending", "Waiting: {why}."},
    {"TestRunning", "The test is running."},
});

/// The reasons of a FabricTest.
inline constexpr auto kFabricReasons = std::to_array<ReasonRow>({
    {"FabricRound", "Round {round} tests {what}."},
    {"FabricTestFailed", "The test failed ({culprit}): {finding}."},
    {"FabricTestIncomplete", "Nothing failed, but not everything was tested: {finding}."},
    {"FabricTestPassed", "The test passed on {nodes}, in {rounds}."},
    {"MoreFindings", "There are {count} findings in all."},
    {"OnlyRailsCompared",
     "With one pair and no minBandwidth, only the rails' speeds were compared, with each other."},
    {"SpeedsOnlyCompared", "With no minBandwidth, the speeds were only compared with each other."},
    {"WaitingForFreeNodes", "Waiting for {nodes} to be free, until {time}. On {node}, {why}."},
});

}  // namespace farrier::decide
