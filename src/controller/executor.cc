#include "controller/executor.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "controller/argo.h"
#include "controller/eviction.h"
#include "controller/medik8s.h"
#include "controller/node_patch.h"
#include "controller/test_report.h"
#include "controller/work_pod.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kEvictionsAtOnce = 8;

}  // namespace

template <class T>
io::Handle Executor::write(kube::Request request, const Meta& before, Done done) {
  return client_.send(
      std::move(request), [this, before, done = std::move(done)](const kube::Reply& reply) {
        if (!reply) return done(std::unexpected(reply.error()));
        // Deciding again would ask for the same write, without end.
        if ((*reply)["metadata"]["resourceVersion"].text() == before.resourceVersion) {
          return done(std::unexpected(kube::ApiError{
              .message = fmt::format(
                  "a write to {} {} had no effect; check whether a mutating webhook undoes it",
                  T::kResource.kind, before.name)}));
        }
        store_.cache<T>().observe(fromJson<Stored<T>>(reply->root()));
        done({});
      });
}

template <class T>
io::Handle Executor::run(const decide::Create<T>& create, Job job) {
  const T& object = create.object;
  return write<T>(kube::create(T::kResource, object.meta, {{"spec", toJson(object.spec)}}),
                  object.meta, std::move(job.done));
}

template <class T>
io::Handle Executor::run(const decide::WriteStatus<T>& update, Job job) {
  const T& object = update.object;
  return write<T>(
      kube::replace(T::kResource, object.meta, {{"status", toJson(object.status)}}, "status"),
      object.meta, std::move(job.done));
}

template <class T>
io::Handle Executor::run(const decide::Delete<T>& deletion, Job job) {
  return client_.send(
      kube::remove(T::kResource, deletion.meta),
      [this, meta = deletion.meta, done = std::move(job.done)](const kube::Reply& reply) {
        if (!reply && !reply.error().objectMissing) return done(std::unexpected(reply.error()));
        store_.cache<T>().observeGone(meta.key(), meta.resourceVersion);
        done({});
      });
}

io::Handle Executor::run(const decide::MarkNode& marks, Job job) {
  return write<Node>(requestFor(marks), marks.node, std::move(job.done));
}

io::Handle Executor::run(const decide::SetCondition& set, Job job) {
  return write<Node>(requestFor(set, client_.loop().now()), set.node, std::move(job.done));
}

io::Handle Executor::run(const decide::WriteOrders& update, Job job) {
  return write<GpuNode>(requestFor(update), update.gpuNode, std::move(job.done));
}

io::Handle Executor::run(const decide::FlagUnknownValue& flag, Job job) {
  const Json status{{"attention", kNotUnderstood},
                    {"notUnderstood", flag.notUnderstood},
                    {"reason", flag.reason.text},
                    {"reasonCode", flag.reason.code},
                    {"reasonArguments", flag.reason.arguments}};
  return write<GpuNode>(
      kube::mergePatch(GpuNode::kResource, flag.gpuNode, {{"status", status}}, "status"),
      flag.gpuNode, std::move(job.done));
}

io::Handle Executor::run(const decide::WritePowerOrder& update, Job job) {
  const auto stored = store_.unpack<GpuNode>(update.gpuNode.key());
  return write<GpuNode>(requestFor(update, stored ? stored->spec.power : std::nullopt),
                        update.gpuNode, std::move(job.done));
}

// A refused eviction is not an error. It is stored as input for the next decision.
io::Handle Executor::run(const decide::Evict& evict, Job job) {
  struct Batch {
    Job job;
    std::vector<io::Handle> calls;
    std::size_t answered = 0;
  };
  auto batch = std::make_shared<Batch>(std::move(job));
  for (const Meta& pod : evict.pods | std::views::take(kEvictionsAtOnce)) {
    const auto answered = [this, self = batch.get(), uid = pod.uid](const kube::Reply& reply) {
      noteAttempt(self->job.node, uid, evictionRefusal(reply));
      if (++self->answered == self->calls.size()) std::exchange(self->job.done, nullptr)({});
    };
    batch->calls.push_back(evictPod(client_, pod, evict, answered));
  }
  return io::Handle([batch]() mutable { batch.reset(); });
}

