#pragma once

#include "model/fabric_test.h"
#include "model/intake.h"
#include "model/mapping.h"
#include "model/node.h"

/// A FleetPolicy's sections intake and idleChecks.
namespace farrier {

/// The hardware and versions that a node should have. A zero or empty member is not checked.
struct Inventory {
  std::string gpuModel;
  std::int64_t gpus = 0;
  std::int64_t nics = 0;
  std::int64_t nicGigabits = 0;
  std::vector<std::string> driverVersions;
  std::vector<std::string> gpuFirmware;
  std::vector<std::string> nicFirmware;
};

struct FabricPolicy {
  bool enable = false;
  /// A node that finds no partner fails intake.
  bool required = false;
  Duration partnerWait = 1h;
  /// This has every setting of the test except the nodes. If it has no rails, perftest runs on
  /// every port that the step Gate counts.
  FabricTestSpec test{.maxPairs = 8};
};

struct IntakePolicy {
  bool enable = false;
  Labels stagingLabels{{"node-role", "staging"}};
  Labels productionLabels{{"node-role", "production"}};
  Inventory expect;
  /// The default is long enough for a vendor's operator to build and load a driver.
  Duration gateTimeout = 30min;
  TestProfile test;
  bool holdOutliers = false;
  std::int64_t maxConcurrent = 16;
  FabricPolicy fabric{.test = {.recipe = FabricRecipe::Perftest, .maxPairs = 8}};
  std::vector<IntakeAction> onFailure{IntakeAction::Retry, IntakeAction::Quarantine};
  bool needsApproval = false;
};

struct IdleCheckPolicy {
  bool enable = false;
  Duration interval = 24h;
  Duration idleFor = 10min;
  std::int64_t maxConcurrent = 4;
  TestProfile test;
  bool repair = true;
  bool testSuspects = false;
  FabricPolicy fabric;
};

Inventory readInventory(const Field& field);
IntakePolicy readIntake(const Field& field);
IdleCheckPolicy readIdleChecks(const Field& field);

}  // namespace farrier
