#include "slurm/cluster.h"

#include <re2/re2.h>

#include <span>

#include "base/regex.h"
#include "base/text.h"

namespace farrier::slurm {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{64} << 20U;

constexpr auto kNodeFields = std::to_array<std::string_view>(
    {"NodeList", "PartitionName", "StateComplete", "Features", "Gres", "CPUs", "Reason", "Extra"});
constexpr auto kJobFields = std::to_array<std::string_view>(
    {"JobID", "JobArrayID", "State", "NodeList", "ReqNodes", "Partition", "Reason", "UserID",
     "Nice", "BatchFlag", "Requeue", "OverSubscribe", "NumCPUs", "NumNodes", "tres-per-node",
     "StartTime", "EndTime"});

std::string formatOf(std::span<const std::string_view> fields) {
  std::string format = "--Format=";
  for (const std::string_view field : fields) format += fmt::format("{}:{},", field, kFieldEnd);
  format.pop_back();
  format.back() = kRecordEnd;
  return format;
}

/// One line of a listing.
class Record {
 public:
  Record(std::span<const std::string_view> fields, std::string_view text)
      : fields_(fields), values_(split(text, kFieldEnd)) {}

  [[nodiscard]] bool isWhole() const { return values_.size() == fields_.size(); }
  [[nodiscard]] std::string operator[](std::string_view field) const {
    const auto place = std::ranges::find(fields_, field) - fields_.begin();
    const std::string_view value = trim(values_.at(static_cast<std::size_t>(place)));
    return std::string(value == "(null)" ? "" : value);
  }

 private:
  std::span<const std::string_view> fields_;
  std::vector<std::string_view> values_;
};

Result<std::vector<Record>> recordsIn(std::string_view output, std::string_view program,
                                      std::span<const std::string_view> fields) {
  if (output.size() >= kMostOutputBytes) return fail("{} printed more than 64 MiB", program);
  auto texts = split(output, kRecordEnd);
  if (!trim(texts.back()).empty())
    return fail("{} printed text that cannot be read: {}", program, shorten(texts.back(), 200));
  texts.pop_back();
  std::vector<Record> records;
  for (const std::string_view text : texts) {
    if (!records.emplace_back(fields, text).isWhole())
      return fail("{} printed a line that cannot be read: {}", program, shorten(trim(text), 200));
  }
  return records;
}

std::vector<std::string> wordsOf(std::string_view text, char separator) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, separator)) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

/// Reads "gpu:h100:8(S:0-1)", "gres:gpu:2" and "gres/gpu=2". With no number it is one GPU.
std::int64_t gpusIn(std::string_view resources) {
  static const RE2 kGpus(R"((?:gres[:/])?gpu(?::[^:=(]+)??(?:[:=](\d{1,6}))?(?:\(.*)?)");
  std::int64_t gpus = 0;
  for (const std::string_view resource : split(resources, ',')) {
    if (std::string count; RE2::FullMatch(re2View(resource), kGpus, &count))
      gpus += parseInteger(count).value_or(1);
  }
  return gpus;
}

std::optional<Time> timeIn(std::string_view seconds) {
  const auto number = parseInteger(seconds);
  if (!number || *number <= 0 || *number > 10'000'000'000) return std::nullopt;
  return Time(std::chrono::seconds(*number));
}

}  // namespace

bool SlurmJob::isPending() const {
  return contains(std::array{"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD",
                             "SPECIAL_EXIT"},
                  state);
}

// A state that a later Slurm adds counts as running.
bool SlurmJob::hasEnded() const {
  return contains(std::array{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL",
                             "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REVOKED"},
                  state);
}

io::Command slurmCommand(std::vector<std::string> argv) {
  return {.argv = std::move(argv),
          .environment = {{"SLURM_TIME_FORMAT", "%s"}},
          .timeout = 30s,
          .mostOutputBytes = kMostOutputBytes};
}

io::Command listNodes() {
  return slurmCommand(
      {"sinfo", "--all", "--local", "--noheader", "--noconvert", "--Node", formatOf(kNodeFields)});
}

