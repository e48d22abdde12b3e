#include <array>

#include "model/mapping.h"

namespace farrier {
namespace {

// An OAM is one GPU module, and the UBB is the baseboard that carries eight.
constexpr const char* kReadLog = "Read the test pod's log to see which GPU failed, and how.";
constexpr const char* kSwapModule =
    "Swap the faulty GPU module (OAM), and send AMD its fault records with it.";
constexpr const char* kSwapBoard =
    "Swap the GPU baseboard (UBB), and send AMD its fault records with it.";
constexpr const char* kSeatModules =
    "Pull the GPU tray and check the torque of the screws on every GPU module (OAM).";
constexpr const char* kCheckCooling =
    "Check the fans or the liquid loop, and that none is fixed at a low speed.";
constexpr const char* kCheckPcie =
    "Check the GPU's PCIe path: its cables, the switches and the root port.";

struct Row {
  const char* condition;
  /// What a person must do first; empty where a reboot may be enough.
  const char* physicalAction;
  const char* afterFailedTest;
};

constexpr std::array<Row, 24> kRows{{
    {"AMDGPUUnhealthy", "", kReadLog},
    {"AMDGPUBootFailed", "", kSwapModule},
    {"AMDGPUHBMError", "", kSwapModule},
    {"AMDGPUWatchdogTimeoutWdt", "", kSwapModule},
    {"AMDGPUHardwareAssertionHwa", "", kSwapModule},
    {"AMDGPUHwsHang", "", kSwapModule},
    {"AMDGPUProgramFaultDueToHardwareError", "", kSwapModule},
    {"AMDGPUGeneralApplicationFault", "", kSwapModule},
    {"AMDGPUHplFailure", "", kSwapBoard},
    {"AMDGPUXgmi", kSeatModules, kSwapBoard},
    {"AMDGPUWafl", kSeatModules, kSwapBoard},
    {"AMDGPUXgmiBandwidthPerformance", kSwapBoard, kReadLog},
    {"AMDGPUBadPageRetirementThreshold", kSwapModule, kReadLog},
    {"AMDGPUOnDieEcc", kSwapModule, kReadLog},
    {"AMDGPUEndToEndCrc", kSwapModule, kReadLog},
    {"AMDGPUDeviceInternalError", kSwapModule, kReadLog},
    {"AMDGPUGemmPerformance", kSwapModule, kReadLog},
    {"AMDGPUHbmBandwidthPerformance", kSwapModule, kReadLog},
    {"AMDGPUAccuracyCheckFailureAcf", kSwapModule, kReadLog},
    {"AMDGPUThrottle", kCheckCooling, kReadLog},
    {"AMDGPUPcieLinkSpeedNotCorrect", kCheckPcie, kSwapBoard},
    {"AMDGPUPcieLinkWidthNotCorrect", kCheckPcie, kSwapBoard},
    {"AMDGPUPcieBandwidthPerformance", kCheckPcie, kSwapBoard},
    {"AMDGPUPcieAer", kCheckPcie, kSwapBoard},
}};

}  // namespace

const std::vector<Mapping>& defaultMappings() {
  static const auto kMappings = [] {
    std::vector<Mapping> mappings;
    mappings.reserve(kRows.size());
    for (const Row& row : kRows) {
      mappings.push_back({.nodeCondition = row.condition,
                          .physicalActionNeeded = *row.physicalAction != '\0',
                          .notifyRemediationMessage = row.physicalAction,
                          .notifyTestFailureMessage = row.afterFailedTest});
    }
    return mappings;
  }();
  return kMappings;
}

}  // namespace farrier
