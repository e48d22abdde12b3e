#include "sim/sim_pod.h"

template <>
farrier::sim::SimPod farrier::fromJson<farrier::sim::SimPod>(JsonView json) {
  sim::SimPod pod{fromJson<Pod>(json)};
  pod.job = json["metadata"]["labels"][sim::kJobLabel].text();
  pod.isIdleCheck = json["metadata"]["labels"][kPurposeLabel].text() == "IdleCheck";
  const auto containers = json["spec"]["containers"].items();
  if (containers.empty()) return pod;
  pod.container = containers.front()["name"].text();
  pod.image = containers.front()["image"].text();
  for (const char* part : {"command", "args"}) {
    for (const JsonView word : containers.front()[part].items()) pod.argv.push_back(word.string());
  }
  return pod;
}
