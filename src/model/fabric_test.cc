#include "model/fabric_test.h"

#include <set>

#include "base/text.h"

namespace farrier {

std::vector<std::string> FabricTestSpec::everyNode() const {
  std::set all(nodeNames.begin(), nodeNames.end());
  all.insert(provenNodes.begin(), provenNodes.end());
  return {all.begin(), all.end()};
}

std::string FabricMember::domain() const {
  if (!clique.empty()) return "clique " + clique;
  return rack.empty() ? "" : "rack " + rack;
}

const FabricFinding* FabricTestStatus::findingAbout(const std::string& node) const {
  const auto found = std::ranges::find_if(
      findings, [&](const FabricFinding& finding) { return contains(finding.nodes, node); });
  return found == findings.end() ? nullptr : &*found;
}

// The uid keeps these apart from those of an earlier FabricTest with the same name.
std::string FabricTest::meetingOf(std::int64_t trial) const {
  return fmt::format("{}-{}", shortHash(meta.uid), trial);
}

std::string FabricTest::testOf(std::int64_t trial, std::int64_t member) const {
  return derivedName(meta.name, fmt::format("{}-{}", meetingOf(trial), member));
}

}  // namespace farrier
