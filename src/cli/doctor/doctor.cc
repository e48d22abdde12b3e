#include "cli/doctor/doctor.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "view/document.h"

namespace farrier::cli {
namespace {

std::string scopeOf(const Survey& survey) {
  std::int64_t gpus = 0;
  for (const SeenNode* node : survey.gpuNodes()) gpus += node->gpus;
  const std::string nodes =
      survey.nodes
          ? fmt::format(" has {} with {}", counted(std::ssize(survey.gpuNodes()), "GPU node"),
                        counted(gpus, "GPU"))
          : " is reachable";
  return fmt::format("Kubernetes {}{}. Farrier is {}.", survey.version, nodes,
                     survey.farrier ? "installed in " + survey.ns : "not installed");
}

std::string tallyOf(const Survey& survey, const Diagnosis& found) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::Problem, Severity::Warning, Severity::Note}) {
    const auto count = std::ranges::count(found, severity, &Finding::severity);
    if (count > 0) parts.push_back(counted(count, lowercase(nameOf(severity))));
  }
  return fmt::format("Found {}{}. Nothing was changed.", parts.empty() ? "nothing" : join(parts),
                     survey.unseen.empty() ? "" : ", but could not check everything");
}

std::string describeDiagnosis(const Survey& survey, const Diagnosis& found, const Output& output) {
  constexpr std::int64_t kMostOfOneCheck = 10;
  const Screen& screen = output.screen;
  std::string text = view::paragraph(scopeOf(survey), screen);
  std::map<std::string, std::int64_t> counts;
  for (const Finding& finding : found) {
    if (++counts[finding.check] > kMostOfOneCheck && !output.isWide()) continue;
    text += fmt::format(
        "\n{}: {} ({})\n", screen.styled(nameOf(finding.severity)),
        screen.styled(finding.node.empty() ? "the cluster" : printable(finding.node), true),
        finding.check);
    text += view::paragraph("  " + finding.message, screen) +
            view::paragraph("  Next: " + finding.next, screen);
  }
  for (const auto& [check, count] : counts) {
    if (count > kMostOfOneCheck && !output.isWide())
      text += fmt::format("\nThere are {} more {} findings. `-o wide` lists them.\n",
                          count - kMostOfOneCheck, check);
  }
  if (!survey.unseen.empty()) text += "\n" + screen.styled("Could not check", true) + "\n";
  for (const auto& [what, why] : survey.unseen)
    text += view::paragraph(fmt::format("  {}: {}", what, why), screen);
  return text + "\n" + view::paragraph(tallyOf(survey, found), screen);
}

Json jsonOfDiagnosis(const Survey& survey, const Diagnosis& found) {
  Json json{{"installed", survey.farrier.has_value()},
            {"findings", Json::array()},
            {"unseen", Json::array()}};
  if (survey.nodes) json["gpuNodes"] = survey.gpuNodes().size();
  for (const auto& [severity, check, node, message, next] : found) {
    Json& entry = json["findings"].emplace_back(Json{
        {"severity", nameOf(severity)}, {"check", check}, {"message", message}, {"next", next}});
    if (!node.empty()) entry["node"] = node;
  }
  for (const auto& [what, why] : survey.unseen)
    json["unseen"].push_back({{"what", what}, {"why", why}});
  return json;
}

}  // namespace

Diagnosis diagnose(const Survey& survey) {
  Diagnosis found;
  checkFarrier(survey, found);
  checkRepairs(survey, found);
  checkNodes(survey, found);
  checkIdleGpus(survey, found);
  checkSlurm(survey, found);
  std::multimap<std::pair<Severity, std::string>, Finding> ordered;
  for (const Finding& finding : found)
    ordered.emplace(std::pair(finding.severity, finding.node), finding);
  const auto findings = ordered | std::views::values;
  return {findings.begin(), findings.end()};
}

Shown showDiagnosis(const Survey& survey, const Output& output) {
  const Diagnosis found = diagnose(survey);
  const bool hasProblem = !found.empty() && found.front().severity != Severity::Note;
  const int ifWell = survey.unseen.empty() ? 0 : 2;
  return {output.isData() ? output.encode(jsonOfDiagnosis(survey, found))
                          : describeDiagnosis(survey, found, output),
          hasProblem ? 1 : ifWell};
}

Result<Shown> doctor(const Context& context) {
  auto survey = surveyNodes(context);
  if (!survey) return std::unexpected(survey.error());
  surveyTheRest(context, *survey);
  return showDiagnosis(*survey, context.output);
}

}  // namespace farrier::cli
