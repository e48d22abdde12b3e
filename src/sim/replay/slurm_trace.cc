#include "sim/replay/slurm_trace.h"

#include <re2/re2.h>

#include "base/regex.h"
#include "sim/csv.h"
#include "slurm/host_list.h"

namespace farrier::sim {
namespace {

constexpr std::size_t kMostTitleLines = 20;
constexpr std::size_t kMostNodesOfLostJobs = 2'000'000;

/// A table whose columns are parted by '|', or else marked by a line of dashes under its header.
class Listing {
 public:
  /// Unset if none of the first lines is a header with the column `key`.
  static std::optional<Listing> find(std::string_view text, std::string_view key) {
    Listing listing;
    for (; listing.line_ < kMostTitleLines && !text.empty(); ++listing.line_) {
      const std::string_view header = takeLine(text);
      listing.rest_ = text;
      listing.readWidths(header.contains('|') ? "" : takeLine(listing.rest_));
      if (listing.widths_.empty() && !header.contains('|')) continue;
      listing.header_ = {};
      for (const std::string& name : listing.cellsOf(header))
        listing.header_.names.push_back(lowercase(name));
      if (!listing.has(key)) continue;
      listing.line_ += listing.widths_.empty() ? 1U : 2U;
      return listing;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has(std::string_view column) const { return contains(header_.names, column); }
  [[nodiscard]] std::string cell(const Row& row, std::string_view name) const {
    return header_.cell(row, name);
  }

  Result<> readRows(const std::function<Result<>(const Row&)>& take) {
    while (!rest_.empty()) {
      ++line_;
      const std::string_view line = takeLine(rest_);
      if (const auto taken = trim(line).empty() ? Result<>() : take(cellsOf(line)); !taken)
        return fail("line {}: {}", line_, taken.error().message);
    }
    return {};
  }

 private:
  static std::string_view takeLine(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  }

  void readWidths(std::string_view dashes) {
    widths_.clear();
    if (!dashes.starts_with('-') || dashes.find_first_not_of("- \r") != std::string_view::npos)
      return;
    for (const std::string_view column : split(trim(dashes), ' ')) widths_.push_back(column.size());
  }

  // Slurm does not escape a '|' in a reason or in a job's name.
  [[nodiscard]] Row cellsOf(std::string_view line) const {
    Row row;
    for (const std::size_t width : widths_) {
      row.emplace_back(trim(line.substr(0, width)));
      line.remove_prefix(std::min(line.size(), width + 1));
    }
    if (!widths_.empty()) return row;
    const auto parts = split(line, '|');
    const Row& names = header_.names;
    std::size_t spare = names.empty() ? 0 : parts.size() - std::min(parts.size(), names.size());
    for (const std::string_view part : parts) {
      const bool isText = !row.empty() && row.size() <= names.size() &&
                          (names[row.size() - 1] == "reason" || names[row.size() - 1] == "jobname");
      if (isText && spare > 0) {
        --spare;
        row.back().append("|").append(part);
      } else {
        row.emplace_back(trim(part));
      }
    }
    return row;
  }

  Header header_;
  std::vector<std::size_t> widths_;
  std::string_view rest_;
  std::size_t line_ = 0;
};

struct NodeEvent {
  std::string node;
  Time start;
  /// Time::max() while it lasts.
  Time end;
  std::string state;
  std::string reason;
};

Result<Time> timeInCell(const std::string& text) {
  if (const auto time = parseMoment(text)) return *time;
  return fail("\"{}\" is not a time such as 2026-03-01T14:30:00; unset SLURM_TIME_FORMAT",
              shorten(text, 80));
}

Result<> requireWhole(const std::string& names) {
  if (!names.ends_with('+')) return {};
  return fail("Slurm has cut \"{}\" short; run the command with --parsable2", shorten(names, 80));
}

Result<std::vector<NodeEvent>> readEvents(Listing& listing) {
  std::vector<NodeEvent> events;
  const auto read = listing.readRows([&](const Row& row) -> Result<> {
    // An event with no node is about the whole cluster.
    const std::string node = listing.cell(row, "nodename");
    if (auto whole = requireWhole(node); node.empty() || !whole) return whole;
    const std::string until = listing.cell(row, "timeend");
    const auto start = timeInCell(listing.cell(row, "timestart"));
    const auto end = lowercase(until) == "unknown" ? Time::max() : timeInCell(until);
    if (!start || !end) return std::unexpected(start ? end.error() : start.error());
    if (*end < *start) return fail("it ends before it starts");
    events.push_back({node, *start, *end, listing.cell(row, "state"), listing.cell(row, "reason")});
    return {};
  });
  if (!read) return std::unexpected(read.error());
  std::ranges::sort(
      events, {}, [](const NodeEvent& each) { return std::tie(each.node, each.start, each.end); });
  return events;
}

/// Unset if the event reads as planned work or as power saving.
std::optional<PastFault> faultIn(const NodeEvent& event) {
  static const RE2 kXid(R"((?i)\bxid\W{0,3}(?:\(PCI:[^)]*\):\s*)?(\d{1,3})\b)");
  static const RE2 kPlannedReason(
      R"((?i)\b(maint|updat|upgrad|firmware|reinstall|reimag|patch|power(ed|ing)?[ _]down|reboot (asap|requested))|^farrier: (intake|a new node))");
  static const RE2 kPlannedState(R"((?i)^(MAINT|POW|FUTR|FUTURE|RESV|IDLE|ALLOC|MIX))");
  PastFault fault{event.node, event.start, event.end, "Fault", Action::Reboot, RemedyKind::Reboot};
  if (int xid = 0; RE2::PartialMatch(re2View(event.reason), kXid, &xid)) {
    fault.code = fmt::format("Xid{}", xid);
  } else if (RE2::PartialMatch(re2View(event.reason), kPlannedReason) ||
             RE2::PartialMatch(re2View(event.state), kPlannedState)) {
    return std::nullopt;
  }
  // The site took the node out, so a fault that the catalog would leave alone still counts.
  if (const auto known = findCode(fault.code); known && takesNodeOut(known->second))
    fault.action = known->second;
  if (fault.action == Action::ResetGpu) fault.cure = RemedyKind::Reset;
  if (fault.action == Action::Inspect || lowercase(event.reason).starts_with("not responding"))
    fault.cure = RemedyKind::None;
  return fault;
}

}  // namespace

bool isSlurmListing(std::string_view text) {
  return Listing::find(text, "nodename") || Listing::find(text, "jobid");
}

Result<Trace> parseSlurmEvents(std::string_view text) {
  auto listing = Listing::find(text, "nodename");
  if (!listing)
    return fail(
        "this is the output of sacct, which names no faulty node. Give it with --sacct, and give "
        "the output of `sacctmgr show event` as the trace");
  if (!listing->has("timestart") || !listing->has("timeend") || !listing->has("reason"))
    return fail("it needs the columns NodeName, TimeStart, TimeEnd and Reason");
  const auto events = readEvents(*listing);
  if (!events) return std::unexpected(events.error());

  Trace trace{.isFromSlurm = true};
  Time latest;
  std::int64_t planned = 0;
  std::optional<NodeEvent> last;
  bool wasFault = false;
  for (const NodeEvent& event : *events) {
    latest = std::max({latest, event.start, event.end == Time::max() ? Time() : event.end});
    // Slurm begins a new event at each change of state or reason, as from DRAIN to a reboot.
    const bool continues = last && last->node == event.node && event.start <= last->end;
    const auto fault = faultIn(event);
    if (continues && wasFault) {
      trace.faults.back().end = std::max(trace.faults.back().end, event.end);
    } else if (!continues || !event.reason.contains("reboot")) {
      wasFault = fault.has_value();
      if (fault) trace.faults.push_back(*fault);
      if (!fault) ++planned;
    }
    last = event;
  }
  for (PastFault& fault : trace.faults) fault.end = std::min(fault.end, latest);
  trace.assumptions = {
      "Each period in which Slurm had a node down or drained is one fault. One that has not ended "
      "counts until the last time in the file.",
      "A reason with an Xid gets the catalog's action, and only a person fixes \"Not responding\". "
      "Farrier is assumed to see every other fault, and a reboot to fix it, which is the best "
      "case.",
      fmt::format("Left out as planned work or power saving: {}.", counted(planned, "event"))};
  return trace;
}

Result<std::vector<LostJob>> parseLostJobs(std::string_view sacctOutput) {
  if (const auto plain = requireText(sacctOutput); !plain) return std::unexpected(plain.error());
  auto listing = Listing::find(sacctOutput, "jobid");
  if (!listing || !listing->has("state") || !listing->has("end") || !listing->has("nodelist"))
    return fail("it needs the columns of `sacct --format=JobID,State,End,NodeList`");
  std::vector<LostJob> jobs;
  std::set<std::pair<std::string, std::string>> seen;
  std::size_t names = 0;
  const auto read = listing->readRows([&](const Row& row) -> Result<> {
    const std::string state = uppercase(listing->cell(row, "state"));
    const std::string hostList = listing->cell(row, "nodelist");
    const bool isStep = listing->cell(row, "jobid").contains('.');
    if (isStep || hostList.starts_with("None") || (state != "NODE_FAIL" && state != "REQUEUED"))
      return {};
    // Two exports whose periods overlap list some runs twice.
    if (!seen.emplace(listing->cell(row, "jobid"), listing->cell(row, "end")).second) return {};
    if (auto whole = requireWhole(hostList); !whole) return whole;
    auto nodes = slurm::expandHostList(hostList);
    const auto end = timeInCell(listing->cell(row, "end"));
    if (!nodes || !end) return std::unexpected(nodes ? end.error() : nodes.error());
    names += nodes->size();
    if (names > kMostNodesOfLostJobs)
      return fail("the lost jobs have more than {} nodes in all", kMostNodesOfLostJobs);
    jobs.push_back({std::move(*nodes), *end});
    return {};
  });
  if (!read) return std::unexpected(read.error());
  return jobs;
}

}  // namespace farrier::sim
