#include "controller/daemon.h"
#include "io/command_line.h"

namespace farrier {
namespace {

int run(int argc, char** argv) {
  controller::DaemonOptions options;
  controller::TestPodOptions& testPods = options.controller.testPods;
  io::CommandLine cli("farrier-controller",
                      "Decides for the fleet: taints, drains, reboots and tests faulty GPU nodes.");
  cli.add_option("--kubeconfig", options.connection.kubeconfig,
                 "Default: KUBECONFIG, ~/.kube/config, then the pod's service account");
  cli.add_option("--namespace", options.controller.ns, "For test pods and the Lease")
      ->capture_default_str();
  cli.add_option(
      "--listen", options.listen,
      "HOST:PORT for /metrics, /healthz, /readyz and the scheduler extender. Default: none");
  cli.add_option(
      "--dashboard", options.dashboard,
      "HOST:PORT for the dashboard, which has no login: keep it on 127.0.0.1. Default: none");
  cli.add_option("--own-image", testPods.ownImage,
                 "The image from which farrier-burn is copied into test pods. It must have "
                 "farrier-burn on its PATH. Default: --test-image, "
                 "or else farrier:VERSION");
  cli.add_option("--image-pull-secret", testPods.imagePullSecrets,
                 "A Secret for pulling the images of test pods");
  cli.add_option("--test-image", testPods.image,
                 "The image for a test that names no image. Default: the vendor's image for the "
                 "node's driver");
  cli.add_option("--test-image-registry", testPods.registry,
                 "A registry that mirrors the vendors' images");
  cli.add_option("--test-runtime-class", testPods.runtimeClass,
                 "The runtime class of test pods. Default: that of the node's device plugin");
  cli.add_flag("--leader-elect", options.leaderElect,
               "Act only while holding the Lease, so that several replicas can run");
  cli.add_option("--lease-seconds", options.leaseSeconds, "How long a dead leader keeps the Lease")
      ->check(CLI::Range(2, 600))
      ->capture_default_str();
  std::vector<std::string> disabled;
  const auto& features = controller::Features::kNames;
  cli.add_option(
         "--disable", disabled,
         "Features that no policy may turn on. The controller then needs no permissions for them")
      ->delimiter(',')
      ->check(CLI::IsMember(std::vector<std::string>(features.begin(), features.end())));
  std::vector<std::string> slurmClusters;
  cli.add_option("--soperator", slurmClusters,
                 "A SlurmCluster of Soperator's whose workers are drained in Slurm, as "
                 "NAMESPACE/NAME. Add =URL if its slurmrestd is not at the usual Service");
  std::string& webhook = options.controller.webhookUrl;
  cli.add_option("--webhook-url", webhook,
                 "Where to post what needs a person, such as a Slack incoming webhook")
      ->envname("FARRIER_WEBHOOK_URL");
  return cli.run(argc, argv, [&]() -> Result<int> {
    webhook = std::string(trim(webhook));
    if (!webhook.empty() && !webhook.starts_with("https://") && !webhook.starts_with("http://"))
      return fail("the webhook's URL must begin with https:// or http://");
    if (testPods.ownImage.empty() && testPods.image.empty())
      testPods.ownImage = fmt::format("farrier:{}", kVersion);
    for (const std::string& text : slurmClusters) {
      const auto cluster = controller::SlurmCluster::parse(text);
      if (!cluster) return std::unexpected(cluster.error());
      options.controller.soperator.push_back(*cluster);
    }
    options.controller.features = controller::Features::without(disabled);
    return controller::runDaemon(options);
  });
}

}  // namespace
}  // namespace farrier

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::run, argc, argv);
}
