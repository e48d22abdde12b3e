#pragma once

#include "sim/power/study.h"

namespace farrier::sim {

/// Of the GPU nodes, for one second of a GPU's work.
double joulesPerUnit(const Yield& yield);
/// How much longer the jobs ran than under no cap.
double slowdownPercent(const Yield& yield);

std::string studyText(const Study& study);
std::string studyJson(const Study& study);
std::string studyCsv(const Study& study);
/// Each strategy's watts over time.
std::string studySvg(const Study& study);

}  // namespace farrier::sim
