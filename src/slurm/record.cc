#include "slurm/record.h"

#include "base/codec.h"
#include "base/text.h"

namespace farrier {

template <>
constexpr auto codec::kFields<slurm::TestRun> = [](auto& run, auto field) {
  field("test", run.test);
  field("testUid", run.testUid);
  field("startedAt", run.startedAt);
  field("job", run.job);
  field("exitCode", run.exitCode);
  field("message", run.message);
};

namespace slurm {
namespace {

constexpr std::int64_t kRecordFormat = 1;

template <class T>
Json encodeObject(const T& object) {
  const Meta& meta = object.meta;
  return {
      {"metadata",
       {{"name", meta.name}, {"uid", meta.uid}, {"creationTimestamp", formatTime(meta.createdAt)}}},
      {"spec", toJson(object.spec)},
      {"status", toJson(object.status)}};
}

template <class T>
auto findNamed(std::vector<T>& objects, const Meta& meta) {
  return std::ranges::find_if(objects, [&](const T& each) { return each.meta.name == meta.name; });
}

/// Applies to a record each effect that only stores something.
class Writer {
 public:
  Writer(NodeRecord& record, Time now) : record_(record), now_(now) {}

  bool operator()(const auto& /*other*/) const { return false; }

  bool operator()(const decide::MarkNode& marks) const {
    marks.applyTo(record_.marks);
    return true;
  }
  bool operator()(const decide::SetCondition& set) const {
    auto& conditions = record_.marks.conditions;
    std::erase_if(conditions, [&](const NodeCondition& each) { return each.type == set.type; });
    if (set.condition) conditions.push_back(*set.condition);
    return true;
  }
  bool operator()(const decide::WriteOrders& update) const {
    if (!record_.gpuNode) return false;
    record_.gpuNode->spec.orders = update.orders;
    record_.gpuNode->spec.fenced = update.fenced;
    return true;
  }
  bool operator()(const decide::Create<GpuNode>& create) const {
    record_.gpuNode = created(create.object);
    return true;
  }
  bool operator()(const decide::WriteStatus<GpuNode>& update) const {
    record_.gpuNode = update.object;
    return true;
  }
  // A GPU's history spans nodes, and Slurm has no place for it.
  bool operator()(const decide::UpdateGpuRecords& update) const {
    record_.gpuNode = update.then;
    return true;
  }
  // The report stays in the test's log file.
  bool operator()(const decide::SaveTestReport& save) const {
    GpuTest test = save.test;
    test.status.reportBytes = 0;
    return replace(record_.tests, test);
  }
  bool operator()(const decide::Create<Remediation>& create) const {
    record_.remediations.push_back(created(create.object));
    return true;
  }
  bool operator()(const decide::Create<GpuTest>& create) const {
    record_.tests.push_back(created(create.object));
    return true;
  }
  bool operator()(const decide::WriteStatus<Remediation>& update) const {
    return replace(record_.remediations, update.object);
  }
  bool operator()(const decide::WriteStatus<GpuTest>& update) const {
    return replace(record_.tests, update.object);
  }
  bool operator()(const decide::Delete<Remediation>& deletion) const {
    record_.remediations.erase(findNamed(record_.remediations, deletion.meta));
    return true;
  }
  bool operator()(const decide::Delete<GpuTest>& deletion) const {
    record_.tests.erase(findNamed(record_.tests, deletion.meta));
    return true;
  }

 private:
  // The time keeps the ids of orders apart from those of a record that was lost.
  template <class T>
  [[nodiscard]] T created(T object) const {
    object.meta.createdAt = now_;
    object.meta.uid = fmt::format("{}.{}", object.meta.name, now_.time_since_epoch().count());
    return object;
  }
  template <class T>
  static bool replace(std::vector<T>& objects, const T& object) {
    *findNamed(objects, object.meta) = object;
    return true;
  }

  NodeRecord& record_;
  Time now_;
};

}  // namespace

Remediation* NodeRecord::openRemediation() {
  return !remediations.empty() && remediations.back().status.isOpen() ? &remediations.back()
                                                                      : nullptr;
}

void NodeRecord::noteDone(std::string id) {
  constexpr std::size_t kMostKept = 1024;
  if (done.size() >= kMostKept) done.erase(done.begin());
  done.push_back(std::move(id));
}

bool NodeRecord::apply(const decide::Effect& effect, Time now) {
  return std::visit(Writer(*this, now), effect);
}

// The Node's conditions and its annotations for autoscalers are left out. Nothing in Slurm reads
// them, and the decisions set them again.
std::string encode(const NodeRecord& record) {
  const Node& marks = record.marks;
  Json json{{"format", kRecordFormat},           {"taintedFor", marks.taintedFor},
            {"marks", marks.own.text()},         {"hasDrained", record.hasDrained},
            {"isTakenOver", record.isTakenOver}, {"drainHeldIn", record.drainHeldIn},
            {"runs", codec::write(record.runs)}, {"done", record.done}};
  json["hasNoted"] = record.hasNoted;
  for (const Taint& taint : marks.taints) json["taints"].push_back(taint.key);
  for (const auto& [key, value] : marks.labels) json["labels"][key] = value;
  if (record.gpuNode) json["gpuNode"] = encodeObject(*record.gpuNode);
  for (const Remediation& each : record.remediations)
    json["remediations"].push_back(encodeObject(each));
  for (const GpuTest& each : record.tests) json["tests"].push_back(encodeObject(each));
  return dump(json, 2) + "\n";
}

Result<std::optional<NodeRecord>> decodeRecord(std::string_view text) {
  const JsonDocument json = JsonDocument::parse(text).value_or(JsonDocument());
  const auto format = json["format"].integer();
  if (!format) return std::nullopt;
  NodeRecord record{.marks = {.taintedFor = json["taintedFor"].string(),
                              .own = OwnMarks::parse(json["marks"].text())},
                    .hasDrained = json["hasDrained"].isTrue(),
                    .isTakenOver = json["isTakenOver"].isTrue(),
                    .hasNoted = json["hasNoted"].isTrue(),
                    .drainHeldIn = json["drainHeldIn"].string()};
  std::string unknown = *format > kRecordFormat ? fmt::format("its format is {}", *format) : "";
  const auto checked = [&](auto object) {
    if (unknown.empty()) unknown = object.unknown;
    return object;
  };
  for (const JsonView key : json["taints"].items())
    record.marks.taints.push_back({.key = key.string(), .effect = "NoSchedule"});
  for (const auto& [key, value] : json["labels"].members())
    record.marks.labels.emplace(key, value.text());
  if (json["gpuNode"].exists()) record.gpuNode = checked(fromJson<GpuNode>(json["gpuNode"]));
  for (const JsonView each : json["remediations"].items())
    record.remediations.push_back(checked(fromJson<Remediation>(each)));
  for (const JsonView each : json["tests"].items())
    record.tests.push_back(checked(fromJson<GpuTest>(each)));
  codec::read(json["runs"], record.runs);
  codec::read(json["done"], record.done);
  if (!unknown.empty()) return fail("it is from a later release than this one: {}", unknown);
  return record;
}

}  // namespace slurm
}  // namespace farrier
