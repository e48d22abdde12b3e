#pragma once

#include "controller/external_calls.h"
#include "controller/records.h"
#include "controller/store.h"
#include "controller/test_pod.h"

namespace farrier::controller {

/// Carries out effects, and puts what the server returns into the store at once, so that the next
/// decision sees it.
class Executor {
 public:
  using Done = std::function<void(const kube::ApiResult<>&)>;

  Executor(kube::Client& client, Store& store, ExternalCalls& externalCalls, std::string ns,
           TestPodOptions testPods)
      : client_(client),
        store_(store),
        externalCalls_(externalCalls),
        ns_(std::move(ns)),
        testPods_(std::move(testPods)) {}

  io::Handle execute(const std::string& node, const decide::Effect& effect, Done done);
  io::Handle writeStatus(const FleetPolicy& policy, Done done);
  io::Handle writeStatus(const PowerBudget& budget, Done done);
  io::Handle writeStatus(const Maintenance& maintenance, Done done);
  io::Handle writeStatus(const FabricTest& test, Done done);
  /// Creates the JobRecord if it has no uid.
  io::Handle writeStatus(const JobRecord& record, Done done);
  io::Handle remove(const FabricTest& test, Done done);
  io::Handle remove(const JobRecord& record, Done done);
  /// Creates the FleetState instead, if it has no uid.
  io::Handle writeStatus(const FleetState& fleet, Done done);

  /// The last minute's evictions and test pods on the node.
  std::map<std::string, decide::PodRequestResult> recentAttempts(const std::string& node);

 private:
  struct Job {
    std::string node;
    Done done;
  };

  io::Handle run(const decide::MarkNode& marks, Job job);
  io::Handle run(const decide::SetCondition& set, Job job);
  io::Handle run(const decide::WriteOrders& update, Job job);
  io::Handle run(const decide::FlagUnknownValue& flag, Job job);
  io::Handle run(const decide::WritePowerOrder& update, Job job);
  io::Handle run(const decide::Evict& evict, Job job);
  io::Handle run(const decide::StartTestPod& start, Job job);
  io::Handle run(const decide::SaveTestReport& keep, Job job);
  io::Handle run(const decide::LookUpBmc& wanted, Job job);
  io::Handle run(const decide::PowerCycle& cycle, Job job);
  io::Handle run(const decide::StopWorkflow& stop, Job job);
  io::Handle run(const decide::StartWorkPod& start, Job job);
  io::Handle run(const decide::StopRemediator& stop, Job job);
  io::Handle run(const decide::WriteReportMonth& update, Job job);
  io::Handle run(const decide::Delete<Node>& deletion, Job job);
  io::Handle run(const decide::UpdateGpuRecords& update, Job job);
  template <class ExternalCall>
  io::Handle run(const ExternalCall& call, Job job) {
    return externalCalls_.run(job.node, call, std::move(job.done));
  }
  template <class T>
  io::Handle run(const decide::Create<T>& create, Job job);
  template <class T>
  io::Handle run(const decide::WriteStatus<T>& update, Job job);
  template <class T>
  io::Handle run(const decide::Delete<T>& deletion, Job job);

  template <class T>
  io::Handle write(kube::Request request, const Meta& before, Done done);
  void noteAttempt(const std::string& node, const std::string& uid, std::string refusal);

  kube::Client& client_;
  Store& store_;
  ExternalCalls& externalCalls_;
  std::string ns_;
  TestPodOptions testPods_;
  Records records_{client_, store_};
  std::map<std::string, std::map<std::string, decide::PodRequestResult>> attempts_;
};

}  // namespace farrier::controller
