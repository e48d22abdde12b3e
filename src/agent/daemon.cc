#include "agent/daemon.h"

#include "host/gpus.h"
#include "io/health_server.h"

namespace farrier::agent {

std::vector<kube::Need> needs() {
  return {{NodeReport::kResource, {"create", "patch"}},
          {GpuNode::kResource, {"list", "watch"}},
          {FleetPolicy::kResource, {"list"}},
          {Node::kResource, {"list"}},
          {Pod::kResource, {"list"}}};
}

Result<int> runDaemon(const DaemonOptions& options) {
  const io::Path& root = options.agent.hostRoot;
  const auto rules = host::RuleBook::load(options.ruleFiles);
  if (!rules) return std::unexpected(rules.error());
  io::SystemLoop loop;
  const auto connection = kube::Connection::open(loop, options.connection);
  if (!connection) return std::unexpected(connection.error());
  auto file = StateFile::open(root, host::readBootId(root));
  if (!file) return std::unexpected(file.error());
  std::atomic<bool> ready = false;
  const auto health = io::serveHealth(options.listen, ready);
  if (!health) return std::unexpected(health.error());
  if (!kube::awaitAccess(loop, **connection, needs())) return 1;

  const Services services{
      (*connection)->client(), io::processRunner(loop), [&loop](int fd, io::Task task) {
        return loop.watch(fd, {.read = true}, [task = std::move(task)](io::Readiness) { task(); });
      }};
  const Agent agent(services, options.agent, *rules, std::move(*file));
  log::info(fmt::format("watching node {}", options.agent.nodeName));
  bool stopping = false;
  const io::Handle shutdown = loop.onShutdownSignal([&] { stopping = true; });
  loop.runUntil([&] {
    ready = agent.isReady();
    return stopping;
  });
  return 0;
}

}  // namespace farrier::agent
