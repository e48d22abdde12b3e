#pragma once

#include "cli/shell/command.h"

/// What the commands that write have in common: `-l`, `--dry-run`, and asking first.
namespace farrier::cli {

struct Steering {
  /// Given a node's name, or an empty one for the fleet. Returns a line on what follows.
  std::function<Result<std::string>(kube::Connection&, const std::string&)> act;
  /// What a person is asked to agree to; empty if it disrupts nothing.
  std::string consequence;
};

/// Before it asks, a dry run finds the nodes that it applies to. With no terminal it does not ask,
/// so that scripts need no `--yes`.
Result<Shown> steer(const Context& context, const Arguments& arguments, const Steering& how,
                    std::vector<std::string> nodes);
/// For the node that was named, or those of `-l`.
Result<Shown> steerNodes(const Context& context, const Arguments& arguments, const Steering& how);

}  // namespace farrier::cli
