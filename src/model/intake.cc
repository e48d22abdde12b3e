#include "model/intake.h"

#include "base/text.h"

namespace farrier {
namespace {

/// Returns the serial numbers, sorted. The two dies of a board share one serial number.
std::vector<std::string> serialsOf(const std::vector<Gpu>& gpus) {
  std::vector<std::string> serials;
  for (const Gpu& gpu : gpus) {
    if (gpu.driver != "vfio-pci") serials.push_back(gpu.serial);
  }
  std::ranges::sort(serials);
  return serials;
}

std::vector<std::string> without(const std::vector<std::string>& all,
                                 const std::vector<std::string>& others) {
  std::vector<std::string> left;
  std::ranges::set_difference(all, others, std::back_inserter(left));
  return left;
}

}  // namespace

const IntakeFailure* Intake::fabricFailure() const {
  const auto found = std::ranges::find_if(failures, [](const IntakeFailure& failure) {
    return failure.step == IntakeStep::Fabric && failure.cause != kNoPartner;
  });
  return found == failures.end() ? nullptr : &*found;
}

std::vector<std::string> Intake::goodRails() const {
  std::vector<std::string> good;
  for (const Pairing& pairing : pairings) {
    for (const RailResult& result : pairing.rails) {
      if (result.verdict == Verdict::Passed) good.push_back(result.rail);
    }
  }
  return good;
}

bool Intake::hasPassedFabric() const {
  const auto good = goodRails();
  return passedCollective ||
         (!rails.empty() && std::ranges::all_of(rails, [&](const std::string& rail) {
           return contains(good, rail);
         }));
}

std::string differenceInSerials(const std::vector<Gpu>& tested, const std::vector<Gpu>& present) {
  const auto before = serialsOf(tested);
  const auto now = serialsOf(present);
  if (before.empty() || before.front().empty()) return "a GPU that was tested has no serial";
  if (now.empty()) return "the node reports no GPU";
  if (now.front().empty()) return "a GPU of the node reports no serial";
  std::vector<std::string> parts;
  if (const auto added = without(now, before); !added.empty())
    parts.push_back(fmt::format("the node has the untested {}", join(added)));
  if (const auto gone = without(before, now); !gone.empty())
    parts.push_back(fmt::format("it lacks the tested {}", join(gone)));
  return join(parts, "; ");
}

std::optional<Time> Intake::lastFaultAt() const {
  constexpr auto kCausesThatAreNoFault = std::to_array<std::string_view>(
      {kNoPartner, "Inconclusive", "TimedOut", "HealthUnknown", "InUse"});
  std::optional<Time> last;
  for (const IntakeFailure& failure : failures) {
    if (!contains(kCausesThatAreNoFault, failure.cause)) last = failure.time;
  }
  return last;
}

}  // namespace farrier
