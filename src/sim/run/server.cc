#include "sim/run/server.h"

#include <nlohmann/json.hpp>

namespace farrier::sim {
namespace {

using Symptom = Defect::Symptom;

int busOf(std::size_t gpu) {
  return 0x1b + (static_cast<int>(gpu) * 0x10);
}

std::vector<std::size_t> allGpus() {
  return {0, 1, 2, 3};
}

/// AMD's GPUs are in hives of two.
std::string hiveOf(const Vendor& vendor, std::size_t gpu) {
  return vendor.name == "amd" ? std::to_string(gpu / 2) : "";
}

std::string lineFor(const Defect& defect, const Vendor& vendor) {
  const auto xid = [&](int number) {
    return fmt::format("NVRM: Xid (PCI:0000:{:02x}:00): {}, simulated", busOf(defect.gpu), number);
  };
  if (defect.symptom == Symptom::InspectLine) return xid(54);
  const bool isNvidia = vendor.name == "nvidia";
  if (isNvidia && defect.symptom == Symptom::ResetLine) return xid(119);
  return fmt::format(fmt::runtime(vendor.hardwareError), busOf(defect.gpu));
}

/// A job may go on after NVIDIA's Xid 54 and 119.
bool endsWork(const Defect& defect, const Vendor& vendor) {
  return defect.symptom == Symptom::MissingGpu || defect.symptom == Symptom::RebootLine ||
         (defect.symptom == Symptom::ResetLine && vendor.name != "nvidia");
}

}  // namespace

class Server::MemoryHost final : public host::Host {
 public:
  MemoryHost(Server& server, io::Loop& loop) : server_(server), loop_(loop) {}
  ~MemoryHost() override { server_.onLog_ = nullptr; }

  [[nodiscard]] std::string bootId() const override { return server_.bootId(); }

  Result<> openLog(io::Task onMore) override {
    read_ = 0;
    server_.onLog_ = [this, onMore = std::move(onMore)] { wakeUp_ = loop_.after(1ms, onMore); };
    return {};
  }
  Result<bool> readLog(const host::LiveLog::OnRecord& onRecord) override {
    for (; read_ < server_.log_.size(); ++read_) {
      const auto& [text, origin] = server_.log_[read_];
      onRecord({origin, text, static_cast<std::int64_t>(read_)});
    }
    return true;
  }
  [[nodiscard]] bool logWasReplaced() const override { return false; }

  void sample(io::Task done) override {
    sampling_ = loop_.after(20ms, [this, done = std::move(done)] {
      latest_ = server_.sample(loop_.now());
      done();
    });
  }
  [[nodiscard]] const HostSample& latestSample() const override { return latest_; }
  void searchEveryProcess() override {}
  void letGoOfGpus() override {}
  void keepOffDrivers(bool /*keepOff*/) override {}
  void watchKnobs(bool /*wanted*/) override {}

  io::Handle write(std::vector<KnobSetting> settings, Written done) override {
    std::vector<std::optional<WriteFailure>> failures;
    for (const KnobSetting& setting : settings) {
      failures.push_back(server_.refusesCaps ? std::optional(WriteFailure{"it is locked", true})
                                             : std::nullopt);
      for (const std::size_t gpu : allGpus()) {
        if (server_.refusesCaps || setting.device() != address(gpu)) continue;
        const double watts = parseDecimal(setting.value).value_or(0);
        const double raise = watts - std::exchange(server_.capWatts.at(gpu), watts);
        if (raise > 0 && server_.onRaise) server_.onRaise(raise);
      }
    }
    return loop_.after(5ms, [failures, done = std::move(done)] { done(failures); });
  }

