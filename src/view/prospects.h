#pragma once

#include "view/story.h"

/// Why nothing is happening to a node, and what a person can do next.
namespace farrier::view {

/// One for each of repair, intake, tests and power that has nothing under way and no story of its
/// own: the subject, and a sentence.
std::vector<std::pair<std::string, std::string>> whyIdle(const Story& story);

/// Never empty.
std::vector<NextStep> nextStepsFor(const Story& story);

}  // namespace farrier::view
