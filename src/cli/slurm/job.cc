#include "cli/slurm/job.h"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/regex.h"
#include "base/text.h"
#include "cli/slurm/nodes.h"
#include "slurm/drain.h"
#include "view/document.h"
#include "view/node_state.h"
#include "view/overview.h"

namespace farrier::cli {
namespace {

struct JobStory {
  std::string state;
  /// Of its latest run.
  std::string nodes;
  /// What the agents have told it, over all of its runs.
  std::vector<std::string> notices;
};

/// Takes lines of STATE|NODES|COMMENT: one for each run of a job, or for each task of an array.
JobStory storyIn(std::string_view output) {
  JobStory story;
  for (const std::string_view line : split(trim(output), '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() < 3) continue;
    story.state = trim(fields[0]);
    if (!fields[1].empty() && !fields[1].starts_with("None")) story.nodes = fields[1];
    std::string_view comment = line.substr(fields[0].size() + fields[1].size() + 2);
    for (auto start = comment.find(slurm::kOwnPrefix); start != std::string_view::npos;) {
      comment.remove_prefix(start + slurm::kOwnPrefix.size());
      start = comment.find(slurm::kOwnPrefix);
      std::string notice(trim(comment.substr(0, start)));
      if (!contains(story.notices, notice)) story.notices.push_back(std::move(notice));
    }
  }
  return story;
}

Result<JobStory> readStory(std::string_view id) {
  const auto ask = [](std::vector<std::string> argv) {
    return slurm::outputOf(io::run(slurm::slurmCommand(std::move(argv))));
  };
  const std::string jobs = fmt::format("--jobs={}", id);
  const auto live = ask(
      {"squeue", "--noheader", "--states=all", jobs, "--Format=State:|,NodeList:|,admin_comment:"});
  if (live && !trim(*live).empty()) return storyIn(*live);
  const auto past = ask({"sacct", "--noheader", "--parsable2", "--allocations", "--duplicates",
                         jobs, "--format=State,NodeList,AdminComment"});
  if (past && !trim(*past).empty()) return storyIn(*past);
  return fail("cannot find job {}. squeue says: {}. sacct says: {}", id,
              live ? "nothing" : live.error().message, past ? "nothing" : past.error().message);
}

}  // namespace

Result<Shown> explainSlurmJob(std::string_view id, const Output& output, Time now) {
  static const RE2 kJobId(R"(\d{1,10}([_+]\d{1,10})?)");
  if (!RE2::FullMatch(re2View(id), kJobId))
    return fail("under Slurm, a job is named by its id, as in job/1207 or job/1207_3");
  const auto story = readStory(id);
  if (!story) return std::unexpected(story.error());
  const auto nodes =
      story->nodes.empty() ? std::vector<slurm::SlurmNode>() : readSlurmNodes(story->nodes);
  if (!nodes) remark("cannot show the job's nodes: " + nodes.error().message);

  Json json{
      {"job", id}, {"state", story->state}, {"notices", story->notices}, {"nodes", Json::array()}};
  view::Document::Section present{.heading = "Its nodes now",
                                  .table = {{"NODE", "STATE", "REASON"}}};
  for (const slurm::SlurmNode& node : nodes.value_or(std::vector<slurm::SlurmNode>())) {
    const auto gpuNode = gpuNodeOf(node, now);
    json["nodes"].push_back(gpuNode ? view::jsonOfNode(*gpuNode) : Json{{"name", node.name}});
    present.table.push_back({node.name, gpuNode ? join(view::statesOf(*gpuNode), ",") : "Unknown",
                             gpuNode ? view::explanationOf(*gpuNode) : "No agent watches it."});
  }
  if (output.isData()) return Shown{output.encode(json)};

  view::Document::Section told{"What happened to it"};
  for (const std::string& notice : story->notices) told.line("  {}", notice);
  if (story->notices.empty())
    told.line(
        "  No agent has noted a fault on this job. An agent does so only if its policy allows "
        "repair, and it knows that the job had the faulty GPU.");
  return Shown{
      view::asText({fmt::format("Job {}: {}", id, story->state), {told, present}}, output.screen)};
}

}  // namespace farrier::cli
