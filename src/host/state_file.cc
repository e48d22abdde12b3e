#include "host/state_file.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "host/gpus.h"
#include "io/log.h"

namespace farrier::host {

namespace {

constexpr const char* kStatePath = "var/lib/farrier/state.json";

AgentState parseState(const std::string& text) {
  return fromJson<AgentState>(JsonDocument::parse(text).value_or(JsonDocument()).root());
}

}  // namespace

AgentState peekAgentState(const io::Path& root) {
  AgentState state = parseState(io::readValue(root / kStatePath));
  enterBoot(state, readBootId(root));
  return state;
}

Result<StateFile> StateFile::open(const io::Path& root, const std::string& bootId) {
  StateFile file;
  file.path_ = root / kStatePath;
  file.state = {.version = AgentState::kVersion, .bootId = bootId};
  if (!io::exists(file.path_)) return file;

  const auto text = io::readFile(file.path_);
  if (!text) return std::unexpected(text.error());
  const auto stored = parseState(*text);
  if (stored.version > AgentState::kVersion) {
    return fail("{} has format {}, from a later release than this one", file.path_.string(),
                stored.version);
  }
  if (stored.version > 0) {
    file.state = stored;
    file.firstStart_ = false;
    enterBoot(file.state, bootId);
    return file;
  }

  const io::Path aside = io::Path(file.path_).concat(".damaged");
  if (auto kept = io::writeFile(aside, *text); !kept) return std::unexpected(kept.error());
  log::warning(
      fmt::format("{} is damaged and is kept as {}. No reboot order is carried out in this boot",
                  file.path_.string(), aside.string()));
  file.state.ordersLostInBoot = bootId;
  return file;
}

Result<> StateFile::save() {
  auto saved = io::writeFileDurably(path_, dump(toJson(state), 2) + "\n");
  if (saved) firstStart_ = false;
  return saved;
}

void enterBoot(AgentState& state, const std::string& bootId) {
  if (bootId.empty() || bootId == state.bootId) return;
  const std::string lastBoot = std::exchange(state.bootId, bootId);
  state.cursor.reset();
  state.portsSeenUp.clear();
  state.mostPortsUp.reset();
  state.counterValues.clear();
  state.counterRises.clear();
  std::erase_if(state.faults, [&](const Fault& fault) {
    // If a whole boot has given no reading, the device is no longer there to give one.
    const bool awaitsReading = fault.measured && fault.bootId == lastBoot;
    return !fault.needsRepair() || (fault.action != Action::Inspect && !awaitsReading);
  });
}

void dismiss(AgentState& state, const std::vector<std::string>& faultIds) {
  for (Fault& fault : state.faults) {
    if (contains(faultIds, fault.id())) fault.dismissed = true;
  }
  std::erase_if(state.faults, [&](const Fault& fault) {
    return fault.dismissed && fault.bootId != state.bootId;
  });
}

}  // namespace farrier::host
