#pragma once

#include "io/file.h"

namespace farrier::testing {

/// Port 0 takes any that is free.
io::File listenOnLoopback(int port);
int portOf(const io::File& socket);
/// Its descriptor is negative if nothing listens there.
io::File connectToLoopback(int port);

}  // namespace farrier::testing
