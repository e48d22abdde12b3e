#include "sim/slurm/slurm_host.h"

#include <nlohmann/json.hpp>

#include "kube/requests.h"
#include "slurm/commands.h"

namespace farrier::sim {

SlurmHost::SlurmHost(World& world, Slurmctld& slurmctld, Server& server)
    : world_(world), slurmctld_(slurmctld), server_(server) {
  server.startSlurmAgent = std::bind_front(&SlurmHost::startAgent, this);
  slurmctld.addNode(server.name, {});
}

std::shared_ptr<void> SlurmHost::startAgent(io::Loop& loop, const io::ProcessRunner& runOnServer,
                                            agent::Watch watch) {
  slurmctld_.addNode(server_.name,
                     [runOnServer] { static_cast<void>(runOnServer({.argv = {"reboot"}}, {})); });
  const auto run = [this, runOnServer](io::Command command,
                                       std::function<void(Result<io::Exit>)> done) {
    if (command.argv.back() == "reset") return runOnServer(std::move(command), std::move(done));
    if (std::string script = command.argv.back(); script.starts_with("exec scontrol")) {
      std::erase(script, '\'');
      const auto words = split(script, ' ');
      command.argv.assign(words.begin() + 1, words.end());
    }
    return slurmctld_.run(command, std::move(done));
  };
  return std::make_shared<agent::SlurmAgent>(
      loop, run, agent::Options{server_.name, slurm::rebootCommandFor(server_.name), "reset"},
      std::move(watch), *this,
      slurm::decodeRecord(disk_).value_or(std::nullopt).value_or(slurm::NodeRecord()),
      slurm::NodeManager::Options{.node = server_.name, .interval = 1min},
      [this](slurm::Findings findings) { report_ = std::move(findings.report.status); });
}

void SlurmHost::loseRecord() {
  server_.loseState();
  disk_.clear();
  shown_.clear();
  for (const auto& [name, repair] : Objects<Remediation>(world_.state.remediations)) {
    if (repair.spec.nodeName == server_.name) world_.remove(Remediation::kResource, repair.meta);
  }
  world_.remove(GpuNode::kResource, {server_.name});
}

const Result<slurm::Policies>& SlurmHost::policies() {
  policies_ = world_.state.policies;
  for (auto& [name, policy] : *policies_) {
    for (DomainLimit& limit : policy.remediation.domainLimits)
      limit.label.insert(0, "feature.slurm.farrier.dev/");
  }
  if (!world_.state.policy()->problems.empty()) policies_ = fail("the file has a mistake");
  return policies_;
}

void SlurmHost::showStatus(const Resource& kind, const std::string& name, const Json& status) {
  const std::string text = dump(status);
  if (std::exchange(shown_[fmt::format("{}/{}", kind.plural, name)], text) == text) return;
  world_.api.serve(
      {.method = "PATCH",
       .path =
           kube::pathOf(kind, {name}, kind.plural == NodeReport::kResource.plural ? "" : "status"),
       .body = dump(Json::array({{{"op", "add"}, {"path", "/status"}, {"value", status}}})),
       .contentType = "application/json-patch+json"},
      kControllerWriter);
}

void SlurmHost::showReport() {
  if (report_.bootId.empty()) return;
  world_.create(NodeReport::kResource, {server_.name}, Json::object());
  report_.updatedAt = {};
  showStatus(NodeReport::kResource, server_.name, toJson(report_));
}

void SlurmHost::showLapse() {
  const Remediation* repair = world_.state.openRemediation(server_.name);
  if (repair == nullptr || !repair->status.deadline) return;
  const Time now = world_.time.now();
  if (slurmctld_.hasLapsed(server_.name) ||
      (!server_.hasAgent() && now > repair->status.deadline)) {
    world_.referee.count("repairs that outlasted their deadline with no agent");
    world_.patchStatus(Remediation::kResource, repair->meta,
                       {{"deadline", nullptr}, {"untestedSince", formatTime(now)}});
  }
}

Result<> SlurmHost::save(const slurm::NodeRecord& record) {
  disk_ = encode(record);
  showReport();
  if (const auto& gpuNode = record.gpuNode) {
    const bool isHeld = slurmctld_.reasonOf(server_.name).starts_with(Slurmctld::kByHand);
    world_.create(GpuNode::kResource, {server_.name},
                  {{"spec", isHeld ? Json{{"hold", Json::object()}} : Json::object()}});
    world_.patch(
        GpuNode::kResource, {server_.name},
        {{"spec", {{"orders", toJson(gpuNode->spec.orders)}, {"retry", gpuNode->spec.retry}}}});
    showStatus(GpuNode::kResource, server_.name, toJson(gpuNode->status));
  }
  if (record.remediations.empty()) return {};
  Remediation repair = record.remediations.back();
  if (repair.status.steps.empty() && repair.status.nodeUid.empty())
    world_.create(Remediation::kResource, {repair.meta.name}, {{"spec", toJson(repair.spec)}});
  repair.status.nodeUid = world_.state.nodes.at(server_.name).meta.uid;
  showStatus(Remediation::kResource, repair.meta.name, toJson(repair.status));
  return {};
}

Result<io::Handle> SlurmHost::start(const io::Command& command, const io::Path& /*log*/,
                                    std::function<void(int)> done) {
  const auto isOfSome = [](const std::string& word) { return word.starts_with("--gpu="); };
  const bool isWhole = std::ranges::none_of(command.argv, isOfSome);
  return world_.time.after(world_.time.between(1min, 2min), [=, this, done = std::move(done)] {
    BurnReport report;
    for (std::size_t gpu = 0; gpu < Server::kGpus; ++gpu) {
      if (!server_.isMissing(gpu) &&
          (isWhole || contains(command.argv, "--gpu=" + Server::address(gpu))))
        report.gpus.push_back({Server::address(gpu), "",
                               server_.computesWrongly ? Verdict::Failed : Verdict::Passed});
    }
    report.verdict = overallVerdict(report.gpus);
    result_ = dump(toJson(report));
    if (report.verdict == Verdict::Passed) world_.referee.onTestPassed(server_);
    done(report.verdict == Verdict::Passed ? 0 : 1);
  });
}

}  // namespace farrier::sim
