#pragma once

#include "decide/fabric/isolation.h"
#include "model/fabric_test.h"

namespace farrier::decide {

/// Judges the speeds that a FabricTest's trials have measured. A later trial can change the usual
/// speed, and so the verdict on an earlier one.
class FabricEvidence {
 public:
  FabricEvidence(const FabricTestSpec& spec, const FabricTestStatus& status);

  /// Has two entries for each pair that has ended, one for each node.
  [[nodiscard]] std::vector<SideOutcome> ofNodes() const;
  /// The same for the pairs of racks or cliques among `nodes`. They have a single path.
  [[nodiscard]] std::vector<SideOutcome> ofRacks(const std::vector<std::string>& nodes) const;
  /// Why a trial of more than two nodes failed; empty if it did not.
  [[nodiscard]] std::string failureOfGroup(const Trial& trial) const;
  [[nodiscard]] const FabricMember& member(const std::string& name) const;
  /// Such as "rail 3", or "the sum within the node".
  [[nodiscard]] std::string describePath(const std::string& path) const;

 private:
  [[nodiscard]] std::string kindOf(const std::string& node, std::string_view path) const;
  [[nodiscard]] double usualSpeed(const std::string& node, std::string_view path) const;
  [[nodiscard]] std::vector<PathOutcome> pathsOf(const Trial& trial, std::size_t member) const;

  const FabricTestSpec& spec_;
  const FabricTestStatus& status_;
  std::map<std::string, const FabricMember*> members_;
  /// By `kindOf`.
  std::map<std::string, double> usualSpeeds_;
};

}  // namespace farrier::decide
