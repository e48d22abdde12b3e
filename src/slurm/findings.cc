#include "slurm/findings.h"

#include <nlohmann/json.hpp>

#include "decide/situation.h"

namespace farrier::slurm {

Findings findingsOf(const decide::Snapshot& snapshot, Time now) {
  const decide::Situation at(snapshot, now);
  Findings findings{.node = at.name,
                    .faults = at.isFaulty() ? decide::summarise(at.everyCause()) : "",
                    .whyUnknown = at.whyUnknown,
                    .report = *at.report};
  // A failed test leaves no fault behind. It is not reported as one either, or a prolog would undo
  // a person's resume before the agent has seen it.
  if (findings.whyUnknown.empty() && (at.node->isTainted() || at.node->hasTaint(kIntakeTaintKey)))
    findings.whyUnknown = "Farrier keeps it out of service until it passes a test";
  // Every user can read the file, and the name of a file of evidence is what guards it.
  findings.report.status.evidence.clear();
  return findings;
}

std::string encode(const Findings& findings) {
  Json status = toJson(findings.report.status);
  status["usage"] = toJson(findings.usage);
  return dump({{"node", findings.node},
               {"validUntil", formatTime(findings.validUntil)},
               {"faults", findings.faults},
               {"whyUnknown", findings.whyUnknown},
               {"policyFile", findings.policyFile},
               {"status", status}});
}

Findings decodeFindings(std::string_view text) {
  const JsonDocument json = JsonDocument::parse(text).value_or(JsonDocument());
  return {.node = json["node"].string(),
          .validUntil = parseTime(json["validUntil"].text()).value_or(Time()),
          .faults = json["faults"].string(),
          .whyUnknown = json["whyUnknown"].string(),
          .report = fromJson<NodeReport>(json.root()),
          .usage = fromJson<NodeUsage>(json.root()).usage,
          .policyFile = json["policyFile"].string()};
}

}  // namespace farrier::slurm
