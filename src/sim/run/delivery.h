#pragma once

#include "sim/run/admins.h"

namespace farrier::sim {

/// A site that takes in new servers and checks idle ones, with its flaws, jobs and people.
class DeliverySite : private Admins {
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

  std::string spec_;
  bool relented_ = false;
};

}  // namespace farrier::sim
