#pragma once

#include <list>
#include <nlohmann/json.hpp>

#include "bench.h"
#include "kube/cache.h"
#include "kube/connection.h"
#include "model/fleet_policy.h"

namespace farrier::bench {

/// The control plane that `./dev bench` has started, and the programs that a benchmark runs on it.
class Testbed {
 public:
  /// Gives it the kubeconfig of `account`.
  io::Child& start(std::vector<std::string> argv, const std::string& account) {
    const io::Path log = folder / (argv.front() + ".log");
    argv.front() = testing::program(argv.front());
    argv.insert(argv.end(), {"--kubeconfig", folder / (account + ".kubeconfig")});
    return children_.emplace_back(must(io::Child::start({.argv = std::move(argv)}, log)));
  }

  void startNodes(std::vector<std::string> flags) {
    flags.insert(flags.begin(),
                 {"farrier-sim", "live", "--agent-kubeconfig", folder / "agent.kubeconfig", "--dir",
                  folder / "nodes", "--no-jobs"});
    start(std::move(flags), "admin");
  }

  void applyPolicy(const Json& spec) {
    must(api.call(kube::create(FleetPolicy::kResource, {.name = "bench"}, {{"spec", spec}})));
  }

  void await(const std::function<bool()>& condition, Duration limit = 2min) {
    bool late = false;
    const io::Handle timer = loop.after(limit, [&] { late = true; });
    loop.runUntil([&] { return late || condition(); });
    if (late) throw std::runtime_error("gave up waiting");
  }

  const io::Path folder = io::environment("FARRIER_TESTBED");
  io::SystemLoop loop;
  kube::Connection api{loop,
                       must(kube::loadConfig({.kubeconfig = folder / "admin.kubeconfig"}, {}))};
  log::Complaints complaints{loop};

 private:
  std::list<io::Child> children_;
};

}  // namespace farrier::bench
