#pragma once

#include "decide/situation.h"

/// Each gives the limit that holds the node back, or nothing. The words leave out counts that move,
/// since every change to a reason is a write.
namespace farrier::decide {

std::string limitOnTaint(const Situation& situation);
std::string limitOnSlot(const Situation& situation);

}  // namespace farrier::decide
