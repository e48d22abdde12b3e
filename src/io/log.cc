#include "io/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace farrier::log {
namespace {

std::function<void(std::string_view)>& diversion() {
  thread_local std::function<void(std::string_view)> sink;
  return sink;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  if (diversion()) return diversion()(message);
  static spdlog::logger logger = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level, spdlog::string_view_t(printable(message)));
}

}  // namespace

void divert(std::function<void(std::string_view)> sink) {
  diversion() = std::move(sink);
}

void info(std::string_view message) {
  write(spdlog::level::info, message);
}

void warning(std::string_view message) {
  write(spdlog::level::warn, message);
}

void error(std::string_view message) {
  write(spdlog::level::err, message);
}

void Complaints::add(const std::string& message) {
  const Duration now = loop_.monotonic();
  std::erase_if(loggedAt_, [&](const auto& entry) { return now - entry.second >= 5min; });
  if (loggedAt_.emplace(message, now).second) error(message);
}

}  // namespace farrier::log