 private:
  Server& server_;
  io::Loop& loop_;
  std::size_t read_ = 0;
  HostSample latest_;
  io::Handle wakeUp_;
  io::Handle sampling_;
};

struct Server::AgentProcess : sandbox::Process {
  using Process::Process;
  std::shared_ptr<void> agent;
};

Server::Server(Cluster& cluster, std::size_t index, OnRemedy onRemedy, Entry how)
    : vendor(kVendors.at(index % kVendors.size())),
      name(fmt::format("{}-{}", vendor.name, (index / kVendors.size()) + 1)),
      entry(how),
      cluster_(cluster),
      index_(index),
      onRemedy_(std::move(onRemedy)),
      skew_(cluster.networkFaults.slow > 0 && cluster.time.chance(0.3)
                ? cluster.time.between(-20min, 20min)
                : 0s) {
  cluster.skews[name] = skew_;
  registerNode();
  boot();
}

Server::~Server() = default;

std::string Server::address(std::size_t gpu) {
  return fmt::format("0000:{:02x}:00.0", busOf(gpu));
}

void Server::registerNode() {
  if (takenAway_) return;
  Json metadata{{"labels", {{"pool", "sim"}, {"rack", std::to_string(index_ % 4)}}}};
  // This annotation belongs to someone else, so Farrier must not change it.
  if (index_ % 5 == 4) metadata["annotations"][std::string(kAutoscalerAnnotations[1])] = "theirs";
  if (entry != Entry::Serving) metadata["labels"]["node-role"] = "staging";
  Json node{{"metadata", metadata}};
  if (entry == Entry::Tainted)
    node["spec"]["taints"].push_back({{"key", kIntakeTaintKey}, {"effect", "NoSchedule"}});
  node.merge_patch(Json::parse(cluster_.nodePatch));
  cluster_.create(Node::kResource, {name}, node);
  reportStatus();
}

void Server::reportStatus() {
  if (cutOff_) return cluster_.setCondition(name, "Ready", "Unknown");
  const Json gpus{{vendor.resource, std::to_string(kGpus)}};
  cluster_.patchStatus(
      Node::kResource, {name},
      {{"capacity", gpus},
       {"allocatable", plugin_ == Plugin::Stopped ? Json{{vendor.resource, "0"}} : gpus},
       {"nodeInfo",
        {{"bootID", bootId()}, {"systemUUID", uuid()}, {"kubeletVersion", "v1.37.0"}}}});
  cluster_.setCondition(name, "Ready", up_ ? "True" : "Unknown");
}

void Server::setPlugin(Plugin state) {
  if (std::exchange(plugin_, state) != state) reportStatus();
}

void Server::boot() {
  faultyAt_ = faultyAt();
  up_ = true;
  podsStick = false;
  ++boots_;
  ++capResets;
  capWatts.fill(bootWatts);
  if (isDiskless) {
    disk_.reset();
    stateLostAt = cluster_.time.now();
  }
  log_.clear();
  loggedFaults_.clear();
  reportStatus();
  crashAgent(cluster_.time.between(1s, 20s));
}

void Server::crashAgent(Duration downtime) {
  agent_.reset();
  agentStart_ = cluster_.time.after(downtime, [this] { startAgent(); });
}

void Server::loseState() {
  crashAgent(cluster_.time.between(1s, 20s));
  disk_.reset();
  stateLostAt = cluster_.time.now();
}

void Server::repeatStatus() {
  reportStatus();
  const Node* node = lookUp(cluster_.state.nodes, name);
  for (const NodeCondition& condition :
       node == nullptr ? std::vector<NodeCondition>() : node->conditions) {
    if (condition.type.starts_with("AMDGPU")) cluster_.setCondition(name, condition.type, "False");
  }
  for (const Defect& defect : defects_) {
    if (defect.symptom == Symptom::Condition && !defect.hidden)
      cluster_.setCondition(name, defect.condition, "True");
  }
}

void Server::setPort(Port state) {
  portDownAt_ = portDownAt();
  if (state == Port::Down && port_ != state) portFellAt_ = cluster_.time.now();
  portLostInReboot_ = portLostInReboot_ && state == Port::Down;
  port_ = state;
}

bool Server::hasLoggedFaultSince(Time time) const {
  return std::ranges::any_of(loggedFaults_, [&](const auto& entry) { return entry.second > time; });
}

bool Server::isDefective() const {
  return !defects_.empty() || !loggedFaults_.empty() || computesWrongly;
}

void Server::startAgent() {
  if (!isUp()) return;
  ++agentStarts;
  static const host::Rules kRules = host::loadRules({}).value_or(host::Rules());
  agent_ = std::make_unique<AgentProcess>(cluster_.time, cluster_.api, cluster_.networkFaults,
                                          "agent", skew_);
  // The real agent has checked its permissions by now, which has also told it the cluster's time.
  agent_->client.followClock(std::chrono::floor<std::chrono::seconds>(cluster_.time.now()));
  const auto keep = [this](const AgentState& state) {
    disk_ = state;
    return Result<>();
  };
  const io::ProcessRunner run = std::bind_front(&Server::runCommand, this);
  agent::Watch watch{std::make_unique<MemoryHost>(*this, agent_->loop), kRules,
                     host::StateFile::inMemory(disk_, bootId(), keep), 1min, 10min};
  agent_->agent = startSlurmAgent ? startSlurmAgent(agent_->loop, run, std::move(watch))
                                  : std::make_shared<agent::Agent>(
                                        agent_->client, run,
                                        agent::Options{name, "reboot", "reset"}, std::move(watch));
}

io::Handle Server::runCommand(const io::Command& command,
                              std::function<void(Result<io::Exit>)> done) {
  sandbox::VirtualTime& time = cluster_.time;
  if (std::exchange(losesStateInRemedy, false)) {
    cluster_.networkFaults.outageEnds =
        std::max(cluster_.networkFaults.outageEnds, time.elapsed() + 1ms);
    time.post(0ms, [this] { loseState(); });
  }
  if (command.argv.back() == "reboot") {
    onRemedy_(*this, RemedyKind::Reboot, allGpus());
    if (std::exchange(losesPortInReboot, false) && port_ == Port::Up) {
      setPort(Port::Down);
      portLostInReboot_ = true;
    }
    time.post(time.between(1s, 10s), [this] { restart(RemedyKind::Reboot); });
    return {};
  }
  std::vector<std::size_t> gpus;
  for (const std::string_view target : split(command.environment.at("FARRIER_GPUS"), ' ')) {
    for (const std::size_t gpu : allGpus()) {
      const std::string hive = hiveOf(vendor, gpu);
      const bool withItsPeer = !hive.empty() && target == address(gpu ^ 1U);
      if (target == address(gpu) || (withItsPeer && !isMissing(gpu))) gpus.push_back(gpu);
    }
  }
  onRemedy_(*this, RemedyKind::Reset, gpus);
  const bool fails = failsResets || plugin_ == Plugin::Running;
  return time.after(time.between(2s, 40s), [this, gpus, fails, done = std::move(done)] {
    if (!fails) treat(RemedyKind::Reset, gpus);
    for (const std::size_t gpu : gpus) capWatts.at(gpu) = bootWatts;
    ++capResets;
    done(io::Exit{fails ? 1 : 0, "", "simulated"});
  });
}

void Server::resetPower() {
  onRemedy_(*this, RemedyKind::PowerCycle, allGpus());
  cycledBoot_ = bootId();
  cycledAt_ = cluster_.time.now();
  restart(RemedyKind::PowerCycle);
}

void Server::stop() {
  up_ = false;
  agent_.reset();
  std::ranges::replace(holders, kStray, "");
  power_ = {};
}

// The control plane notices a silent kubelet after 50 s.
void Server::hang() {
  if (!up_) return;
  stop();
  power_ = cluster_.time.after(50s, [this] { cluster_.setCondition(name, "Ready", "Unknown"); });
}

void Server::setCutOff(bool isCutOff) {
  cutOff_ = isCutOff;
  crashAgent(1s);
  reportStatus();
}

void Server::takeAway() {
  stop();
  takenAway_ = true;
  cluster_.setCondition(name, "Ready", "Unknown");
}

void Server::bringBack(bool isNewMachine) {
  takenAway_ = false;
  if (isNewMachine) {
    ++machines_;
    clearDefects();
    disk_.reset();
    replacedAt = stateLostAt = cluster_.time.now();
  }
  boot();
  registerNode();
  treat(RemedyKind::PowerCycle, allGpus());
}

void Server::restart(RemedyKind rung) {
  if (takenAway_) return;
  stop();
  cluster_.setCondition(name, "Ready", "Unknown");
  if (hangsInReboot && rung == RemedyKind::Reboot)
    return cluster_.trace(name + " hangs in its reboot");
  power_ = cluster_.time.after(cluster_.time.between(1min, 4min), [this, rung] {
    cluster_.trace(name + " has booted");
    boot();
    treat(rung, allGpus());
  });
}

void Server::treat(RemedyKind rung, const std::vector<std::size_t>& gpus) {
  faultyAt_ = faultyAt();
  for (const std::size_t gpu : gpus) loggedFaults_.erase(gpu);
  for (Defect& defect : std::exchange(defects_, {})) {
    const bool reached = rung != RemedyKind::Reset ||
                         (defect.symptom == Symptom::ResetLine && contains(gpus, defect.gpu));
    const bool cured = reached && defect.cure != RemedyKind::None && defect.cure <= rung;
    if (reached && defect.symptom == Symptom::Condition && (cured || defect.onlyUnderLoad))
      cluster_.setCondition(name, defect.condition, "False");
    defect.hidden =
        defect.hidden || (reached && (defect.onlyUnderLoad || defect.showsInKernelLog()));
    if (!cured) defects_.push_back(std::move(defect));
  }
  cluster_.time.post(cluster_.time.between(30s, 90s), [this] {
    for (Defect& defect : defects_) {
      if (defect.hidden && !defect.onlyUnderLoad) show(defect);
    }
  });
}

void Server::addDefect(Defect defect) {
  // Only NVIDIA's driver has these lines.
  if (vendor.name != "nvidia" && defect.showsInKernelLog()) defect.symptom = Symptom::ResetLine;
  show(defects_.emplace_back(std::move(defect)));
}

void Server::show(Defect& defect) {
  defect.hidden = !up_;
  if (!up_) return;
  if (endsWork(defect, vendor)) {
    killedPods_.insert(holders.at(defect.gpu));
    killedAt_ = cluster_.time.now();
  }
  if (defect.symptom == Symptom::MissingGpu) return;
  if (defect.symptom == Symptom::Condition)
    return cluster_.setCondition(name, defect.condition, "True");
  loggedFaults_[defect.symptom == Symptom::ResetLine ? defect.gpu : kGpus] = cluster_.time.now();
  log(lineFor(defect, vendor));
}

void Server::repeatFaults() {
  for (Defect& defect : defects_) {
    if (!defect.hidden && defect.showsInKernelLog()) show(defect);
  }
}

void Server::load() {
  for (Defect& defect : defects_) {
    if (defect.hidden) show(defect);
    // A job that starts on a dead GPU can do no work either.
    if (!defect.hidden && endsWork(defect, vendor)) killedPods_.insert(holders.at(defect.gpu));
  }
}

void Server::unload() {
  for (Defect& defect : defects_) {
    if (!defect.needsJob || std::exchange(defect.hidden, true)) continue;
    cluster_.setCondition(name, defect.condition, "False");
  }
}

void Server::log(std::string message, host::Origin origin) {
  log_.emplace_back(std::move(message), origin);
  if (onLog_) onLog_();
}

void Server::logApplicationError() {
  log(fmt::format(fmt::runtime(vendor.applicationError), busOf(0)));
}

void Server::clearDefects() {
  faultyAt_ = faultyAt();
  for (const Defect& defect : std::exchange(defects_, {})) {
    if (defect.symptom == Symptom::Condition)
      cluster_.setCondition(name, defect.condition, "False");
  }
  setPort(Port::Up);
  losesPortInReboot = losesStateInRemedy = false;
  hangsInReboot = failsResets = computesWrongly = cannotPullImages = lacksNic = hasBadRail = false;
  std::ranges::replace(holders, kStray, "");
}

void Server::fixEverything() {
  clearDefects();
  podsStick = false;
  if (!up_) restart(RemedyKind::PowerCycle);
  if (up_ && !agent_) crashAgent(1s);
}

bool Server::isMissing(std::size_t gpu) const {
  return std::ranges::any_of(defects_, [&](const Defect& defect) {
    return defect.symptom == Symptom::MissingGpu && defect.gpu == gpu && !defect.hidden;
  });
}

bool Server::hasKilled(const Pod& pod) const {
  if (pod.load.gpuUnits >= static_cast<double>(kGpus)) return pod.meta.createdAt <= killedAt_;
  // A pod that a restore of etcd has brought back has no processes.
  return killedPods_.contains(pod.meta.uid) || (pod.usesGpu && !contains(holders, pod.meta.uid));
}

Time Server::faultyAt() const {
  const bool shows = !loggedFaults_.empty() ||
                     std::ranges::any_of(allGpus(), [this](auto gpu) { return isMissing(gpu); });
  return shows ? cluster_.time.now() : faultyAt_;
}

HostSample Server::sample(Time now) const {
  const char* cgroupPrefix = startSlurmAgent ? "job_" : "";
  HostSample sample{
      .time = now, .pciAddresses = std::vector<std::string>(), .search = ProcessSearch()};
  for (const std::size_t gpu : allGpus()) {
    if (isMissing(gpu)) continue;
    sample.pciAddresses->push_back(address(gpu));
    sample.gpus.push_back({{.address = address(gpu),
                            .vendor = std::string(vendor.name),
                            .driver = std::string(vendor.driver),
                            .serial = fmt::format("S{}-{}-{}", index_ + (machines_ * 1000), gpu,
                                                  gpu == 0 ? swaps : 0),
                            .hive = hiveOf(vendor, gpu)}});
    const std::string& holder = holders.at(gpu);
    if (cluster_.hasPower)
      sample.gpus.back().power = {capWatts.at(gpu),
                                  kLeastWatts,
                                  kRatedWatts,
                                  kRatedWatts,
                                  holder.empty() ? 70 : capWatts.at(gpu),
                                  true};
    if (holder.empty()) continue;
    sample.holders.push_back({.gpu = address(gpu),
                              .pid = 4242,
                              .process = "python3",
                              .podUid = holder == kStray ? "" : cgroupPrefix + holder,
                              .vramBytes = 1e9});
  }
  for (std::size_t rail = 0; entry != Entry::Serving && rail < kRails - (lacksNic ? 1 : 0); ++rail)
    sample.nics.push_back(
        {.name = fmt::format("mlx5_{}/1", rail), .state = "ACTIVE", .up = 1, .gigabits = 400});
  if (entry != Entry::Serving) return sample;
  constexpr const char* kNic = "0000:f0:00.0";
  sample.pciAddresses->emplace_back(kNic);
  sample.otherDevices.emplace_back(kNic);
  if (port_ != Port::Lent)
    sample.nics.push_back({.name = "mlx5_0/1", .address = kNic, .up = port_ == Port::Up ? 1 : 0});
  return sample;
}

}  // namespace farrier::sim
