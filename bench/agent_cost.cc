// The agent's memory and CPU, on synthetic hosts. docs/performance.md has the method.

#include <ctime>

#include "base/text.h"
#include "bench.h"
#include "host/sensors/sampler.h"
#include "io/system_loop.h"
#include "support/fake_host.h"
#include "support/monitoring.h"

namespace farrier::bench {
namespace {

using testing::FakeHost;
constexpr Duration kMeasured = 60s;

void pause(Duration duration) {
  io::SystemLoop loop;
  bool over = false;
  const io::Handle timer = loop.after(duration, [&] { over = true; });
  loop.runUntil([&] { return over; });
}

/// Eight GPUs with a client each, eight ports, and processes with ten open files each.
void populate(const FakeHost& host, bool nvidia, int processes) {
  for (int i = 0; i < 8; ++i) {
    const auto address = fmt::format("0000:{:02x}:00.0", 0x1b + (0x10 * i));
    nvidia ? host.addNvidia(address) : host.addInstinct(address);
    host.addClient(
        10 + i,
        fmt::format(
            "drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-pdev:\t{}\ndrm-resident-vram:\t9 MiB",
            address));
    host.writeAll(host.addPort(fmt::format("mlx5_{}", i)) / "counters",
                  {{"link_downed", "0"}, {"symbol_error", "0"}, {"port_rcv_errors", "0"}});
  }
  for (int pid = 100; pid < 100 + processes; ++pid) {
    for (int fd = 0; fd < 10; ++fd)
      host.link(fmt::format("proc/{}/fd/{}", pid, fd), "socket:[1234]");
  }
}

double cpuSecondsOf(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  ::clock_getcpuclockid(pid, &clock);
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

/// The agent, and its NVML helper if it has one.
std::vector<pid_t> familyOf(pid_t agent) {
  std::vector<pid_t> family{agent};
  const std::string children = testing::run({"pgrep", "-P", std::to_string(agent)}).output;
  if (const auto helper = parseInteger(trim(children)))
    family.push_back(static_cast<pid_t>(*helper));
  return family;
}

void measureAgent(const char* vendor) {
  const FakeHost host;
  populate(host, std::string_view(vendor) == "NVIDIA", 2000);
  const int port = testing::freePort();
  const io::Child agent = must(io::Child::start(
      {.argv = {testing::program("farrier-agent"), "--node-name", lowercase(vendor), "--host-root",
                host.path, "--kubeconfig", io::environment("FARRIER_TESTBED") + "/agent.kubeconfig",
                "--listen", fmt::format("127.0.0.1:{}", port), "--nvml-library",
                testing::program("../lib/libfake_nvml.so")}},
      host.path / "agent.log"));
  testing::eventually("the agent", [&] { return testing::httpGet(port, "/readyz") == "ok\n"; });
  pause(1s);

  const auto family = familyOf(agent.pid());
  double seconds = 0;
  for (const pid_t pid : family) seconds -= cpuSecondsOf(pid);
  for (int scrape = 0; scrape < 4; ++scrape) {
    testing::httpGet(port, "/metrics");
    pause(kMeasured / 4);
  }
  for (const pid_t pid : family) seconds += cpuSecondsOf(pid);
  const double percent = 100 * seconds / static_cast<double>(kMeasured / 1s);
  const double resident = testing::mebibytesOf(agent.pid(), "VmHWM");
  fmt::print("Agent, 8 {:<6} GPUs: {:.1f} MiB at most {}, {:.3f} % of a core {}\n", vendor,
             resident, against(resident, 20), percent, against(percent, 0.2));
  if (family.size() > 1) {
    fmt::print("  Its NVML helper: {:.1f} MiB, of which {:.1f} MiB is not shared\n",
               testing::mebibytesOf(family[1], "VmHWM"),
               testing::mebibytesOf(family[1], "RssAnon"));
  }
}

void measureSample(int processes) {
  const FakeHost host;
  populate(host, false, processes);
  io::SystemLoop loop;
  host::Sampler sampler(loop, host.path, host::allVendors({}));
  std::vector<double> millis;
  for (int i = 0; i < 22; ++i) {
    const double before = cpuSeconds(RUSAGE_SELF);
    bool taken = false;
    sampler.sample([&] { taken = true; });
    loop.runUntil([&] { return taken; });
    millis.push_back((cpuSeconds(RUSAGE_SELF) - before) * 1000);
  }
  fmt::print("A sample with {:>5} processes: {:.0f} ms of CPU the first time, then {:.1f} ms\n",
             processes, millis.front(), percentile({millis.begin() + 1, millis.end()}, 50));
}

void run() {
  measureAgent("AMD");
  measureAgent("NVIDIA");
  measureSample(2000);
  measureSample(20'000);
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::run);
}
