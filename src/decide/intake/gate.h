#pragma once

#include "decide/situation.h"

namespace farrier::decide {

/// Something that keeps a node from passing intake.
struct Objection {
  /// As in IntakeFailure.
  std::string cause;
  std::string message;
  /// A vendor could be asked to put it right.
  bool isHardware = false;
  std::string test;
};

/// The first of the faults and conditions that call for repair, which no waiting will cure.
std::optional<Objection> gravestFault(const Situation& at);

/// Whatever else is unhealthy, unknown or not as expected, all in one. It may yet come right.
std::optional<Objection> objectionAtGate(const Situation& at, const Inventory& expected);

/// The ports that count towards `expected.nics`.
std::vector<std::string> workingPorts(const NodeReportStatus& report, const Inventory& expected);

}  // namespace farrier::decide
