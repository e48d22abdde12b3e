#include "cli/jobs.h"

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/lease.h"
#include "model/selector.h"
#include "view/job_document.h"

namespace farrier::cli {
namespace {

/// The runs of the jobs with this name, oldest first.
kube::ApiResult<std::vector<JobRecord>> runsOf(const Context& context, const std::string& name) {
  auto runs =
      context.cluster.list<JobRecord>(isObjectName(lowercase(name)) ? "status.name=" + name : "");
  // Kubernetes 1.30 cannot select by a field of a custom resource.
  if (!runs && runs.error().status == 400) runs = context.cluster.list<JobRecord>();
  if (!runs) return runs;
  std::erase_if(*runs, [&](const JobRecord& each) {
    return each.status.name != name || (!context.ns.empty() && each.status.ns != context.ns);
  });
  std::ranges::sort(*runs, {}, [](const JobRecord& each) { return each.status.startedAt; });
  return runs;
}

Result<JobRecord> latestOf(const Context& context, const std::string& name,
                           const kube::ApiResult<std::vector<JobRecord>>& runs) {
  if (!runs) return fail("{}", runs.error().message);
  std::set<std::string> namespaces;
  for (const JobRecord& run : *runs) namespaces.insert(run.status.ns);
  if (namespaces.size() > 1)
    return fail("the namespaces {} each have a job named \"{}\"; choose one with -n",
                someOf({namespaces.begin(), namespaces.end()}), name);
  if (!runs->empty()) return runs->back();
  std::vector<std::string> known;
  std::ignore = context.cluster.forEach({JobRecord::kResource}, [&](JsonView item) {
    if (context.ns.empty() || item["status"]["namespace"].text() == context.ns)
      known.push_back(item["status"]["name"].string());
  });
  return fail("Farrier has no record of a GPU job named \"{}\"{}{}", name,
              context.ns.empty() ? "" : " in namespace " + context.ns,
              suggestion(name, known,
                         "; `kubectl get jobrecords` lists the jobs that have run in the last 14 "
                         "days, under the name of their JobSet if they have one"));
}

Result<Shown> showEventsOf(const Context& context, const std::string& name,
                           const std::string& refusal) {
  if (context.ns.empty())
    return fail("{}. To see Farrier's Events on the job instead, give its namespace with -n",
                refusal);
  std::multimap<std::string, std::pair<std::string, std::string>> events;
  // `kubectl describe` reads Events from this group, so an owner is most likely to have that right.
  constexpr Resource kCoreEvent{"v1", "Event", "events"};
  const auto listed = context.cluster.forEach({kCoreEvent, "", context.ns}, [&](JsonView event) {
    if (event["reportingComponent"].text() == "farrier.dev/controller" &&
        event["involvedObject"]["name"].text() == name)
      events.insert(
          {event["eventTime"].string(), {event["reason"].string(), event["message"].string()}});
  });
  if (!listed) return fail("{}", listed.error().message);
  Table table{{"TIME", "REASON", "NOTE"}};
  Json list = Json::array();
  for (const auto& [time, event] : events) {
    table.push_back({describeTime(parseTime(time).value_or(Time())), event.first, event.second});
    list.push_back({{"time", time}, {"reason", event.first}, {"note", event.second}});
  }
  if (context.output.isData()) return Shown{context.output.encode({{"events", list}})};
  const char* lead =
      events.empty()
          ? "You may not read JobRecords, and the job has no Event from Farrier. "
            "Kubernetes deletes Events after about an hour."
          : "You may not read JobRecords, so these are only Farrier's Events on the job.";
  return Shown{view::asText({fmt::format("Job {}/{}", context.ns, name), {{"", {}, table}}, {lead}},
                            context.output.screen)};
}

std::map<std::string, NodeReportStatus> reportsFor(const JobRecordStatus& job,
                                                   kube::Connection& cluster) {
  std::vector<kube::Request> reads;
  for (const std::string& node : job.endedAt ? std::vector<std::string>() : job.latestNodes())
    reads.push_back(kube::get(NodeReport::kResource, {node}));
  std::map<std::string, NodeReportStatus> reports;
  for (const kube::Reply& reply : cluster.callAll(std::move(reads))) {
    if (!reply) continue;
    auto report = fromJson<NodeReport>(reply->root());
    reports[report.meta.name].ranks = std::move(report.status.ranks);
  }
  return reports;
}

}  // namespace

std::optional<std::string> jobIn(std::string_view operand) {
  const auto slash = operand.find('/');
  const std::string kind = lowercase(operand.substr(0, std::min(slash, operand.find('.'))));
  const bool isJob = kind.ends_with("job") || kind.ends_with("jobs") || kind.starts_with("jobset");
  if (slash == std::string_view::npos || !isJob) return std::nullopt;
  return std::string(operand.substr(slash + 1));
}

Result<JobRecord> findJob(const Context& context, const std::string& name) {
  return latestOf(context, name, runsOf(context, name));
}

Result<Shown> explainJob(const Context& context, const std::string& name) {
  const auto runs = runsOf(context, name);
  if (!runs && runs.error().status == 403) return showEventsOf(context, name, runs.error().message);
  const auto record = latestOf(context, name, runs);
  if (!record) return std::unexpected(record.error());
  const JobRecordStatus& job = record->status;
  if (context.output.isData()) {
    Json json = toJson(job);
    json.update({{"record", record->meta.name},
                 {"state", view::stateOf(job)},
                 {"nodes", job.latestNodes()}});
    return Shown{context.output.encode(json)};
  }
  view::Document page = view::documentOf(job, reportsFor(job, context.cluster), context.loop.now());
  if (runs->size() > 1)
    page.lead.push_back(
        fmt::format("This is the latest of {} jobs with this name. `kubectl get "
                    "jobrecords` has the verdicts on the others.",
                    runs->size()));
  if (const std::string problem = controllerWarning(context.cluster); !problem.empty())
    page.lead.push_back(fmt::format("WARNING: {} This record may be out of date.", problem));
  return Shown{view::asText(page, context.output.screen)};
}

}  // namespace farrier::cli
