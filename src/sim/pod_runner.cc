#include "sim/pod_runner.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/log.h"
#include "kube/requests.h"
#include "sim/trainer.h"

namespace farrier::sim {
namespace {

kube::Request statusPatch(const SimPod& pod, PodPhase phase, Json state, const Machine& machine) {
  const std::string address = io::readValue(machine.file("address"));
  const bool running = phase == PodPhase::Running;
  const Json container{{"name", pod.container}, {"image", pod.image}, {"imageID", ""},
                       {"ready", running},      {"restartCount", 0},  {"state", std::move(state)}};
  const Json ready{{"type", "Ready"}, {"status", running ? "True" : "False"}};
  return kube::strategicPatch(Pod::kResource, pod.meta,
                              {{"status",
                                {{"phase", nameOf(phase)},
                                 {"podIP", address.empty() ? Json() : Json(address)},
                                 {"conditions", Json::array({ready})},
                                 {"containerStatuses", Json::array({container})}}}},
                              "status");
}

/// The value of a flag of the pod's program; empty if it has none.
std::string valueOf(const SimPod& pod, std::string_view flag) {
  for (std::string_view word : pod.argv) {
    if (consume(word, flag) && consume(word, "=")) return std::string(word);
  }
  return {};
}

bool isCollective(const SimPod& pod) {
  return valueOf(pod, "--recipe") == kCollectiveRecipe;
}

}  // namespace

bool PodRunner::runsBurn(const SimPod& pod) const {
  const bool endless = pod.isIdleCheck && !burn_ && machine_.hasFault(Injection::EndlessCheck);
  return !pod.argv.empty() && pod.argv.front().ends_with("farrier-burn") && !endless &&
         !isCollective(pod);
}

void PodRunner::tick(const SimPod& pod) {
  if (call_) return;
  if (pod.terminating) {
    kill();
    const Duration now = client_.loop().monotonic();
    stoppingSince_ = stoppingSince_.value_or(now);
    if (!pod.test && now - *stoppingSince_ < options_.stopTime) return;
    // A kubelet reports the end before it removes the pod, and the Job controller waits for that.
    constexpr int kTerminated = 143;
    if (!pod.test && pod.phase == PodPhase::Running) return reportEnded(pod, kTerminated);
    send(kube::remove(Pod::kResource, pod.meta, 0));
  } else if (pod.phase == PodPhase::Pending) {
    if (runsBurn(pod) && !burn_) startBurn(pod);
    reportRunning(pod);
  } else if (pod.phase == PodPhase::Running && isCollective(pod)) {
    playCollective(pod);
  } else if (pod.phase == PodPhase::Running && runsBurn(pod)) {
    constexpr int kKilled = 137;
    if (const auto code = burn_ ? burn_->exitCode() : kKilled) reportEnded(pod, *code);
  }
}

void PodRunner::startBurn(const SimPod& pod) {
  io::Command command{.argv = pod.argv};
  command.argv.front() = options_.bin / "farrier-burn";
  std::ranges::replace(command.argv, "/dev/termination-log", terminationLog(pod).string());
  // CPU devices have no PCI address, so a test of certain GPUs gets that many devices.
  const auto named = std::erase_if(
      command.argv, [](const std::string& word) { return word.starts_with("--gpu="); });
  command.argv.insert(command.argv.end(), {"--device-type=cpu", "--duration=300ms"});
  const std::size_t devices = named > 0 ? named : static_cast<std::size_t>(options_.gpus);
  command.environment["POCL_DEVICES"] = join(std::vector<std::string>(devices, "pthread"), " ");
  const bool isWrong = machine_.hasFault(Injection::WrongResults);
  if (isWrong || machine_.hasFault(Injection::SlowGpu)) {
    command.argv.front() = options_.bin / "../lib/farrier/faulty-burn";
    command.environment["FARRIER_FAULTS"] = isWrong ? "0:wrong-product" : "0:slow";
  }
  if (contains(command.argv, "--framework=perftest") && io::exists(machine_.file("ib_write_bw")))
    command.argv.push_back("--tool=" + machine_.file("ib_write_bw").native());
  auto child = io::Child::start(command, machine_.file(pod.meta.name + ".log"));
  if (!child) return log::error(child.error().message);
  burn_ = std::move(*child);
}

void PodRunner::playCollective(const SimPod& pod) {
  const auto report =
      attendCollective(machine_, valueOf(pod, "--meeting"),
                       parseInteger(valueOf(pod, "--members")).value_or(1), options_.gpus);
  if (!report) return;
  const std::string text = dump(toJson(*report));
  if (io::writeFile(machine_.file(pod.meta.name + ".log"), text + "\n") &&
      io::writeFile(terminationLog(pod), text))
    reportEnded(pod, report->verdict == Verdict::Passed ? 0 : 1);
}

void PodRunner::reportRunning(const SimPod& pod) {
  send(statusPatch(pod, PodPhase::Running,
                   {{"running", {{"startedAt", formatTime(client_.loop().now())}}}}, machine_));
}

void PodRunner::reportEnded(const SimPod& pod, int exitCode) {
  constexpr std::size_t kKeptByKubelet = 4096;
  const Json terminated{{"exitCode", exitCode},
                        {"reason", exitCode == 0 ? "Completed" : "Error"},
                        {"message", io::readValue(terminationLog(pod)).substr(0, kKeptByKubelet)}};
  send(statusPatch(pod, exitCode == 0 ? PodPhase::Succeeded : PodPhase::Failed,
                   {{"terminated", terminated}}, machine_));
}

// A failure needs no handling: the pod stays as it was, and the next tick tries again.
void PodRunner::send(kube::Request request) {
  call_ = client_.send(std::move(request), [this](const kube::Reply&) { call_ = {}; });
}

io::Path PodRunner::terminationLog(const SimPod& pod) const {
  return machine_.file(pod.meta.uid + ".termination-log");
}

}  // namespace farrier::sim
