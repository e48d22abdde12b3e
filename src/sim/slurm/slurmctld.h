#pragma once

#include "io/process.h"
#include "sim/run/world.h"

namespace farrier::sim {

/// A slurmctld in virtual time, with the states and reasons of Slurm 22.05 and ReturnToService=2.
/// Its jobs are the world's pods. It shows each drain as a taint and each requeue as an eviction,
/// so that the referee can judge them.
class Slurmctld {
 public:
  explicit Slurmctld(World& world);

  /// `rebootProgram` is called when Slurm reboots the node.
  void addNode(const std::string& name, io::Task rebootProgram);
  /// Runs sinfo, squeue or scontrol for an agent. The command takes effect even if its handle is
  /// dropped.
  io::Handle run(const io::Command& command, std::function<void(Result<io::Exit>)> done);
  /// `scontrol update` by an administrator.
  void updateByHand(const std::string& name, const std::vector<std::string>& changes);

  [[nodiscard]] const std::string& reasonOf(const std::string& name) const {
    return nodes_.at(name).reason;
  }
  [[nodiscard]] bool isRebooting(const std::string& name) const;
  /// Whether the other nodes may take the node's repair slot to be free.
  [[nodiscard]] bool hasLapsed(const std::string& name) const;

  /// Begins the reason of an administrator's drain.
  static constexpr std::string_view kByHand = "ticket";
  bool isReliable = false;
  /// The trace has each update of a node by an agent.
  bool showsUpdates = false;
  Time downUntil;
  /// Called just before an agent's update takes effect.
  std::function<void(const std::string& node)> onUpdate;

 private:
  struct Record {
    io::Task rebootProgram;
    bool drain = false;
    bool down = false;
    bool rebootRequested = false;
    bool rebootIssued = false;
    bool staysDown = false;
    std::string reason;
    std::string extra;
    std::string bootId;
    Time rebootedAt;
    Time takenByHandAt;
    /// Farrier has drained it.
    bool isKeptOut = false;
    /// A person has given Farrier a node that they had drained.
    bool isGiven = false;
  };

  io::Exit answer(const std::vector<std::string>& argv);
  [[nodiscard]] std::string listNodes() const;
  [[nodiscard]] std::string listJobs() const;
  io::Exit requeue(const std::string& job);
  void apply(const std::string& name, std::string_view change, bool byAgent);
  void update(const std::string& name, std::span<const std::string> changes, bool byAgent);
  void tick();
  void followReboot(const std::string& name, Record& node);
  void show(const std::string& name, bool byAgent);

  World& world_;
  std::map<std::string, Record> nodes_;
};

}  // namespace farrier::sim
