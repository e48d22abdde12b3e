// Against a stand-in for the slurmrestd that Soperator runs. It follows the handlers of Slurm's
// v0.0.44 API and its JWT plugin, and the names are those of Soperator 5.0.

#include <openssl/hmac.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cluster/cluster.h"
#include "cluster/loopback.h"
#include "io/yaml.h"

namespace farrier::testing {
namespace {

class Soperator : public Cluster {
 protected:
  struct Worker {
    std::string base = "MIXED";
    /// Empty if it is not drained.
    std::string reason;
    bool isReachable = true;
    int reads = 0;
  };

  Soperator() {
    apply(run({"helm", "template", "farrier", "deploy/chart", "--namespace", "farrier-system",
               "--show-only", "templates/soperator-rbac.yaml", "--set",
               "controller.soperator[0].namespace=default,controller.soperator[0].name=slurm1"})
              .output);
    apply(R"(---
      {apiVersion: v1, kind: Secret, metadata: {name: slurm1-rest-jwt-key},
       stringData: {rest_jwt.key: the key}})");
    applyPolicy("Auto", "drain: {letJobsFinish: 1h}");
    startController({"--soperator", "default/slurm1=" + server_.url()});
    startSim({"--nodes", "1", "--no-jobs"});
    awaitReason("No faults");
    startWorker();
    eventually("a look at the worker", [&] { return worker().reads > 0; });
  }
  void TearDown() override {
    Cluster::TearDown();
    kubectl({"delete", "role,rolebinding", "farrier-soperator-slurm1"});
  }

  void startWorker() {
    apply(R"(---
      {apiVersion: v1, kind: Pod,
       metadata: {name: worker-0,
         labels: {slurm.nebius.ai/worker: "true", app.kubernetes.io/instance: slurm1},
         ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: worker,
                            uid: w, controller: true}]},
       spec: {containers: [{name: slurmd, image: slurmd,
                            resources: {limits: {nvidia.com/gpu: 2}}}]}})");
  }
  Pod pod() {
    const auto pods = must(api.list<Pod>("metadata.namespace=default"));
    return pods.empty() ? Pod() : pods.front();
  }
  std::string shownState() { return pod().slurmd.value_or(Slurmd()).state; }
  void setFault() { setCondition("True"); }

  Worker worker() {
    const std::scoped_lock lock(mutex_);
    return worker_;
  }
  void setWorker(const Worker& worker) {
    const std::scoped_lock lock(mutex_);
    worker_ = worker;
  }
  /// Lets the repair end, and returns when the controller has acted on the worker's new pod.
  void finishRepair() {
    eventually("the reboot", [&] { return machine().rebootRequests() == 1; });
    setCondition("False");
    eventually("the end", [&] { return repair().phase == RepairPhase::Succeeded; });
    const int reads = worker().reads;
    startWorker();
    eventually("a look at the new pod", [&] { return worker().reads > reads; });
  }
  std::vector<std::string> updates() const { return server_.posts(); }

 private:
  static std::string decoded(std::string_view part) {
    std::string text(part);
    std::ranges::replace(text, '-', '+');
    std::ranges::replace(text, '_', '/');
    return io::decodeBase64(text.append((4 - (text.size() % 4)) % 4, '='));
  }
  static bool isRoots(std::string_view token) {
    if (!consume(token, "Bearer ") || token.find_first_of("+/=") != std::string_view::npos)
      return false;
    const auto parts = split(token, '.');
    const std::vector<unsigned char> signedPart(token.begin(), token.begin() + token.rfind('.'));
    std::array<unsigned char, 32> mac{};
    HMAC(EVP_sha256(), "the key", 7, signedPart.data(), signedPart.size(), mac.data(), nullptr);
    const JsonDocument claims = json(decoded(parts.at(1)));
    return decoded(parts.at(2)) == std::string(mac.begin(), mac.end()) &&
           json(decoded(parts.at(0)))["alg"].text() == "HS256" && claims["sun"].text() == "root" &&
           claims["exp"].integer() > std::time(nullptr);
  }
  std::pair<int, std::string> serve(const Loopback::Call& call) {
    const std::scoped_lock lock(mutex_);
    if (!isRoots(call.authorization)) return {401, "Authentication failure"};
    if (call.path != "/slurm/v0.0.44/node/worker-0") return {404, "Unable find requested URL"};
    if (!worker_.isReachable)
      return {500, R"({"nodes": [], "errors": [{"description": "Failure to query node worker-0",
                       "error": "Unable to contact slurm controller"}]})"};
    if (call.method == "POST") {
      const Json update = Json::parse(call.body);
      worker_.reason = update["state"] == Json{"DRAIN"} ? update.at("reason") : "";
      return {200, R"({"errors": []})"};
    }
    ++worker_.reads;
    Json node{{"state", {worker_.base, "DYNAMIC_NORM"}}, {"reason", worker_.reason}};
    if (!worker_.reason.empty()) node["state"].push_back("DRAIN");
    return {200, dump({{"nodes", Json::array({node})}, {"errors", Json::array()}})};
  }

  std::mutex mutex_;
  Worker worker_;
  Loopback server_{[this](const Loopback::Call& call) { return serve(call); }};
};

TEST_F(Soperator, AWorkerIsDrainedInSlurmFirstAndUndrainedAfterTheTest) {
  const Pod first = pod();
  setFault();
  eventually("the drain", [&] { return shownState() == "MIXED+DYNAMIC_NORM+DRAIN"; });
  EXPECT_THAT(worker().reason, StartsWith("farrier: condition AMDGPUUnhealthy"));
  awaitReason("default/worker-0");

  setWorker({.reason = "gres/gpu count reported lower than configured (1 < 2)"});
  eventually("Farrier's reason", [&] { return worker().reason.starts_with("farrier:"); });

  setWorker({.reason = worker().reason, .isReachable = false});
  eventually("the state to be withdrawn", [&] { return shownState().empty(); });
  EXPECT_TRUE(pod().meta.uid == first.meta.uid && !pod().terminating);

  setWorker({.base = "IDLE", .reason = worker().reason});
  finishRepair();
  eventually("the undrain", [&] { return worker().reason.empty(); });
  EXPECT_THAT(updates(), ElementsAre(HasSubstr(R"(["DRAIN"])"), HasSubstr(R"(["DRAIN"])"),
                                     R"({"state":["UNDRAIN"]})"));
  // Soperator deletes a Node that has either of these.
  EXPECT_THAT(
      kubectl({"get", "node", kNode, "-o", "json"}).output,
      AllOf(Not(HasSubstr("HardwareIssuesSuspected")), Not(HasSubstr("NebiusMaintenance"))));
}

TEST_F(Soperator, AnAdministratorsDrainIsLeftAlone) {
  setWorker({.base = "IDLE", .reason = "ticket 4711"});
  setFault();
  finishRepair();
  EXPECT_THAT(updates(), IsEmpty());
}

}  // namespace
}  // namespace farrier::testing
