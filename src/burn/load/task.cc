#include "burn/load/task.h"

#include "model/wire/test_result.h"

namespace farrier::codec {

template <>
constexpr auto kFields<burn::DeviceInfo> = [](auto& device, auto field) {
  field("backend", device.backend);
  field("index", device.index);
  field("cpu", device.cpu);
  field("address", device.address);
  field("vendor", device.vendor);
  field("model", device.model);
  field("uuid", device.uuid);
};

template <>
constexpr auto kFields<burn::Task> = [](auto& task, auto field) {
  field("load", task.load);
  field("device", task.device);
  field("milliseconds", task.milliseconds);
  field("seed", task.seed);
  field("format", task.format);
  field("percent", task.percent);
  field("peer", task.peer);
  field("invitation", task.invitation);
  field("rank", task.rank);
  field("ranks", task.ranks);
};

template <>
constexpr auto kFields<burn::Outcome> = [](auto& outcome, auto field) {
  field("results", outcome.results);
  field("notOffered", outcome.notOffered);
  field("devices", outcome.devices);
  field("route", outcome.route);
  field("cpuWaitShare", outcome.cpuWaitShare);
  field("invitation", outcome.invitation);
};

template <>
constexpr auto kFields<burn::Message> = [](auto& message, auto field) {
  field("settingUp", message.settingUp);
  field("outcome", message.outcome);
};

}  // namespace farrier::codec

namespace farrier::burn {
namespace {

template <class T>
T readLine(std::string_view line) {
  T value;
  if (const auto document = JsonDocument::parse(line)) codec::read(document->root(), value);
  return value;
}

}  // namespace

std::string toLine(const Task& task) {
  return dump(codec::write(task)) + "\n";
}

std::string toLine(const Message& message) {
  return dump(codec::write(message)) + "\n";
}

Task taskIn(std::string_view line) {
  return readLine<Task>(line);
}

Message messageIn(std::string_view line) {
  return readLine<Message>(line);
}

}  // namespace farrier::burn
