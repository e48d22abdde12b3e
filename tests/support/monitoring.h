#pragma once

#include <functional>
#include <string>

namespace farrier::testing {

/// A loopback port that nothing listened on a moment ago.
int freePort();
/// From loopback; empty if there is no answer.
std::string httpGet(int port, const std::string& path);
/// What promtool finds wrong with the page.
std::string lintMetrics(const std::string& page);
/// A line of the process's status, such as VmRSS.
double mebibytesOf(int pid, const std::string& field);
/// Throws if it is not so within 90 s.
void eventually(std::string_view what, const std::function<bool()>& condition);

}  // namespace farrier::testing
