#pragma once

#include "io/file.h"

namespace farrier::burn {

/// Copies this program to `folder`, with the libraries that it would not find in another image or
/// on another host. It takes the C and C++ runtimes from there, as the vendor's libraries must.
Result<> copyProgramTo(const io::Path& folder);

}  // namespace farrier::burn
