#pragma once

#include <span>

namespace farrier::host::nvidia {

inline constexpr const char* kHelperFlag = "--nvml-helper";

/// A program that reads NVIDIA GPUs starts itself again as its helper, so that a hang or a crash
/// in NVML is not its own. Call this first in main: in a helper it never returns.
///
/// The helper's arguments are the libraries to try. It answers each PCI address on its standard
/// input with one line of JSON, and so too each KNOB=VALUE to set.
void serveIfHelper(std::span<char*> argv);

}  // namespace farrier::host::nvidia
