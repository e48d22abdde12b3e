#pragma once

#include "cli/shell/command.h"

namespace farrier::cli {

/// Whether --slurm was given, or this host has Slurm's settings and none for Kubernetes.
bool usesSlurm(const Arguments& arguments);

/// Runs a command that needs a cluster, with Slurm as that cluster.
Result<Shown> withSlurm(const Command& command, const Arguments& arguments, const Output& output);

}  // namespace farrier::cli
