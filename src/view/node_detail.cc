#include "view/node_detail.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "view/gpu_comparison.h"
#include "view/overview.h"
#include "view/why_no_action.h"

namespace farrier::view {
namespace {

template <class T>
Json namedStatus(const T& object) {
  Json json = toJson(object.status);
  json["name"] = object.meta.name;
  return json;
}

}  // namespace

const GpuTest* NodeDetail::repairTest() const {
  if (incidents.empty()) return nullptr;
  return findBy(
      tests, [](const GpuTest& test) { return test.meta.name; },
      incidents.front().status.validation.test);
}

void NodeDetail::normalize(std::string_view ownNamespace) {
  std::ranges::sort(incidents, std::greater(),
                    [](const Remediation& each) { return each.spec.incident; });
  std::ranges::sort(tests, std::greater(), [](const GpuTest& each) { return each.meta.createdAt; });
  if (report)
    report->status.faults = withOverrides(report->status.faults, gpuNode.status.faultOverrides);
  if (!jobs) return;
  std::erase_if(*jobs, [&](const Pod& pod) {
    return !pod.usesGpu || pod.isFinished() || pod.isTestPod(ownNamespace);
  });
}

Json asJson(const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  Json json = jsonOfNode(detail.gpuNode);
  json["remediations"] = Json::array();
  json["next"] = asJson(nextStepsFor(detail));
  if (detail.report) {
    json["faults"] = toJson(detail.report->status.faults);
    json["devices"] = asJson(compareGpus(detail));
  }
  if (!status.history.empty()) json["history"] = toJson(status.history);
  if (!status.outages.empty()) json["outages"] = toJson(status.outages);
  if (status.intake) json["intake"] = toJson(*status.intake);
  if (status.idleCheck) json["idleCheck"] = toJson(*status.idleCheck);
  if (status.power) json["power"] = toJson(*status.power);
  if (status.rmaSince) json["rmaSince"] = formatTime(*status.rmaSince);
  if (const GpuTest* test = detail.repairTest()) json["test"] = namedStatus(*test);
  for (const Remediation& incident : detail.incidents)
    json["remediations"].push_back(namedStatus(incident));
  for (const auto& [subject, reason] : whyNoAction(detail)) json["whyIdle"][subject] = reason;
  if (!detail.jobs) return json;
  Json& jobs = json["jobs"] = Json::array();
  for (const Pod& pod : *detail.jobs)
    jobs.push_back({{"namespace", pod.meta.ns}, {"name", pod.meta.name}, {"job", pod.job}});
  return json;
}

}  // namespace farrier::view
