#include "sim/replay/model_node.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "decide/situation.h"

namespace farrier::sim {
namespace {

constexpr const char* kGpuResource = "nvidia.com/gpu";

template <class T>
std::vector<const T*> pointersTo(const std::list<T>& objects) {
  std::vector<const T*> pointers;
  pointers.reserve(objects.size());
  for (const T& object : objects) pointers.push_back(&object);
  return pointers;
}

}  // namespace

template <class T>
std::list<T>& ModelNode::all() {
  return std::get<std::list<T>>(objects_);
}

ModelNode::ModelNode(ReplayContext& context, const std::string& name, std::size_t index)
    : context_(context),
      jobPhase_(context.time.between(0s, context.site.jobLength)),
      node_{.meta = {.name = name, .uid = name},
            .bootId = "0",
            .conditions = {{"Ready", "True"}},
            .capacity = {{kGpuResource, context.site.gpus}},
            .allocatable = {{kGpuResource, context.site.gpus}}},
      report_{{name}, {.bootId = "0", .canReset = true}} {
  for (std::int64_t gpu = 0; gpu < context.site.gpus; ++gpu)
    report_.status.gpus.push_back({std::to_string(gpu)});
  for (const DomainLimit& limit : decide::rulesOf({.policy = context.policy}).domainLimits)
    node_.labels[limit.label] =
        std::to_string(static_cast<std::int64_t>(index) / context.site.rackSize);
  startJob();
}

decide::Snapshot ModelNode::snapshot() {
  report_.status.updatedAt = context_.now();
  return {.name = name(),
          .node = &node_,
          .report = &report_,
          .gpuNode = all<GpuNode>().empty() ? nullptr : &all<GpuNode>().front(),
          .policy = context_.policy,
          .remediations = pointersTo(all<Remediation>()),
          .tests = pointersTo(all<GpuTest>()),
          .pods = pointersTo(all<Pod>()),
          .external = external_};
}

void ModelNode::later(Duration delay, io::Task task) {
  context_.time.post(delay, [this, task = std::move(task)] {
    task();
    context_.onChange(*this);
  });
}

void ModelNode::addFault(const PastFault& fault) {
  faults_.push_back({&fault, context_.now()});
  showFaults();
  later(fault.end - context_.now(), [this, &fault] {
    std::erase_if(faults_, [&](const Open& open) { return open.fault == &fault; });
    showFaults();
  });
  context_.onChange(*this);
}

// A fault that is named after a mapped condition shows as that condition.
void ModelNode::showFaults() {
  const auto& mappings = decide::rulesOf({.policy = context_.policy}).mappings;
  report_.status.faults.clear();
  std::erase_if(node_.conditions, [](const NodeCondition& condition) {
    return condition.type != "Ready" && condition.type != kFaultCondition;
  });
  for (const auto& [fault, shownAt] : faults_) {
    if (findBy(mappings, &Mapping::nodeCondition, fault->code) != nullptr) {
      node_.conditions.push_back({fault->code, "True", "", shownAt});
    } else {
      report_.status.faults.push_back(
          {.address = "0", .code = fault->code, .action = fault->action, .firstSeen = shownAt});
    }
  }
}

void ModelNode::account() {
  const bool out = isTainted() || std::ranges::any_of(faults_, [](const Open& open) {
                     return takesNodeOut(open.fault->action);
                   });
  if (out) outSince_ = outSince_.value_or(context_.now());
  if (out || !outSince_) return;
  const Duration length = context_.now() - *outSince_;
  context_.downtime.outages.push_back({name(), *outSince_, context_.now(), evictedAt_});
  outSince_.reset();
  evictedAt_.reset();
  context_.downtime.repairTimes.push_back(length);
  context_.downtime.gpuHoursLost += length * static_cast<double>(context_.site.gpus) / 1h;
}

// Jobs follow one another without a gap, so one pod stands for them all until the node is tainted.
void ModelNode::startJob() {
  jobEnd_ = {};
  if (findBy(all<Pod>(), &Pod::labelledFarrier, false) != nullptr) return;
  all<Pod>().push_back({.meta = {.name = "job", .ns = "jobs", .uid = std::to_string(++made_)},
                        .nodeName = name(),
                        .phase = PodPhase::Running,
                        .usesGpu = true,
                        .load = {.gpuUnits = static_cast<double>(context_.site.gpus)}});
}

void ModelNode::take(const decide::MarkNode& marks) {
  const bool wasTainted = isTainted();
  marks.applyTo(node_);
  if (!isTainted()) return startJob();
  if (wasTainted) return;
  const Duration length = context_.site.jobLength;
  jobEnd_ = context_.time.after(length - ((context_.time.elapsed() + jobPhase_) % length), [this] {
    all<Pod>().remove_if([](const Pod& pod) { return !pod.test; });
    context_.onChange(*this);
  });
}

void ModelNode::take(const decide::SetCondition& set) {
  std::erase_if(node_.conditions,
                [&](const NodeCondition& condition) { return condition.type == set.type; });
  if (set.condition) node_.conditions.push_back(*set.condition);
}

void ModelNode::take(const decide::Evict& /*evict*/) {
  ++context_.downtime.jobsInterrupted;
  evictedAt_ = evictedAt_.value_or(context_.now());
  findBy(all<Pod>(), &Pod::labelledFarrier, false)->terminating = true;
  later(context_.site.stopTime, [this] {
    all<Pod>().remove_if([](const Pod& pod) { return pod.terminating; });
    if (!isTainted()) startJob();
  });
}

void ModelNode::take(const decide::WriteOrders& write) {
  all<GpuNode>().front().spec.orders = write.orders;
  all<GpuNode>().front().spec.fenced = write.fenced;
  for (const Order& order : write.orders) {
    report_.status.orders = {{order.id, OrderOutcome::Started}};
    treat(order.action == OrderAction::ResetGpu ? RemedyKind::Reset : RemedyKind::Reboot, order.id);
  }
}

void ModelNode::take(const decide::LookUpBmc& /*wanted*/) {
  external_.bmc = {decide::ExternalCallResult::Answer::Yes, context_.now()};
}

void ModelNode::take(const decide::PowerCycle& cycle) {
  all<Remediation>().back().status = cycle.sent.status;
  treat(RemedyKind::PowerCycle, "");
}

void ModelNode::treat(RemedyKind rung, const std::string& orderId) {
  Downtime& downtime = context_.downtime;
  if (rung == RemedyKind::Reset) ++downtime.resets;
  if (rung == RemedyKind::Reboot) ++downtime.reboots;
  if (rung == RemedyKind::PowerCycle) ++downtime.powerCycles;
  later(rung == RemedyKind::Reset ? context_.site.resetTime : context_.site.rebootTime, [this, rung,
                                                                                         orderId] {
    std::erase_if(faults_, [&](const Open& open) {
      return open.fault->cure != RemedyKind::None && open.fault->cure <= rung;
    });
    for (Open& open : faults_) open.shownAt = context_.now();
    showFaults();
    if (rung != RemedyKind::Reset) {
      node_.bootId = report_.status.bootId = std::to_string(++made_);
    } else if (OrderResult* result = findBy(report_.status.orders, &OrderResult::id, orderId)) {
      result->outcome = OrderOutcome::Done;
    }
  });
}

void ModelNode::take(const decide::StartTestPod& start) {
  const Meta meta{.name = "test", .uid = std::to_string(++made_)};
  all<Pod>().push_back({.meta = meta,
                        .nodeName = name(),
                        .phase = PodPhase::Running,
                        .labelledFarrier = true,
                        .test = TestPodDetails{start.test.meta.uid}});
  later(context_.site.testTime * start.test.spec.iterations.value_or(1), [this, meta] {
    Pod* pod = findBy(all<Pod>(), &Pod::meta, meta);
    if (pod == nullptr || !pod->test) return;
    BurnReport report{Verdict::Passed};
    for (const Gpu& gpu : report_.status.gpus)
      report.gpus.push_back({gpu.address, "", Verdict::Passed});
    pod->test->terminationMessage = dump(toJson(report));
    pod->phase = PodPhase::Succeeded;
  });
}

void ModelNode::take(const decide::SaveTestReport& keep) {
  GpuTest test = keep.test;
  test.status.reportProblem = "a replay has no logs";
  take(decide::WriteStatus<GpuTest>{test});
}

template <class Effect>
void ModelNode::take(const Effect& effect) {
  if constexpr (requires { effect.object; }) {
    auto& objects = all<decltype(effect.object)>();
    if (auto* stored = findBy(objects, &decltype(effect.object)::meta, effect.object.meta)) {
      stored->status = effect.object.status;
    } else {
      objects.push_back(effect.object);
      objects.back().meta.uid = std::to_string(++made_);
      objects.back().meta.createdAt = context_.now();
    }
  } else if constexpr (requires { effect.meta; }) {
    const auto isIt = [&](const auto& object) { return object.meta == effect.meta; };
    std::apply([&](auto&... lists) { (lists.remove_if(isIt), ...); }, objects_);
  }
}

void ModelNode::apply(const decide::Effect& effect) {
  std::visit([this](const auto& each) { this->take(each); }, effect);
}

void ModelNode::callPerson() {
  ++context_.downtime.callsOnAPerson;
  answer_ = context_.time.after(context_.site.responseTime, [this] { answerCall(); });
}

// An approval is given at once. Hands-on work takes as long as it did in the trace.
void ModelNode::answerCall() {
  GpuNode& gpuNode = all<GpuNode>().front();
  Remediation* latest = all<Remediation>().empty() ? nullptr : &all<Remediation>().back();
  const bool awaitsResume = latest != nullptr && latest->status.person.awaitsResume;
  const bool quarantined = gpuNode.status.phase == NodePhase::Quarantined;
  Time fixedAt = context_.now();
  for (const Open& open : faults_) fixedAt = std::max(fixedAt, open.fault->end + 1ms);
  if ((awaitsResume || quarantined) && fixedAt > context_.now()) {
    answer_ = context_.time.after(fixedAt - context_.now(), [this] { answerCall(); });
    return;
  }
  if (quarantined || (faults_.empty() && gpuNode.status.attention == "TestBlocked"))
    gpuNode.spec.release = gpuNode.status.remediation;
  if (latest != nullptr) {
    latest->spec.approved = true;
    latest->spec.resumed = latest->status.person.pauses;
  }
  context_.onChange(*this);
}

}  // namespace farrier::sim