io::Handle Executor::run(const decide::StartTestPod& start, Job job) {
  return write<Pod>(
      createTestPod(start, ns_, testPods_), {},
      [this, uid = start.test.meta.uid, job = std::move(job)](const kube::ApiResult<>& result) {
        noteAttempt(job.node, uid,
                    result || result.error().isConflict() ? "" : result.error().message);
        job.done({});
      });
}

io::Handle Executor::run(const decide::SaveTestReport& keep, Job job) {
  auto log = std::make_shared<std::string>();
  auto call = std::make_shared<io::Handle>();
  *call = client_.send(
      readLogTail(keep.pod, log),
      [this, keep, log, next = call.get(), job = std::move(job)](const kube::Reply& reply) {
        const bool mayPass = !reply && (reply.error().status == 0 || reply.error().status >= 429);
        if (mayPass && !keep.lastTry) {
          noteAttempt(job.node, keep.pod.uid, reply.error().message);
          return job.done({});
        }
        const auto report = reply ? reportIn(*log)
                                  : fail("the pod's log cannot be read: {}", reply.error().message);
        GpuTestStatus status = keep.test.status;
        if (report) status.reportBytes = std::ssize(*report);
        if (!report) status.reportProblem = report.error().message;
        Json body{{"status", toJson(status)}};
        if (report) body["status"]["report"] = *report;
        const Meta& test = keep.test.meta;
        *next = write<GpuTest>(kube::replace(GpuTest::kResource, test, std::move(body), "status"),
                               test, job.done);
      });
  return io::Handle([call]() mutable { call.reset(); });
}

io::Handle Executor::run(const decide::LookUpBmc& wanted, Job job) {
  externalCalls_.lookUp(job.node, wanted);
  return client_.loop().after(0ms, [done = std::move(job.done)] { done({}); });
}

io::Handle Executor::run(const decide::PowerCycle& cycle, Job job) {
  return run(decide::WriteStatus<Remediation>{cycle.sent},
             {.done = [this, job = std::move(job)](const kube::ApiResult<>& stored) {
               if (stored) externalCalls_.cyclePower(job.node);
               job.done(stored);
             }});
}

io::Handle Executor::run(const decide::StopWorkflow& stop, Job job) {
  const WorkflowRun workflow = stop.stopped.status.remedy.workflow.value_or(WorkflowRun());
  auto call = std::make_shared<io::Handle>();
  *call =
      client_.send(kube::remove(argo::kWorkflow, {workflow.name, workflow.ns}),
                   [this, stop, next = call.get(), job = std::move(job)](const kube::Reply& reply) {
                     if (!reply && reply.error().status != 404)
                       return job.done(std::unexpected(reply.error()));
                     *next = run(decide::WriteStatus<Remediation>{stop.stopped}, job);
                   });
  return io::Handle([call]() mutable { call.reset(); });
}

io::Handle Executor::run(const decide::StartWorkPod& start, Job job) {
  const Done noted = [this, uid = start.owner.meta.uid,
                      job = std::move(job)](const kube::ApiResult<>& result) {
    noteAttempt(job.node, uid, result || result.error().isConflict() ? "" : result.error().message);
    job.done({});
  };
  auto call = std::make_shared<io::Handle>();
  *call = client_.send(readPodTemplate(start, ns_),
                       [this, start, noted, next = call.get()](const kube::Reply& reply) {
                         if (!reply) return noted(std::unexpected(reply.error()));
                         *next = write<Pod>(createWorkPod(start, ns_, reply->root()), {}, noted);
                       });
  return io::Handle([call]() mutable { call.reset(); });
}

// A refusal ends the attempt too, because the node's other decisions wait for this one.
io::Handle Executor::run(const decide::StopRemediator& stop, Job job) {
  auto call = std::make_shared<io::Handle>();
  const auto deleted = [this, stop, next = call.get(),
                        job = std::move(job)](const kube::Reply& reply) {
    if (!reply && (!reply.error().isRefusal() || reply.error().status == 429))
      return job.done(std::unexpected(reply.error()));
    if (!reply && reply.error().status == 403) log::warning(reply.error().message);
    *next = run(decide::WriteStatus<Remediation>{stop.stopped}, job);
  };
  const auto remove = [this, stop, deleted, next = call.get()](const kube::Reply& /*stopped*/) {
    *next = client_.send(medik8s::remove(stop), deleted);
  };
  const auto cancel = medik8s::cancel(stop, client_.loop().now());
  *call = cancel ? client_.send(*cancel, remove) : client_.send(medik8s::remove(stop), deleted);
  return io::Handle([call]() mutable { call.reset(); });
}

