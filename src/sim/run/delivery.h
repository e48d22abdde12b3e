#pragma once

#include "sim/run/admins.h"

namespace farrier::sim {

/// A site that runs intake on new servers, some of them faulty, and idle checks on the others.
class DeliverySite : private Admins {
 public:
  /// Draws a policy and applies it.
  explicit DeliverySite(World& world);

  /// Schedules the arrival of `servers` new servers, and random jobs and failures, over `length`.
  void scheduleEvents(std::size_t servers, Duration length);
  /// Takes the action that the node needs from a person, if any.
  void answerCall(Server& server);
  /// Undoes every edit, and turns idle checks off, because the fleet never settles while they run.
  void undoEdits();

 private:
  void apply(std::string_view mode);
  void deliver();
  void makeRandomEdit(Server& server);
  void testFabric(const Vendor& vendor);
  void crashSomething(Server& server);
  void ask(const Server& server, IntakeAction action);

  std::string spec_;
  std::int64_t fabricTests_ = 0;
  bool editsUndone_ = false;
};

}  // namespace farrier::sim
