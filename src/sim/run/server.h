#pragma once

#include "agent/agent.h"
#include "sim/machine.h"
#include "sim/run/cluster.h"

namespace farrier::sim {

/// Something wrong with a server, and the remedy that fixes it.
struct Defect {
  enum class Symptom : std::uint8_t { ResetLine, RebootLine, InspectLine, MissingGpu, Condition };

  Symptom symptom = Symptom::Condition;
  std::string condition;
  std::size_t gpu = 0;
  /// None if only a person can fix it.
  RemedyKind cure = RemedyKind::None;
  /// After a remedy that does not cure it, it hides until a job runs.
  bool onlyUnderLoad = false;
  bool hidden = false;
  /// A condition that is True only while a job runs.
  bool needsJob = false;

  [[nodiscard]] bool showsInKernelLog() const {
    return symptom != Symptom::MissingGpu && symptom != Symptom::Condition;
  }
};

/// A server in memory, with its kubelet's Node, the real agent and a BMC.
class Server {
 public:
  static constexpr std::size_t kGpus = 4;
  /// Called just before a remedy takes effect, with the GPUs that it takes down.
  using OnRemedy =
      std::function<void(const Server&, RemedyKind, const std::vector<std::size_t>& gpus)>;

  /// How its Node registers: in service, or for intake with a label or also a taint.
  enum class Entry : std::uint8_t { Serving, Labelled, Tainted };
  static constexpr std::size_t kRails = 2;

  Server(Cluster& cluster, std::size_t index, OnRemedy onRemedy, Entry how = Entry::Serving);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  void registerNode();
  /// The agent starts again after `downtime`, if the server is up by then.
  void crashAgent(Duration downtime);
  /// The agent crashes, and its state file is gone.
  void loseState();
  /// Writes the Node's status and conditions again, as a kubelet and problem detectors periodically
  /// do.
  void repeatStatus();
  /// Goes down and comes back, as in a crash.
  void restart(RemedyKind rung);
  void resetPower();
  /// Stops, and stays down until it is power-cycled or fixed.
  void hang();
  /// The server goes on running, but cannot reach the API server.
  void setCutOff(bool isCutOff);
  /// The platform takes the machine away. Its Node is the platform's to delete.
  void takeAway();
  /// Boots another machine under the same name, or else the same one again.
  void bringBack(bool isNewMachine);
  /// A running device plugin keeps the GPUs open. Without the plugin, the Node offers no GPUs.
  enum class Plugin : std::uint8_t { NotSimulated, Running, Stopped };
  void setPlugin(Plugin state);
  [[nodiscard]] Plugin plugin() const { return plugin_; }
  void addDefect(Defect defect);
  void log(std::string message, host::Origin origin = host::Origin::Kernel);
  void logApplicationError();
  /// The driver logs once more each defect that it has logged in this boot.
  void repeatFaults();
  /// Tells the server that a job has started.
  void load();
  /// Tells the server that its last job has ended.
  void unload();
  /// Fixes everything that is wrong with the server, as a technician would.
  void fixEverything();

  [[nodiscard]] bool isUp() const { return up_ && !cutOff_; }
  [[nodiscard]] bool isReplacement() const { return machines_ > 0; }
  [[nodiscard]] bool isTakenAway() const { return takenAway_; }
  /// The ID of the last boot that its BMC has ended, and when that was.
  [[nodiscard]] const std::string& cycledBoot() const { return cycledBoot_; }
  [[nodiscard]] Time cycledAt() const { return cycledAt_; }
  [[nodiscard]] std::string bootId() const { return fmt::format("{}-boot-{}", name, boots_); }
  [[nodiscard]] std::string uuid() const {
    return fmt::format("{:032x}", 0xabc000 + index_ + (machines_ << 24U));
  }
  [[nodiscard]] static std::string address(std::size_t gpu);
  [[nodiscard]] const std::optional<AgentState>& disk() const { return disk_; }
  [[nodiscard]] bool hasAgent() const { return agent_ != nullptr; }
  [[nodiscard]] bool isMissing(std::size_t gpu) const;
  /// Whether a defect has ended the work of the pod.
  [[nodiscard]] bool hasKilled(const Pod& pod) const;
  /// When a fault that calls for repair last showed; now if one still does.
  [[nodiscard]] Time faultyAt() const;