io::Command listJobs() {
  return slurmCommand({"squeue", "--all", "--local", "--noheader", "--noconvert", "--states=all",
                       formatOf(kJobFields)});
}

Result<std::string> outputOf(const Result<io::Exit>& exit) {
  if (!exit) return std::unexpected(exit.error());
  if (exit->code == 0) return exit->output;
  return fail("{}", shorten(trim(exit->errors.empty() ? exit->output : exit->errors), 300));
}

// A node is listed once for each of its partitions.
Result<std::map<std::string, SlurmNode>> parseNodes(std::string_view output) {
  const auto records = recordsIn(output, "sinfo", kNodeFields);
  if (!records) return std::unexpected(records.error());
  std::map<std::string, SlurmNode> nodes;
  for (const Record& record : *records) {
    SlurmNode& node = nodes[record["NodeList"]];
    node.name = record["NodeList"];
    node.partitions.push_back(record["PartitionName"]);
    for (std::string& state : wordsOf(uppercase(record["StateComplete"]), '+'))
      node.states.insert(std::move(state));
    node.features = wordsOf(record["Features"], ',');
    node.gpus = gpusIn(record["Gres"]);
    node.cpus = parseInteger(record["CPUs"]).value_or(0);
    node.reason = record["Reason"] == "none" ? "" : record["Reason"];
    node.extra = record["Extra"];
  }
  return nodes;
}

Result<std::vector<SlurmJob>> parseJobs(std::string_view output) {
  const auto records = recordsIn(output, "squeue", kJobFields);
  if (!records) return std::unexpected(records.error());
  std::vector<SlurmJob> jobs;
  for (const Record& record : *records) {
    const auto nodes = std::max<std::int64_t>(parseInteger(record["NumNodes"]).value_or(1), 1);
    jobs.push_back({.id = record["JobID"],
                    .name = record["JobArrayID"],
                    .state = record["State"],
                    .nodes = record["NodeList"],
                    .wantedNodes = record["ReqNodes"],
                    .partitions = wordsOf(record["Partition"], ','),
                    .whyPending = record["Reason"],
                    .user = parseInteger(record["UserID"]).value_or(-1),
                    .nice = parseInteger(record["Nice"]).value_or(0),
                    .allowsRequeue = record["BatchFlag"] != "0" && record["Requeue"] == "1",
                    .refusesOversubscription = record["OverSubscribe"] == "NO",
                    .cpusOnEachNode = parseInteger(record["NumCPUs"]).value_or(0) / nodes,
                    .gpusOnEachNode = gpusIn(record["tres-per-node"]),
                    .startedAt = timeIn(record["StartTime"]),
                    .endedAt = timeIn(record["EndTime"])});
  }
  return jobs;
}

io::Handle readCluster(const io::ProcessRunner& run, std::function<void(Result<Cluster>)> done) {
  struct Reading {
    std::function<void(Result<Cluster>)> done;
    std::optional<Result<std::map<std::string, SlurmNode>>> nodes;
    std::optional<Result<std::vector<SlurmJob>>> jobs;
    std::array<io::Handle, 2> calls;

    void finishIfWhole() {
      if (!nodes || !jobs) return;
      const auto callback = std::exchange(done, nullptr);
      if (*nodes && *jobs) return callback(Cluster{std::move(**nodes), std::move(**jobs)});
      callback(
          fail("cannot read from Slurm: {}", (*nodes ? jobs->error() : nodes->error()).message));
    }
  };
  auto reading = std::make_shared<Reading>(std::move(done));
  reading->calls = {run(listNodes(),
                        [self = reading.get()](const Result<io::Exit>& exit) {
                          const auto output = outputOf(exit);
                          self->nodes =
                              output ? parseNodes(*output) : std::unexpected(output.error());
                          self->finishIfWhole();
                        }),
                    run(listJobs(), [self = reading.get()](const Result<io::Exit>& exit) {
                      const auto output = outputOf(exit);
                      self->jobs = output ? parseJobs(*output) : std::unexpected(output.error());
                      self->finishIfWhole();
                    })};
  return io::Handle([reading]() mutable { reading.reset(); });
}

}  // namespace farrier::slurm
