#include "burn/collective/meeting.h"

#include "base/text.h"
#include "io/http_get.h"

namespace farrier::burn {
namespace {

constexpr int kNotEveryoneHasCome = 503;

/// The server's threads share this with the loop.
class Door {
 public:
  Door(Seat seat, std::int64_t gpus, const Invitations& invitations)
      : seat_(std::move(seat)), gpus_(gpus), invitations_(join(invitations, "\n")) {
    for (std::int64_t member = 1; member < seat_.members; ++member) awaited_.insert(member);
  }

  /// The path is /MEETING/MEMBERS/MEMBER/GPUS.
  io::HttpReply answer(std::string_view path) {
    const bool isOurs = consume(path, fmt::format("/{}/{}/", seat_.meeting, seat_.members));
    const auto parts = split(path, '/');
    if (!isOurs || parts.size() != 2) return {404, "another collective meets there"};
    if (parseInteger(parts[1]) != gpus_)
      return {409, fmt::format("it has {}, and every member needs as many", counted(gpus_, "GPU"))};
    const std::scoped_lock lock(mutex_);
    awaited_.erase(parseInteger(parts[0]).value_or(0));
    if (awaited_.empty()) return {200, invitations_, "text/plain"};
    return {kNotEveryoneHasCome, "it still waits for other members"};
  }

  std::vector<std::string> awaited() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> members;
    members.reserve(awaited_.size());
    for (const std::int64_t member : awaited_) members.push_back(std::to_string(member));
    return members;
  }

 private:
  Seat seat_;
  std::int64_t gpus_;
  std::string invitations_;
  mutable std::mutex mutex_;
  std::set<std::int64_t> awaited_;
};

/// Returns false if the deadline or a signal has come.
bool pauseBefore(Duration deadline, Duration length, Rig& rig) {
  bool isOver = false;
  const io::Handle timer = rig.loop.after(length, [&] { isOver = true; });
  rig.loop.runUntil([&] { return isOver || rig.isInterrupted(); });
  return !rig.isInterrupted() && rig.loop.monotonic() < deadline;
}

}  // namespace

Result<io::Serving> hostMeeting(Rig& rig, const Seat& seat, const Invitations& invitations) {
  if (seat.members == 1) return io::Serving();
  const auto door = std::make_shared<Door>(seat, std::ssize(rig.targets), invitations);
  const auto host = seat.host.contains(':') ? "[" + seat.host + "]" : seat.host;
  auto serving =
      io::serveSite(fmt::format("{}:{}", host, seat.port),
                    {.get = [door](const auto& request) { return door->answer(request.path); }});
  const Duration deadline = rig.loop.monotonic() + seat.patience;
  while (serving && !door->awaited().empty()) {
    if (!pauseBefore(deadline, 50ms, rig))
      return fail("member {} did not come in {}", someOf(door->awaited()),
                  formatDuration(seat.patience));
  }
  return serving;
}

Result<Invitations> joinMeeting(Rig& rig, const Seat& seat) {
  const auto path =
      fmt::format("/{}/{}/{}/{}", seat.meeting, seat.members, seat.member, rig.targets.size());
  const Duration deadline = rig.loop.monotonic() + seat.patience;
  while (true) {
    const auto reply = io::httpGet(seat.host, seat.port, path, 2s);
    if (reply && reply->status == 200) {
      const auto lines = split(reply->body, '\n');
      return Invitations(lines.begin(), lines.end());
    }
    const bool mayPass = !reply || reply->status == kNotEveryoneHasCome;
    // The more members there are, the less often each asks.
    if (!mayPass || !pauseBefore(deadline, 200ms + (seat.members * 2ms), rig))
      return fail("cannot join member 0 at {}: {}", seat.host,
                  reply ? reply->body : reply.error().message);
  }
}

}  // namespace farrier::burn