  const Vendor& vendor;
  const std::string name;
  const Entry entry;
  /// For each GPU: the uid of the pod that uses it, kStray for a process outside any pod, or empty.
  std::array<std::string, kGpus> holders;
  static constexpr const char* kStray = "stray";
  bool hangsInReboot = false;
  bool failsResets = false;
  /// Until the next boot, no pod with GPUs can be killed.
  bool podsStick = false;
  bool losesPortInReboot = false;
  /// The agent loses its state just after it starts a command, before it has reported that.
  bool losesStateInRemedy = false;
  bool computesWrongly = false;
  bool cannotPullImages = false;
  /// It loses the agent's state at each boot.
  bool isDiskless = false;
  /// The state of the first port of a server that is in service. A port that is lent to a pod is
  /// still on the PCI bus.
  enum class Port : std::uint8_t { Up, Down, Lent };
  void setPort(Port state);
  [[nodiscard]] Port port() const { return port_; }
  /// When the port was last down; now if it still is.
  [[nodiscard]] Time portDownAt() const {
    return port_ == Port::Down ? cluster_.time.now() : portDownAt_;
  }
  /// When the port last went down.
  [[nodiscard]] Time portFellAt() const { return portFellAt_; }
  [[nodiscard]] bool hasLostPortInReboot() const { return portLostInReboot_; }
  [[nodiscard]] bool hasLoggedFaultSince(Time time) const;
  /// Whether anything is wrong with the hardware, shown or not, or has left a fault in the log.
  [[nodiscard]] bool isDefective() const;
  /// A GPU is missing, or this boot's log has a fault that no reset has been aimed at.
  [[nodiscard]] bool hasUntreatedFault() const { return faultyAt() == cluster_.time.now(); }
  // Both of these defects affect the server's last rail.
  bool lacksNic = false;
  bool hasBadRail = false;
  /// How often its first GPU has been replaced.
  std::int64_t swaps = 0;
  /// When the platform last put a new machine in its place.
  Time replacedAt;

  static constexpr double kRatedWatts = 700;
  static constexpr double kLeastWatts = 200;
  /// The power limit that the server sets when it boots.
  double bootWatts = kRatedWatts;
  std::array<double, kGpus> capWatts{};
  bool refusesCaps = false;
  /// How often a boot or a reset has cleared its caps, and how often its agent has started.
  std::int64_t capResets = 0;
  std::int64_t agentStarts = 0;
  /// When its agent last lost its state file.
  Time stateLostAt;
  /// Called when the agent has raised a cap by this many watts.
  std::function<void(double)> onRaise;
  /// If this is set, the server is a Slurm node. The result runs until it is dropped.
  std::function<std::shared_ptr<void>(io::Loop&, const io::ProcessRunner&, agent::Watch)>
      startSlurmAgent;

 private:
  class MemoryHost;
  struct AgentProcess;

  void boot();
  void stop();
  void clearDefects();
  void startAgent();
  io::Handle runCommand(const io::Command& command, std::function<void(Result<io::Exit>)> done);
  void treat(RemedyKind rung, const std::vector<std::size_t>& gpus);
  void show(Defect& defect);
  void reportStatus();
  [[nodiscard]] HostSample sample(Time now) const;

  Cluster& cluster_;
  std::size_t index_;
  OnRemedy onRemedy_;
  Duration skew_;
  bool up_ = false;
  bool cutOff_ = false;
  bool takenAway_ = false;
  std::size_t machines_ = 0;
  std::string cycledBoot_;
  Time cycledAt_;
  Plugin plugin_ = Plugin::NotSimulated;
  Port port_ = Port::Up;
  bool portLostInReboot_ = false;
  Time portDownAt_;
  Time portFellAt_;
  std::int64_t boots_ = 0;
  std::vector<Defect> defects_;
  std::vector<std::pair<std::string, host::Origin>> log_;
  /// The GPUs with a fault in this boot's log that has had no remedy yet, and when each fault was
  /// last logged.
  std::map<std::size_t, Time> loggedFaults_;
  Time faultyAt_;
  std::set<std::string> killedPods_;
  Time killedAt_;
  std::optional<AgentState> disk_;
  io::Task onLog_;
  std::unique_ptr<AgentProcess> agent_;
  io::Handle agentStart_;
  io::Handle power_;
};

}  // namespace farrier::sim
