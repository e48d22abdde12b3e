#include "cli/slurm/look.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/cluster.h"
#include "cli/slurm/job.h"
#include "cli/slurm/nodes.h"
#include "slurm/findings.h"
#include "slurm/objects.h"
#include "slurm/words.h"
#include "view/node_detail.h"
#include "view/node_state.h"
#include "view/overview.h"

namespace farrier::cli {
namespace {

/// The first words of the commands that a Slurm cluster has no use for.
bool needsKubernetes(std::string_view line) {
  return std::ranges::any_of(
      std::array{"farrier rma", "farrier test", "farrier init", "farrier certificate", "helm ",
                 "farrier intake repair", "farrier intake waive", "--watch"},
      [&](const char* command) { return line.contains(command) && line.contains(" # "); });
}

view::Document inSlurmWords(view::Document document) {
  const auto reword = [](std::vector<std::string>& lines) {
    std::erase_if(lines, needsKubernetes);
    for (std::string& line : lines) line = slurm::inSlurmWords(std::move(line));
  };
  document.title = slurm::inSlurmWords(std::move(document.title));
  reword(document.lead);
  for (view::Document::Section& section : document.sections) {
    reword(section.lines);
    for (auto& row : section.table) reword(row);
  }
  return document;
}

Result<slurm::NodeRecord> readLocalRecord(const slurm::Files& files) {
  const auto text = io::readFile(files.record());
  if (!text) return std::unexpected(text.error());
  auto record = slurm::decodeRecord(*text);
  if (!record)
    return fail("cannot use {}, because {}", files.record().string(), record.error().message);
  if (auto& whole = *record) return std::move(*whole);
  return fail("{} is damaged", files.record().string());
}

view::NodeDetail detailOf(const slurm::NodeRecord& record, const slurm::Findings& findings) {
  view::NodeDetail detail{record.gpuNode.value_or(GpuNode()), findings.report, record.remediations,
                          record.tests};
  const auto policies = slurm::parsePolicies(io::readValue(findings.policyFile));
  if (policies && policies->contains(detail.gpuNode.status.policy))
    detail.policy = policies->at(detail.gpuNode.status.policy);
  detail.usage = findings.usage;
  detail.gpuNode.isUnderSlurm = true;
  const auto output = slurm::outputOf(io::run(slurm::listJobs()));
  if (const auto jobs = output ? slurm::parseJobs(*output) : fail("")) {
    detail.jobs = slurm::objectsOf({.name = findings.node}, *jobs, {}, findings.report, 0).pods;
  }
  detail.normalize(slurm::kOwnNamespace);
  return detail;
}

Result<Shown> explainLocalNode(const slurm::Files& files, const slurm::Findings& findings,
                               const Output& output, Time now) {
  const auto record = readLocalRecord(files);
  if (!record) return std::unexpected(record.error());
  const view::NodeDetail detail = detailOf(*record, findings);
  std::vector<std::string> warnings;
  if (now >= findings.validUntil) warnings.emplace_back("The agent is not running.");
  if (!detail.jobs)
    warnings.emplace_back("slurmctld cannot be reached, so Farrier changes nothing.");
  if (output.isData()) {
    Json json = view::asJson(detail);
    if (!warnings.empty()) json["warnings"] = warnings;
    return Shown{output.encode(json)};
  }
  view::Document document = view::documentOf(detail, now);
  std::erase_if(document.lead, [](const std::string& line) { return line.contains("list pods"); });
  for (const std::string& warning : warnings)
    document.lead.insert(document.lead.begin(), "WARNING: " + warning);
  return Shown{view::asText(inSlurmWords(std::move(document)), output.screen)};
}

view::Document documentOfRemote(const slurm::SlurmNode& node, Time now) {
  const auto gpuNode = gpuNodeOf(node, now);
  view::Document document{
      .title =
          fmt::format("{}: {}", node.name, gpuNode ? join(view::statesOf(*gpuNode)) : "Unknown")};
  document.lead = {
      gpuNode ? view::explanationOf(*gpuNode) : "No agent with a --policy has written to Slurm.",
      fmt::format("Slurm shows it as {}{}.", join({node.states.begin(), node.states.end()}, "+"),
                  node.reason.empty() ? "" : ", with the reason \"" + node.reason + "\"")};
  view::Document::Section& next = document.sections.emplace_back("What to run next");
  const auto policy = policyOf(node);
  for (const auto& [command, effect] :
       gpuNode ? view::nextStepsFor(*gpuNode, policy ? &*policy : nullptr)
               : std::vector<view::NextStep>())
    next.line("  {}  # {}", command, effect);
  next.line("  ssh {0} farrier explain {0}  # shows its faults, repairs and tests", node.name);
  return inSlurmWords(std::move(document));
}

/// What keeps Farrier from doing its work on the node, as the words before and after the nodes'
/// names.
std::vector<std::pair<std::string_view, std::string>> obstaclesOn(const slurm::SlurmNode& node,
                                                                  Time now) {
  std::vector<std::pair<std::string_view, std::string>> obstacles;
  if (const auto extra = slurm::withNote(node.extra, {}); !extra)
    obstacles.emplace_back("Farrier can neither show nor drain", extra.error().message + ".");
  const slurm::Note note = slurm::noteOf(node).value_or(std::nullopt).value_or(slurm::Note());
  if (!note.policyProblem.empty())
    obstacles.emplace_back("Farrier changes nothing on", note.policyProblem);
  if (!note.rebootProblem.empty())
    obstacles.emplace_back("Farrier cannot reboot", note.rebootProblem);
  if (view::obstacleToRepair(gpuNodeOf(node, now).value_or(GpuNode())) == "BreakerTripped")
    obstacles.emplace_back("The breaker keeps Farrier from draining",
                           "look for a cause that they share. To let Farrier repair them, raise "
                           "remediation.breaker.threshold in the policy.");
  return obstacles;
}

std::vector<std::string> warningsAboutNodes(const std::vector<slurm::SlurmNode>& nodes, Time now) {
  std::map<std::pair<std::string_view, std::string>, std::vector<std::string>> nodesByObstacle;
  for (const slurm::SlurmNode& node : nodes) {
    for (auto& obstacle : obstaclesOn(node, now))
      nodesByObstacle[std::move(obstacle)].push_back(node.name);
  }
  std::vector<std::string> warnings;
  warnings.reserve(nodesByObstacle.size());
  for (const auto& [obstacle, names] : nodesByObstacle)
    warnings.push_back(fmt::format("{} {}: {}", obstacle.first, someOf(names), obstacle.second));
  return warnings;
}

struct Watched {
  std::vector<GpuNode> gpuNodes;
  std::vector<FleetPolicy> policies;
  std::vector<std::string> unwatched;
};

Watched watchedAmong(const std::vector<slurm::SlurmNode>& nodes, Time now) {
  Watched watched;
  for (const slurm::SlurmNode& node : nodes) {
    auto gpuNode = gpuNodeOf(node, now);
    if (!gpuNode && slurm::withNote(node.extra, {})) watched.unwatched.push_back(node.name);
    if (!gpuNode || !view::isShown(*gpuNode)) continue;
    // No tripped breaker is listed here to stand for its nodes, so each of them is urgent.
    if (view::obstacleToRepair(*gpuNode) == "BreakerTripped")
      gpuNode->status.reason.arguments.erase("whyCode");
    const auto isIts = [&](const FleetPolicy& each) {
      return each.meta.name == gpuNode->status.policy;
    };
    if (std::ranges::none_of(watched.policies, isIts)) {
      if (auto policy = policyOf(node)) watched.policies.push_back(std::move(*policy));
    }
    watched.gpuNodes.push_back(std::move(*gpuNode));
  }
  return watched;
}

}  // namespace

Result<Shown> slurmStatus(const std::string& hostList, const Output& output, Time now) {
  auto nodes = readSlurmNodes(hostList);
  if (!nodes) return std::unexpected(nodes.error());
  std::erase_if(*nodes, [&](const slurm::SlurmNode& node) {
    return hostList.empty() && node.gpus == 0 && !gpuNodeOf(node, now);
  });
  const auto warnings = warningsAboutNodes(*nodes, now);
  const auto [gpuNodes, policies, unwatched] = watchedAmong(*nodes, now);
  const view::Fleet fleet{.policies = pointersTo(policies), .nodes = pointersTo(gpuNodes)};
  if (output.isData()) {
    Json json = view::asJson(fleet, now);
    if (!unwatched.empty()) json["unwatched"] = unwatched;
    if (!warnings.empty()) json["warnings"] = warnings;
    for (Json& item : json["needsPerson"]) {
      for (Json& step : item["next"]) step["command"] = slurm::inSlurmWords(step["command"]);
    }
    return Shown{output.encode(json)};
  }
  std::string text;
  for (const std::string& warning : warnings)
    text += view::paragraph("WARNING: " + warning, output.screen) + "\n";
  if (!gpuNodes.empty())
    text += slurm::inSlurmWords(view::describe(fleet, now, output.isWide(), output.screen));
  if (gpuNodes.empty() || !unwatched.empty())
    text += view::paragraph(
        fmt::format("No agent with a --policy has written to Slurm{}. A policy in mode Observe is "
                    "enough for that.",
                    unwatched.empty() ? "" : " for " + someOf(unwatched)),
        output.screen);
  return Shown{text};
}

Result<Shown> slurmExplain(const std::string& name, const slurm::Files& files, const Output& output,
                           Time now) {
  if (std::string_view id = name; consume(id, "job/")) return explainSlurmJob(id, output, now);
  if (name.empty()) return fail("give a node's name, a host list or job/ID");
  if (const auto findings = slurm::decodeFindings(io::readValue(files.findings()));
      findings.node == name)
    return explainLocalNode(files, findings, output, now);
  if (output.isData()) return slurmStatus(name, output, now);
  const auto nodes = readSlurmNodes(name);
  if (!nodes) return std::unexpected(nodes.error());
  std::vector<std::string> pages;
  for (const slurm::SlurmNode& node : *nodes)
    pages.push_back(view::asText(documentOfRemote(node, now), output.screen));
  return Shown{join(pages, "\n")};
}

Result<Shown> slurmReport(const std::string& name, const slurm::Files& files) {
  const auto record = readLocalRecord(files);
  const GpuTest* found = nullptr;
  const std::vector<GpuTest> tests = record ? record->tests : std::vector<GpuTest>();
  for (const GpuTest& test : tests) {
    if (test.meta.name == name || test.spec.nodeName == name) found = &test;
  }
  if (found == nullptr)
    return fail(
        "this host has no such test. Under Slurm, run `farrier report NODE` or `farrier report "
        "TEST` on the node that was tested");
  Shown shown{.status = 2};
  const std::string log = io::readValue(files.logOf(found->meta.name));
  for (const std::string_view line : split(log, '\n')) shown.text += printable(line) + "\n";
  if (found->status.verdict == Verdict::Passed) shown.status = 0;
  if (found->status.verdict == Verdict::Failed) shown.status = 1;
  return shown;
}

}  // namespace farrier::cli
