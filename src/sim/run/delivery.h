#pragma once

#include "sim/run/world.h"

namespace farrier::sim {

/// A site that takes in new servers and checks idle ones, with its flaws, jobs and people.
class DeliverySite {
 public:
  /// Draws a policy and applies it.
  explicit DeliverySite(World& world);

  /// Over `length`, this many servers join, and things go wrong.
  void unfold(std::size_t servers, Duration length);
  /// Does what the node waits for a person to do, if anything.
  void attend(Server& server);
  /// Takes back every edit, and turns idle checks off, as they would never come to rest.
  void relent();

 private:
  void apply(std::string_view mode);
  void deliver();
  void meddle(Server& server);
  void disturb(Server& server);
  void ask(const Server& server, IntakeAction action);
  void undoLater(io::Task undo);
  Server& anyServer() { return world_.servers.at(world_.time.below(world_.servers.size())); }

  World& world_;
  std::string spec_;
  bool relented_ = false;
  std::vector<io::Task> undos_;
};

}  // namespace farrier::sim
