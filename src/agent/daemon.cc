#include "agent/daemon.h"

#include <malloc.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "agent/slurm_agent.h"
#include "agent/usage.h"
#include "host/gpus.h"
#include "host/sensors/sampler.h"
#include "io/status_server.h"
#include "slurm/commands.h"
#include "slurm/system_host.h"

namespace farrier::agent {
namespace {

/// --once takes two samples this far apart. It needs two to compute watts from an energy counter,
/// and to confirm a sensor fault.
constexpr Duration kOnceInterval = 250ms;

Result<Watch> prepareWatch(io::SystemLoop& loop, const DaemonOptions& options) {
  const io::Path& root = options.host.root;
  auto rules = host::loadRules(options.host.ruleFiles);
  if (!rules) return std::unexpected(rules.error());
  auto file = host::StateFile::open(root, host::readBootId(root));
  if (!file) return std::unexpected(file.error());
  const auto watchReadable = [&loop](int fd, const io::Task& task) {
    return loop.watch(fd, {.read = true}, [task](io::Readiness) { task(); });
  };
  Watch watch{host::openHost(loop, root, host::allVendors(options.host), watchReadable),
              std::move(*rules), std::move(*file), options.once ? kOnceInterval : options.interval};
  if (!options.once) watch.runCheck = host::checkRunner(loop, root, io::processRunner(loop));
  return watch;
}

// The temporary file's name does not end in .prom, so node_exporter never reads half a file.
Result<> writeTextfile(const std::string& file, const std::string& metrics) {
  return io::replaceFile(std::filesystem::absolute(file), metrics);
}

Result<int> runOnce(io::SystemLoop& loop, Watch watch, const std::string& textfile) {
  std::int64_t samples = 0;
  Observer observer(loop, std::move(watch), [&] { samples = observer.samplesTaken(); });
  loop.runUntil([&] { return samples >= 2; });
  if (observer.logProblem().empty()) observer.save();
  const std::string metrics = renderMetrics(observer, {});
  if (textfile.empty()) fmt::print("{}", metrics);
  const auto written = textfile.empty() ? Result<>() : writeTextfile(textfile, metrics);
  return written ? Result<int>(0) : std::unexpected(written.error());
}

/// What is served about an agent. By default it is what the observer alone knows.
struct Served {
  const Observer& observer;
  std::function<ClusterView()> clusterView = [] { return ClusterView(); };
  std::function<bool()> isReady = [this] { return observer.samplesTaken() > 0; };
  std::function<Usage()> usage = [this] { return usageOf(observer.sample()); };
};

/// Runs the loop until a signal, publishing the metrics after each sample.
void serve(io::SystemLoop& loop, const DaemonOptions& options, const Served& agent,
           io::Published& published, io::SharedText& usage) {
  const Observer& observer = agent.observer;
  log::Complaints complaints(loop);
  bool stopping = false;
  const io::Handle shutdown = loop.onShutdownSignal([&] { stopping = true; });
  std::int64_t shown = -1;
  loop.runUntil([&] {
    published.ready = agent.isReady();
    const bool wanted = !options.listen.empty() || !options.textfile.empty();
    if (!wanted || std::exchange(shown, observer.samplesTaken()) == observer.samplesTaken())
      return stopping;
    std::string metrics = renderMetrics(observer, agent.clusterView());
    if (!options.textfile.empty() && shown > 0) {
      if (const auto written = writeTextfile(options.textfile, metrics); !written)
        complaints.add(written.error().message);
    }
    published.metrics.set(std::move(metrics));
    usage.set(dump(toJson(agent.usage())));
    return stopping;
  });
}

Result<int> runUnderSlurm(io::SystemLoop& loop, const DaemonOptions& options, Watch watch,
                          io::Published& published, io::SharedText& usage) {
  const slurm::Files files{std::filesystem::absolute(options.host.root)};
  const std::string policyFile =
      options.policyFile.empty() ? "" : std::filesystem::absolute(options.policyFile).string();
  auto record = slurm::openRecord(files);
  if (!record) return std::unexpected(record.error());
  slurm::SystemHost host(loop, files, policyFile);
  Options own = options.agent;
  if (own.rebootCommand.empty()) {
    own.rebootCommand = slurm::rebootCommandFor(own.nodeName);
    if (!policyFile.empty()) own.rebootCheck = slurm::kRebootCheck;
  }
  log::Complaints complaints(loop);
  // The findings outlast a restart of the agent, so that an upgrade fails no prolog.
  const auto publish = [&](slurm::Findings findings) {
    findings.validUntil = loop.now() + (2 * options.interval) + 1min;
    findings.policyFile = policyFile;
    if (const auto written = io::replaceFile(files.findings(), encode(findings)); !written)
      complaints.add(written.error().message);
  };
  const auto agent = std::make_unique<SlurmAgent>(
      loop, io::processRunner(loop), own, std::move(watch), host, std::move(*record),
      slurm::NodeManager::Options{own.nodeName, files, options.burnProgram, ::getuid(),
                                  options.interval},
      publish);
  log::info(
      fmt::format("watching Slurm node {}{}", own.nodeName,
                  policyFile.empty() ? ", and changing nothing, as there is no --policy" : ""));
  serve(loop, options, {agent->observer(), [&] { return agent->clusterView(); }}, published, usage);
  return 0;
}

}  // namespace

std::vector<kube::Need> needs(bool takesOrders) {
  std::vector<kube::Need> all{{NodeReport::kResource, {"get", "create", "patch"}},
                              {GpuNode::kResource, {"list", "watch"}},
                              {Node::kResource, {"list", "watch"}},
                              {Pod::kResource, {"list", "watch"}}};
  if (!takesOrders) return all;
  for (const Resource& checked :
       {FleetPolicy::kResource, FleetState::kResource, Remediation::kResource})
    all.push_back({checked, {"list"}});
  return all;
}

Result<int> runDaemon(const DaemonOptions& options) {
  // Each sample starts short-lived threads, and a malloc arena for each would keep megabytes.
  ::mallopt(M_ARENA_MAX, 1);
  io::SystemLoop loop;
  auto watch = prepareWatch(loop, options);
  if (!watch) return std::unexpected(watch.error());
  if (options.once) return runOnce(loop, std::move(*watch), options.textfile);
  io::Published published;
  io::SharedText usage;
  const auto sendEvidence = [folder =
                                 host::EvidenceFolder(options.host.root)](std::string_view name) {
    auto content = folder.read(name);
    return content ? io::HttpReply{200, std::move(*content), "application/octet-stream"}
                   : io::HttpReply{404, content.error().message + "\n"};
  };
  const auto server = io::serveStatus(
      options.listen, published,
      {.gets = {{"/usage", [&](auto) { return io::HttpReply{.body = usage.get()}; }},
                {"/evidence/", sendEvidence}}});
  if (!server) return std::unexpected(server.error());
  if (options.slurm) return runUnderSlurm(loop, options, std::move(*watch), published, usage);
  if (options.standalone) {
    const auto observer = std::make_unique<Observer>(loop, std::move(*watch), [] {});
    serve(loop, options, {*observer}, published, usage);
    return 0;
  }

  const auto connection = kube::Connection::open(loop, options.connection);
  if (!connection) return std::unexpected(connection.error());
  const auto needed =
      needs(!options.agent.rebootCommand.empty() || !options.agent.resetCommand.empty());
  // These requests also put the loop on the cluster's clock. That must come before the kernel log
  // is read, or a slow clock could date a new fault before a person's release.
  if (!kube::awaitAccess(loop, **connection, needed)) return 1;
  const auto agent = std::make_unique<Agent>((*connection)->client(), io::processRunner(loop),
                                             options.agent, std::move(*watch));
  log::info(fmt::format("watching node {}", options.agent.nodeName));
  serve(loop, options,
        {agent->observer(), [&] { return agent->clusterView(); }, [&] { return agent->isReady(); },
         [&] { return agent->usage(); }},
        published, usage);
  return 0;
}

}  // namespace farrier::agent
