#include "sim/slurm/slurmctld.h"

#include <nlohmann/json.hpp>

#include "kube/requests.h"

namespace farrier::sim {
namespace {

constexpr Duration kResumeTimeout = 2min;

std::string lineOf(const std::vector<std::string>& fields) {
  return join(fields, "\x1f") + "\x1e\n";
}

std::string orNull(const std::string& text) {
  return text.empty() ? "(null)" : text;
}

bool allowsRequeue(const Pod& pod) {
  return !pod.usesGpu || !pod.meta.name.ends_with('7');
}

/// Slurm replaces a reason that already has the words.
void addWords(std::string& reason, std::string_view words) {
  reason = reason.empty() || reason.contains(words) ? std::string(words)
                                                    : fmt::format("{} : {}", reason, words);
}

/// Slurm may add more words between an agent's read and its update.
std::string withoutAddedWords(std::string_view reason) {
  return std::string(reason.substr(0, reason.find(" : ")));
}

JsonDocument extraOf(const std::string& text) {
  return JsonDocument::parse(text).value_or(JsonDocument());
}

}  // namespace

Slurmctld::Slurmctld(World& world) : world_(world) {
  tick();
}

void Slurmctld::addNode(const std::string& name, io::Task rebootProgram) {
  nodes_[name].rebootProgram = std::move(rebootProgram);
}

bool Slurmctld::isRebooting(const std::string& name) const {
  return nodes_.at(name).rebootRequested || nodes_.at(name).rebootIssued;
}

bool Slurmctld::hasLapsed(const std::string& name) const {
  return world_.time.now() >= parseTime(extraOf(nodes_.at(name).extra)["farrier"]["until"].text());
}

io::Handle Slurmctld::run(const io::Command& command, std::function<void(Result<io::Exit>)> done) {
  sandbox::VirtualTime& time = world_.time;
  const auto latency = [this, &time] {
    return time.between(5ms, !isReliable && time.chance(0.1) ? 2s : 50ms);
  };
  auto reply = std::make_shared<io::Handle>();
  time.post(latency(), [=, this, &time, argv = command.argv, done = std::move(done),
                        wanted = std::weak_ptr(reply)] {
    const io::Exit unreachable{1, "", "Unable to contact slurm controller (connect failure)"};
    io::Exit exit = time.now() < downUntil ? unreachable : answer(argv);
    if (!isReliable && time.chance(0.02)) exit = unreachable;
    if (const auto handle = wanted.lock())
      *handle = time.after(latency(), [done, exit] { done(exit); });
  });
  return io::Handle([reply]() mutable { reply.reset(); });
}

io::Exit Slurmctld::answer(const std::vector<std::string>& argv) {
  if (argv.front() == "sinfo") return {.output = listNodes()};
  if (argv.front() == "squeue")
    return {.output = argv.back().contains("comment") ? "" : listJobs()};
  const std::string& verb = argv.at(1);
  if (verb == "requeue") return requeue(argv.back());
  if (verb == "notify") world_.referee.count("notices to jobs");
  if (std::string_view name = argv.at(2); verb == "update" && consume(name, "NodeName=")) {
    if (showsUpdates) world_.trace("an agent runs " + join(argv, " "));
    onUpdate(std::string(name));
    update(std::string(name), std::span(argv).subspan(3), true);
  } else if (verb == "cancel_reboot") {
    nodes_.at(argv.back()).rebootRequested = false;
  } else if (verb == "reboot" && !isRebooting(argv.back())) {
    Record& node = nodes_.at(argv.back());
    node.rebootRequested = true;
    node.staysDown = contains(argv, "nextstate=DOWN");
    followReboot(argv.back(), node);
  }
  return {};
}

std::string Slurmctld::listNodes() const {
  std::string output;
  for (const auto& [name, node] : nodes_) {
    const Node& shown = world_.state.nodes.at(name);
    std::string state = node.down ? "down" : "mixed";
    for (const auto& [has, flag] : {std::pair(node.drain, "+drain"),
                                    {node.rebootRequested, "+reboot_requested"},
                                    {node.rebootIssued, "+reboot_issued"},
                                    {!shown.isReady(), "+not_responding"}}) {
      if (has) state += flag;
    }
    output += lineOf({name, "gpu", state, fmt::format("rack={}", shown.label("rack")), "gpu:4",
                      "64", node.reason.empty() ? "none" : node.reason, orNull(node.extra)});
  }
  return output;
}

std::string Slurmctld::listJobs() const {
  std::string output;
  for (const auto& [key, pod] : world_.state.pods) {
    const auto seconds = [](Time time) { return std::to_string(time.time_since_epoch() / 1s); };
    output +=
        lineOf({pod.meta.uid, pod.meta.uid, pod.terminating ? "COMPLETING" : "RUNNING",
                pod.nodeName, "", "gpu", "None", "1000", "0", "1", allowsRequeue(pod) ? "1" : "0",
                "OK", "8", "1", pod.usesGpu ? "gres:gpu:2" : "N/A", seconds(pod.meta.createdAt),
                pod.graceEndsAt ? seconds(*pod.graceEndsAt) : "N/A"});
  }
  return output;
}

io::Exit Slurmctld::requeue(const std::string& job) {
  for (const auto& [key, pod] : world_.state.pods) {
    if (pod.meta.uid != job) continue;
    if (!allowsRequeue(pod)) return {1, "", "Requested operation is presently disabled"};
    world_.api.serve({.method = "POST",
                      .path = kube::pathOf(Pod::kResource, pod.meta, "eviction"),
                      .body = "{}"},
                     kControllerWriter);
    return {};
  }
  return {1, "", "Invalid job id specified"};
}

void Slurmctld::updateByHand(const std::string& name, const std::vector<std::string>& changes) {
  world_.trace(fmt::format("a person sets {} on {}", join(changes, " "), name));
  update(name, changes, false);
  nodes_.at(name).takenByHandAt = world_.time.now();
}

void Slurmctld::apply(const std::string& name, std::string_view change, bool byAgent) {
  // Slurm cannot compare and set, so a command that is already on its way cannot be stopped.
  constexpr Duration kInFlight = 7s;
  Record& node = nodes_.at(name);
  if (consume(change, "Extra=")) {
    node.extra = change;
    return;
  }
  const bool isTheirs =
      node.reason.starts_with(kByHand) && world_.time.now() > node.takenByHandAt + kInFlight;
  const bool keepsTheirs = change == "State=DRAIN" ||
                           withoutAddedWords(change) == withoutAddedWords("Reason=" + node.reason);
  world_.referee.require(!byAgent || !isTheirs || keepsTheirs, 9, name,
                         "an administrator's drain or reason was changed");
  if (change == "State=RESUME") {
    node.drain = node.down = node.rebootRequested = node.rebootIssued = node.staysDown = false;
    node.reason.clear();
  } else if (change == "State=DRAIN") {
    node.drain = true;
    node.staysDown = node.staysDown && isRebooting(name);
  } else if (consume(change, "Reason=") && (node.drain || node.down)) {
    node.reason = change;
  }
}

void Slurmctld::update(const std::string& name, std::span<const std::string> changes,
                       bool byAgent) {
  Record& node = nodes_.at(name);
  // An agent cannot tell a person's resume during a reboot from Slurm's own, and drains again.
  const bool wasKeptOut = extraOf(node.extra)["farrier"]["keepsOut"].isTrue();
  const bool mayRestore = wasKeptOut && !node.drain && !node.down;
  for (const std::string& change : changes) apply(name, change, byAgent);
  const bool keepsOut = extraOf(node.extra)["farrier"]["keepsOut"].isTrue();
  world_.referee.require(!byAgent || keepsOut || !contains(changes, "State=DRAIN"), 22, name,
                         "it was drained before it had won a place under maxTainted");
  node.isKeptOut = (node.drain || node.down) && (node.isKeptOut || (byAgent && keepsOut));
  // An agent that has lost its record leaves an administrator's drain to them.
  const bool isLeft = byAgent && !keepsOut && node.reason.starts_with(kByHand);
  node.isKeptOut = node.isKeptOut && !isLeft;
  const bool restores = byAgent && mayRestore && node.isKeptOut;
  if (restores) world_.referee.count("drains that were restored after a resume");
  show(name, byAgent && !node.isGiven && !isLeft && !restores);
  node.isGiven = (node.drain || node.down) && !node.isKeptOut && (node.isGiven || !byAgent);
}

void Slurmctld::followReboot(const std::string& name, Record& node) {
  const Server& server = *findBy(world_.servers, &Server::name, name);
  const bool hasBooted =
      server.isUp() && std::exchange(node.bootId, server.bootId()) != server.bootId();
  if (node.rebootRequested && server.isUp() && world_.state.podsOn(name).empty()) {
    node.rebootRequested = false;
    node.down = node.rebootIssued = true;
    node.rebootedAt = world_.time.now();
    addWords(node.reason, "reboot issued");
    node.rebootProgram();
  } else if (hasBooted && node.down) {
    node.drain = node.drain && !node.staysDown;
    node.down = std::exchange(node.staysDown, false);
    node.rebootIssued = false;
    if (node.down) addWords(node.reason, "reboot complete");
    if (!node.down && !node.drain) node.reason.clear();
  } else if (node.rebootIssued && world_.time.now() > node.rebootedAt + kResumeTimeout) {
    node.rebootIssued = node.drain = false;
    addWords(node.reason, "reboot timed out");
  }
  // If Slurm returns a node that Farrier has drained, that is Farrier's mistake.
  if (node.isKeptOut && !node.drain && !node.down) {
    node.isKeptOut = false;
    show(name, true);
  }
}

void Slurmctld::tick() {
  world_.time.post(5s, [this] { tick(); });
  for (auto& [name, node] : nodes_) followReboot(name, node);
}

void Slurmctld::show(const std::string& name, bool byAgent) {
  const Record& node = nodes_.at(name);
  const GpuNode* gpuNode = lookUp(world_.state.gpuNodes, name);
  if (const bool isHeld = node.reason.starts_with(kByHand);
      gpuNode != nullptr && isHeld != gpuNode->spec.hold.has_value())
    world_.patch(GpuNode::kResource, {name},
                 {{"spec", {{"hold", isHeld ? Json::object() : Json()}}}});
  Json taints = Json::array();
  if (node.drain || node.down) taints.push_back({{"key", "slurm"}, {"effect", "NoSchedule"}});
  if (node.isKeptOut) taints.push_back({{"key", kTaintKey}, {"effect", "NoSchedule"}});
  world_.api.serve(kube::mergePatch(Node::kResource, {name}, {{"spec", {{"taints", taints}}}}),
                   byAgent ? kControllerWriter : "world");
}

}  // namespace farrier::sim
