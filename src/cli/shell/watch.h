#pragma once

#include "cli/shell/command.h"

namespace farrier::cli {

/// Prints what `show` shows, and again whenever that changes, until it is interrupted. Only the
/// first failure ends it.
Result<Shown> keepShowing(const Context& context, const Remote& show);

}  // namespace farrier::cli
