#include "cli/explain.h"

#include <nlohmann/json.hpp>

#include "cli/cluster.h"
#include "cli/story.h"

namespace farrier::cli {
namespace {

Result<Story> gather(kube::Connection& cluster, const std::string& node) {
  auto record = findRecord(cluster, node);
  if (!record) return std::unexpected(record.error());
  auto report = find<NodeReport>(cluster, node);
  if (!report) return std::unexpected(report.error());
  auto incidents = cluster.list<Remediation>();
  if (!incidents) return fail("{}", incidents.error().message);
  std::erase_if(*incidents, [&](const Remediation& each) { return each.spec.nodeName != node; });
  std::ranges::sort(*incidents, std::greater(),
                    [](const Remediation& each) { return each.spec.incident; });

  Story story{std::move(*record), std::move(*report), std::move(*incidents)};
  if (auto& stored = story.report) {
    stored->status.faults =
        withOverrides(stored->status.faults, story.record.status.faultOverrides);
  }
  if (story.incidents.empty() || story.incidents.front().status.test.empty()) return story;
  auto test = find<GpuTest>(cluster, story.incidents.front().status.test);
  if (!test) return std::unexpected(test.error());
  story.test = std::move(*test);
  return story;
}

template <class T>
Json namedStatus(const T& object) {
  Json json = toJson(object.status);
  json["name"] = object.meta.name;
  return json;
}

Json asJson(const Story& story) {
  const GpuNodeStatus& status = story.record.status;
  Json json{{"name", story.record.meta.name},
            {"phase", nameOf(status.phase)},
            {"reason", status.reason},
            {"remediations", Json::array()}};
  if (!status.policy.empty()) json["policy"] = status.policy;
  if (story.report) json["faults"] = toJson(story.report->status.faults);
  if (!status.history.empty()) json["history"] = toJson(status.history);
  if (status.intake) json["intake"] = toJson(*status.intake);
  if (status.idleCheck) json["idleCheck"] = toJson(*status.idleCheck);
  if (status.power) json["power"] = toJson(*status.power);
  if (status.rmaSince) json["rmaSince"] = formatTime(*status.rmaSince);
  if (story.test) json["test"] = namedStatus(*story.test);
  for (const Remediation& incident : story.incidents)
    json["remediations"].push_back(namedStatus(incident));
  return json;
}

}  // namespace

Result<int> explain(kube::Connection& cluster, const std::string& node, bool json) {
  const auto story = gather(cluster, node);
  if (!story) return std::unexpected(story.error());
  fmt::print("{}",
             json ? dump(asJson(*story), 2) + "\n" : tell(*story, cluster.client().loop().now()));
  return 0;
}

}  // namespace farrier::cli
