#include "slurm/note.h"

#include "base/codec.h"
#include "base/text.h"

namespace farrier {

template <>
constexpr auto codec::kFields<slurm::Shares> = [](auto& shares, auto field) {
  field("drain", shares.drain);
  field("repairSlot", shares.repairSlot);
  field("testSlot", shares.testSlot);
};
template <>
constexpr auto codec::kFields<slurm::Claim> = [](auto& claim, auto field) {
  field("wanted", claim.wanted);
  field("since", claim.since);
};
template <>
constexpr auto codec::kFields<slurm::LogPosition> = [](auto& position, auto field) {
  field("bootId", position.bootId);
  field("cursor", position.cursor);
};
template <>
constexpr auto codec::kFields<slurm::Note> = [](auto& note, auto field) {
  field("pool", note.pool);
  field("domains", note.domains);
  field("held", note.held);
  field("claim", note.claim);
  field("faultSince", note.faultSince);
  field("keepsOut", note.keepsOut);
  field("until", note.until);
  field("knownGpus", note.knownGpus);
  field("cured", note.cured);
  field("policyProblem", note.policyProblem);
  field("mode", note.mode);
  field("repairs", note.repairs);
  field("takesIn", note.takesIn);
  field("rebootProblem", note.rebootProblem);
};

namespace slurm {
namespace {

constexpr const char* kNoteKey = "farrier";
constexpr std::int64_t kNoteFormat = 1;

}  // namespace

Result<std::optional<Note>> noteOf(const SlurmNode& node) {
  const JsonDocument extra = JsonDocument::parse(node.extra).value_or(JsonDocument());
  const JsonView json = extra[kNoteKey];
  if (!json.exists()) return std::nullopt;
  auto gpuNode = fromJson<GpuNode>(json);
  if (json["format"].integer() != kNoteFormat || !gpuNode.unknown.empty())
    return fail("the field Extra of {} is from a later release of Farrier", node.name);
  Note note{.status = std::move(gpuNode.status)};
  codec::read(json, note);
  return note;
}

Result<std::string> withNote(std::string_view extra, const Note& note) {
  const auto theirs = JsonDocument::parse(extra.empty() ? "{}" : extra);
  if (!theirs || !theirs->root().isObject())
    return fail(
        "the node's field Extra in Slurm has another tool's text, which is not a JSON object");
  Json json = Json::parse(theirs->root().source());
  Json& own = json[kNoteKey] = codec::write(note);
  own["format"] = kNoteFormat;
  own["status"] = toJson(note.status);
  return dump(json);
}

GpuNodeStatus summaryOf(const GpuNodeStatus& status) {
  constexpr std::size_t kLongestReason = 400;
  GpuNodeStatus summary{
      .phase = status.phase,
      .reason = {.code = status.reason.code, .text = shorten(status.reason.text, kLongestReason)},
      .policy = status.policy,
      .gpus = status.gpus,
      .incidents = status.incidents,
      .settledIncidents = status.settledIncidents,
      .hangs = status.hangs,
      .attention = status.attention,
      .dismissedAt = status.dismissedAt,
      .retestedAt = status.retestedAt};
  for (const auto& [name, value] : status.reason.arguments) {
    if (name == "notes" || name.ends_with("Code")) summary.reason.arguments[name] = value;
  }
  if (const auto& intake = status.intake)
    summary.intake = {.step = intake->step, .since = intake->since, .waived = intake->waived};
  return summary;
}

}  // namespace slurm
}  // namespace farrier
