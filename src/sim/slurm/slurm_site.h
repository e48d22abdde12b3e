#pragma once

#include "sim/slurm/slurm_host.h"

namespace farrier::sim {

/// A Slurm cluster with no Kubernetes and no controller, its administrators, and what goes wrong in
/// it.
class SlurmSite {
 public:
  SlurmSite(World& world, std::size_t nodes);
  SlurmSite(const SlurmSite&) = delete;
  SlurmSite& operator=(const SlurmSite&) = delete;
  ~SlurmSite();

  void showUpdates() { slurmctld_.showsUpdates = true; }
  void startFaults();
  /// Stops the faults, and ends the administrators' own drains.
  void undoEdits();
  /// Does what the node's reason asks of a person.
  void answerCall(Server& server);

 private:
  void every(Duration mean, const io::Task& task);
  void setPolicy(std::string_view mode, std::string_view settleTime);
  Server& pickServer();
  void breakHardware(Server& server);
  void storm();
  void crashSomething(Server& server);
  void interfere(Server& server);
  void endOwnDrain(const Server& server);

  World& world_;
  sandbox::VirtualTime& time_ = world_.time;
  Slurmctld slurmctld_{world_};
  std::map<std::string, SlurmHost> hosts_;
  std::string usualMode_ = time_.chance(0.2) ? "Approve" : "Auto";
  bool on_ = true;
};

}  // namespace farrier::sim
