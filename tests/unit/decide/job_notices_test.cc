#include "decide/jobs/job_notices.h"

#include "base/text.h"
#include "decide/faults/gpu_users.h"
#include "unit/decide/world.h"

namespace farrier::testing {
namespace {

class JobNotices : public World {
 protected:
  void hit(const std::string& code, Action action) {
    report.value().status.faults.clear();
    fault(code, action);
    report.value().status.faults.back().pods = {pods.front().meta.uid};
  }
  /// Each notice as its pod, its reason and its note.
  std::vector<std::string> told() const {
    std::vector<std::string> lines;
    for (const auto& notice : decide::noticesForJobs(snapshot(), ended, now))
      lines.push_back(fmt::format("{} {} {}", notice.pod.name, notice.reason, notice.note));
    return lines;
  }

  std::vector<decide::EndedPod> ended;
};

TEST_F(JobNotices, SayWhoCausedTheFaultOnlyWhereThatIsKnown) {
  addPod("other").usesGpu = true;
  hit("Xid79", Action::Reboot);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuNodeFault GPU a of node n had Xid79")));
  hit("Xid94", Action::RestartApp);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuNodeFault")));
  hit("Xid31", Action::RestartApp);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("not a hardware fault")));
  hit("Xid46", Action::ResetGpu);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuError")));
  hit("Xid43", Action::None);
  EXPECT_THAT(told(), IsEmpty());
}

TEST_F(JobNotices, BlameNoApplicationOnAFaultyGpuAndNoHardwareForAPolicysChoice) {
  hit("Xid13", Action::RestartApp);
  policy.value().faults = {{.code = "Xid13", .action = Action::Reboot}};
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuApplicationError")));
  fault("Xid48", Action::ResetGpu);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuError")));
  rules().blame.hangs.clear();
  hit("Xid46", Action::ResetGpu);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuError")));
}

TEST_F(JobNotices, ReachARankThatHasCrashedAndGoneButNoEarlierJob) {
  Pod rank = pods.front();
  rank.load.gpuUnits = 2;
  const auto end = [&](const std::string& name, PodPhase phase, Duration ago) {
    rank.meta.name = rank.meta.uid = name;
    rank.phase = phase;
    ended.push_back({rank, now - ago});
  };
  end("earlier", PodPhase::Failed, 1min);
  end("done", PodPhase::Succeeded, 1s);
  end("crashed", PodPhase::Failed, 1s);
  pods = {ended.front().pod};
  fault();
  EXPECT_THAT(told(), ElementsAre(HasSubstr("crashed GpuNodeFault")));
  now += decide::kJobNoticeWindow;
  EXPECT_THAT(told(), IsEmpty());
}

TEST_F(JobNotices, ReachEachPodThatIsEvictedForAFaultAndNoneThatIsRefused) {
  addPod("web");
  budget = "no";
  setCondition("True");
  settle();
  EXPECT_THAT(told(), IsEmpty());
  budget.clear();
  pass(6s);
  EXPECT_THAT(told(), ElementsAre(HasSubstr("job GpuNodeFault Farrier evicted pod job"),
                                  HasSubstr("web GpuNodeFault")));
}

TEST_F(JobNotices, HaveNoControlCharactersOfAnAgent) {
  hit("Xid79", Action::Reboot);
  report.value().status.faults.back().message = "\x1b[2J\n";
  EXPECT_THAT(told(), ElementsAre(AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\n")))));
}

class GpuUsers : public ::testing::Test {
 protected:
  void sample(const std::string& pod, bool hasGpu = true) {
    HostSample taken{.time = now += 10s};
    if (hasGpu) taken.gpus.push_back({{.address = "a"}});
    if (!pod.empty()) taken.holders.push_back({.gpu = "a", .podUid = pod});
    users.observe(taken);
    users.nameIn(faults);
  }
  const std::vector<std::string>& fail() {
    faults.front().lastSeen = now;
    users.nameIn(faults);
    return faults.front().pods;
  }

  Time now = kEpoch;
  decide::RecentGpuUsers users;
  std::vector<Fault> faults{
      {.address = "a", .code = "Xid79", .action = Action::Reboot, .lastSeen = kEpoch}};
};

TEST_F(GpuUsers, AreNamedForANewOccurrenceAndForNoOldOne) {
  sample("1");
  EXPECT_THAT(faults.front().pods, IsEmpty());
  EXPECT_THAT(fail(), ElementsAre("1"));
  sample("2");
  EXPECT_THAT(faults.front().pods, ElementsAre("1"));
  EXPECT_THAT(fail(), ElementsAre("2"));
}

TEST_F(GpuUsers, AreNotNamedForALineThatIsReadAgainAfterALossOfState) {
  sample("1");
  faults.front().lastSeen = now += 1s;
  users.nameIn(faults, now);
  EXPECT_THAT(faults.front().pods, IsEmpty());
  sample("1");
  EXPECT_THAT(faults.front().pods, IsEmpty());
  EXPECT_THAT(fail(), ElementsAre("1"));
}

TEST_F(GpuUsers, AreKnownAfterTheGpuHasStoppedListingThemOrLeftTheBus) {
  sample("1");
  sample("");
  for (int more = 0; more < 3; ++more) sample("", false);
  EXPECT_THAT(fail(), ElementsAre("1"));
}

TEST_F(GpuUsers, AreForgottenOnceTheGpuIsIdle) {
  sample("1");
  sample("");
  sample("");
  EXPECT_THAT(fail(), IsEmpty());
}

}  // namespace
}  // namespace farrier::testing
