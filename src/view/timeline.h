#pragma once

#include "view/node_detail.h"

namespace farrier::view {

struct Moment {
  Time time;
  /// Fault, Repair, Test, Intake, Person or Service.
  std::string kind;
  std::string title;
  std::string detail;
  /// The GpuTest that it is about, if that is still stored.
  std::string test;
};

/// All that is known to have happened to the node, newest first.
std::vector<Moment> timelineOf(const NodeDetail& detail);

}  // namespace farrier::view
