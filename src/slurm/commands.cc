#include "slurm/commands.h"

#include "base/text.h"
#include "decide/checks/burn_flags.h"
#include "io/shell.h"
#include "slurm/drain.h"
#include "slurm/objects.h"
#include "slurm/words.h"

namespace farrier::slurm {
namespace {

std::string textOf(const decide::JobNotice& notice) {
  return fmt::format("{} {}", kOwnPrefix, shorten(inSlurmWords(notice.note), 500));
}

}  // namespace

io::Command updateNodes(const std::string& hostList, const std::vector<std::string>& changes) {
  io::Command command = slurmCommand({"scontrol", "update", "NodeName=" + hostList});
  command.argv.insert(command.argv.end(), changes.begin(), changes.end());
  return command;
}

// With no next state, a boot that outlasts ResumeTimeout would lose the node's drain. With no
// reason, Slurm keeps the one that the node has.
std::string rebootCommandFor(const std::string& node) {
  return "exec scontrol reboot nextstate=DOWN " + io::shellWord(node);
}

// The number of an array's last task would name the whole array. A heterogeneous job is requeued
// by its first part.
io::Command requeue(const Meta& job) {
  return slurmCommand({"scontrol", "requeue", std::string(split(job.name, '+').front())});
}

io::Command notify(const decide::JobNotice& notice) {
  return slurmCommand({"scontrol", "notify", notice.pod.uid, textOf(notice)});
}

io::Command readComment(const Meta& job) {
  return slurmCommand(
      {"squeue", "--noheader", "--states=all", "--jobs=" + job.name, "--Format=admin_comment:"});
}

io::Command addToComment(std::string_view comment, const decide::JobNotice& notice) {
  comment = trim(comment) == "(null)" ? "" : trim(comment);
  return slurmCommand(
      {"scontrol", "update", "JobId=" + notice.pod.name,
       fmt::format("AdminComment={}{}{}", comment, comment.empty() ? "" : " ", textOf(notice))});
}

io::Command burn(const decide::StartTestPod& start, const std::string& program,
                 const Files& files) {
  const GpuTest& test = start.test;
  io::Command command{
      .argv = {program, "run", "--termination-log=" + files.resultOf(test.meta.name).string()},
      .environment = test.spec.env,
      .ownGroup = true};
  std::ranges::move(decide::burnFlagsFor(start), std::back_inserter(command.argv));
  return command;
}

io::Command submitBurn(const decide::StartTestPod& start, const std::string& program,
                       const Files& files, const SlurmNode& node) {
  const GpuTest& test = start.test;
  std::string script = "exec";
  for (const std::string& word : burn(start, program, files).argv)
    script += " " + io::shellWord(word);
  io::Command command = slurmCommand(
      {"sbatch", "--parsable", "--job-name=farrier-check", "--nodes=1", "--nodelist=" + node.name,
       "--partition=" + join(node.partitions, ","), "--exclusive", "--mem=0", "--no-requeue",
       fmt::format("--nice={}", kNiceOfCheck),
       fmt::format("--time={}",
                   std::chrono::ceil<std::chrono::minutes>(test.spec.timeout()).count()),
       "--chdir=/", "--output=" + files.logOf(test.meta.name).string(), "--wrap=" + script});
  if (node.gpus > 0) command.argv.push_back(fmt::format("--gres=gpu:{}", node.gpus));
  command.environment.insert(test.spec.env.begin(), test.spec.env.end());
  return command;
}

}  // namespace farrier::slurm
