#pragma once

#include <string>
#include <string_view>

namespace farrier::slurm {

/// The decisions word their reasons for Kubernetes. This puts Slurm's words and commands in their
/// place: a job for a pod, a drain for a taint, and a requeue for an eviction.
std::string inSlurmWords(std::string text);

}  // namespace farrier::slurm