io::Handle Executor::run(const decide::WriteReportMonth& update, Job job) {
  const auto& [meta, status] = update.month;
  return write<ReportMonth>(kube::put(ReportMonth::kResource, meta, {{"status", toJson(status)}}),
                            meta, std::move(job.done));
}

// A finalizer keeps the Node until its machine has gone, so only the watch can say when that is.
io::Handle Executor::run(const decide::Delete<Node>& deletion, Job job) {
  return client_.send(kube::remove(Node::kResource, deletion.meta),
                      [this, done = std::move(job.done)](const kube::Reply& reply) {
                        if (!reply) return done(std::unexpected(reply.error()));
                        if ((*reply)["metadata"]["deletionTimestamp"].exists())
                          store_.cache<Node>().observe(fromJson<Stored<Node>>(reply->root()));
                        done({});
                      });
}

io::Handle Executor::run(const decide::UpdateGpuRecords& update, Job job) {
  auto call = std::make_shared<io::Handle>();
  *call = records_.update(
      update, [this, next = call.get(), job = std::move(job)](kube::ApiResult<GpuNode> gpuNode) {
        if (!gpuNode) return job.done(std::unexpected(gpuNode.error()));
        *next = run(decide::WriteStatus<GpuNode>{std::move(*gpuNode)}, job);
      });
  return io::Handle([call]() mutable { call.reset(); });
}

io::Handle Executor::writeStatus(const FleetState& fleet, Done done) {
  if (fleet.meta.uid.empty())
    return run(decide::Create<FleetState>{fleet}, {.done = std::move(done)});
  return run(decide::WriteStatus<FleetState>{fleet}, {.done = std::move(done)});
}

io::Handle Executor::execute(const std::string& node, const decide::Effect& effect, Done done) {
  return std::visit([&](const auto& each) { return this->run(each, {node, std::move(done)}); },
                    effect);
}

io::Handle Executor::writeStatus(const FleetPolicy& policy, Done done) {
  return run(decide::WriteStatus<FleetPolicy>{policy}, {.done = std::move(done)});
}

io::Handle Executor::writeStatus(const PowerBudget& budget, Done done) {
  return run(decide::WriteStatus<PowerBudget>{budget}, {.done = std::move(done)});
}

io::Handle Executor::writeStatus(const Maintenance& maintenance, Done done) {
  return run(decide::WriteStatus<Maintenance>{maintenance}, {.done = std::move(done)});
}

io::Handle Executor::writeStatus(const FabricTest& test, Done done) {
  return run(decide::WriteStatus<FabricTest>{test}, {.done = std::move(done)});
}

io::Handle Executor::writeStatus(const JobRecord& record, Done done) {
  return write<JobRecord>(
      kube::put(JobRecord::kResource, record.meta, {{"status", toJson(record.status)}}),
      record.meta, std::move(done));
}

io::Handle Executor::remove(const FabricTest& test, Done done) {
  return run(decide::Delete<FabricTest>{test.meta}, {.done = std::move(done)});
}

io::Handle Executor::remove(const JobRecord& record, Done done) {
  return run(decide::Delete<JobRecord>{record.meta}, {.done = std::move(done)});
}

void Executor::noteAttempt(const std::string& node, const std::string& uid, std::string refusal) {
  attempts_[node][uid] = {client_.loop().now(), std::move(refusal)};
}

std::map<std::string, decide::PodRequestResult> Executor::recentAttempts(const std::string& node) {
  const auto found = attempts_.find(node);
  if (found == attempts_.end()) return {};
  const Time now = client_.loop().now();
  std::erase_if(found->second, [&](const auto& entry) { return now - entry.second.time > 1min; });
  if (!found->second.empty()) return found->second;
  attempts_.erase(found);
  return {};
}

}  // namespace farrier::controller
