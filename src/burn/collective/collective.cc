#include "burn/collective/collective.h"

#include "base/text.h"
#include "burn/device/library.h"
#include "burn/report.h"
#include "burn/suite/progress.h"
#include "host/sensors/probe.h"

namespace farrier::burn {
namespace {

/// A GPU's part in one path.
struct Role {
  std::string path;
  std::string invitation;
  std::int64_t rank = 0;
  std::int64_t ranks = 0;
};

class Collective {
 public:
  Collective(Rig& rig, const Seat& seat)
      : rig_(rig), seat_(seat), gpus_(rig.active()), count_(std::ssize(gpus_)) {}

  /// An error means that the paths that are left could not be tried.
  Result<> run() {
    if (count_ == 1 && seat_.members == 1) return fail("one GPU alone has no other to sum with");
    // Each node makes these before the meeting, so that one that lacks the library never comes.
    const auto local = invite({gpus_.front()});
    if (!local) return std::unexpected(local.error());
    const auto shared = meet();
    if (!shared) return std::unexpected(shared.error());
    if (std::ssize(*shared) != count_ + 1) return fail("member 0 gave a garbled answer");

    const auto withinNode = [&](std::int64_t gpu) {
      return Role{std::string(kLocalPath), local->front(), gpu, count_};
    };
    // A communicator with one GPU of each node uses only the ports that are nearest to that GPU.
    const auto alongRail = [&](std::int64_t gpu) {
      return Role{fmt::format("{}{}", kRailPath, gpu), shared->at(static_cast<std::size_t>(gpu)),
                  seat_.member, seat_.members};
    };
    const auto acrossAll = [&](std::int64_t gpu) {
      return Role{std::string(kWholePath), shared->back(), (seat_.member * count_) + gpu,
                  seat_.members * count_};
    };
    if (count_ > 1 && !sum("summing within the node", withinNode)) return {};
    if (seat_.members > 1 && sum("summing along each rail", alongRail))
      sum("summing across all GPUs", acrossAll);
    return {};
  }

  std::vector<GpuVerdict> paths;

 private:
  Result<Invitations> invite(const std::vector<Target*>& hosts) {
    Invitations invitations;
    for (Target* host : hosts) {
      const Outcome outcome = rig_.run({{host, rig_.taskFor(*host, Load::Invite, 0s)}}).front();
      if (outcome.invitation.empty())
        return fail("{}", outcome.results.empty() ? "" : outcome.results.front().message);
      invitations.push_back(outcome.invitation);
    }
    return invitations;
  }

  /// Returns an invitation for each rail, and then one for all the GPUs.
  Result<Invitations> meet() {
    rig_.activity = "waiting for the other members";
    if (seat_.member > 0) return joinMeeting(rig_, seat_);
    auto hosts = gpus_;
    hosts.push_back(gpus_.front());
    auto invitations = invite(hosts);
    if (!invitations) return invitations;
    auto serving = hostMeeting(rig_, seat_, *invitations);
    if (!serving) return std::unexpected(serving.error());
    serving_ = std::move(*serving);
    return invitations;
  }

  /// Returns whether every GPU passed.
  bool sum(const char* activity, const std::function<Role(std::int64_t gpu)>& roleOf) {
    rig_.activity = activity;
    std::vector<Assignment> assignments;
    for (Target* gpu : gpus_) {
      Role role = roleOf(std::ssize(assignments));
      Task task = rig_.taskFor(*gpu, Load::AllReduce, 0s);
      task.invitation = std::move(role.invitation);
      task.rank = role.rank;
      task.ranks = role.ranks;
      assignments.push_back({gpu, std::move(task)});
    }
    const auto outcomes = rig_.run(assignments);
    if (rig_.isInterrupted()) return false;
    std::map<std::string, TestResult> worst;
    for (std::size_t gpu = 0; gpu < outcomes.size(); ++gpu) {
      TestResult result = outcomes[gpu].results.at(0);
      result.name = "all-reduce";
      if (result.verdict != Verdict::Passed)
        result.message = fmt::format("GPU {}: {}", gpus_[gpu]->result.id, result.message);
      TestResult& kept =
          worst.try_emplace(roleOf(static_cast<std::int64_t>(gpu)).path, result).first->second;
      // A rank that could not start makes the others hang, which says nothing about the hardware.
      if (kept.verdict != Verdict::Inconclusive &&
          (result.verdict == Verdict::Inconclusive || isWorse(result, kept)))
        kept = result;
    }
    for (const auto& [path, result] : worst) record(paths.emplace_back(path), result);
    return std::ranges::all_of(
        worst, [](const auto& entry) { return entry.second.verdict == Verdict::Passed; });
  }

  Rig& rig_;
  const Seat& seat_;
  std::vector<Target*> gpus_;
  std::int64_t count_;
  io::Serving serving_;
};

// NCCL would use TCP without a word, and a node with a dead port would then pass.
Result<> checkRdma(const io::Path& root) {
  if (host::Probe::entries(root / "sys/class/infiniband").empty() ||
      std::getenv("NCCL_NET") != nullptr || std::getenv("NCCL_IB_DISABLE") != nullptr)
    return {};
  Loader loader;
  loader.open("libibverbs.so.1");
  const bool hasDevices = io::exists(root / "dev/infiniband");
  if (hasDevices && loader.result()) return {};
  return fail(
      "the node has RDMA ports, but the test has {}. To test TCP instead, set NCCL_NET=Socket",
      hasDevices ? "an image without libibverbs.so.1" : "no /dev/infiniband");
}

Result<> openGpus(Rig& rig, const Selection& selection) {
  if (auto found = findDevices(rig, selection, {}); !found) return found;
  for (const Target& target : rig.targets) {
    if (!target.result.tests.empty())
      return fail("GPU {}: {}", target.result.id, target.result.tests.front().message);
  }
  return {};
}

}  // namespace

Result<BurnReport> runCollective(const Seat& seat, Duration hangTimeout,
                                 const SuiteOptions& options) {
  if (seat.member >= seat.members) return fail("--member must be less than --members");
  if (seat.member > 0 && seat.host.empty()) return fail("--member needs --peer, unless it is 0");
  auto rules = host::loadRules(options.host.ruleFiles);
  if (!rules) return std::unexpected(rules.error());
  const Recipe recipe{.name = std::string(kCollectiveRecipe), .hangTimeout = hangTimeout};
  io::SystemLoop loop;
  HostWatch watch(loop, options.host, std::move(*rules), options.ignoredFaults);
  Rig rig(loop, recipe, watch);
  const io::Handle signals = loop.onShutdownSignal(
      [&] { rig.interruption = fmt::format("it was stopped by a signal, in {}", rig.activity); });
  const Progress progress(rig);

  BurnReport report{.recipe = recipe.name, .framework = "builtin"};
  auto ran = seat.members > 1 ? checkRdma(options.host.root) : Result<>();
  if (ran) ran = openGpus(rig, options.selection);
  if (ran) {
    Collective collective(rig, seat);
    ran = collective.run();
    report.gpus = std::move(collective.paths);
  }
  conclude(report, ran || rig.isInterrupted() ? rig.interruption : ran.error().message);
  return report;
}

}  // namespace farrier::burn
