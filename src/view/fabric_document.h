#pragma once

#include "model/fabric_test.h"
#include "view/document.h"

namespace farrier::view {

/// What a FabricTest found, and the speeds that it measured.
Document documentOf(const FabricTest& test);

}  // namespace farrier::view
