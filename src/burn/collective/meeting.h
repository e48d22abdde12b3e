#pragma once

#include "burn/suite/rig.h"
#include "io/site.h"

/// How the nodes of one collective find each other, with no MPI and no ssh. Member 0 listens, and
/// gives the others its invitations once all of them have asked.
namespace farrier::burn {

inline constexpr std::int64_t kMostMembers = 4096;

/// One node's place in a collective.
struct Seat {
  std::int64_t members = 1;
  std::int64_t member = 0;
  /// The host of member 0. Member 0 itself listens there, or on every address if this is empty.
  std::string host;
  int port = 18514;
  /// It keeps out a member of another meeting, whose member 0 had the same address.
  std::string meeting = "farrier";
  Duration patience = 10min;
};

using Invitations = std::vector<std::string>;

/// Returns when every member has come. The others may need the result to stay alive for a while.
Result<io::Serving> hostMeeting(Rig& rig, const Seat& seat, const Invitations& invitations);
Result<Invitations> joinMeeting(Rig& rig, const Seat& seat);

}  // namespace farrier::burn
