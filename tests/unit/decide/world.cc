#include "unit/decide/world.h"

#include "base/codec.h"
#include "base/text.h"
#include "controller/power_reconciler.h"
#include "decide/gpu_records.h"

namespace farrier::testing {
namespace {

template <class T>
const T* pointerTo(const std::optional<T>& object) {
  return object ? &*object : nullptr;
}

template <class T>
std::vector<const T*> pointersTo(const std::list<T>& objects) {
  std::vector<const T*> pointers;
  pointers.reserve(objects.size());
  for (const T& object : objects) pointers.push_back(&object);
  return pointers;
}

}  // namespace

World::World()
    : node(Node{.meta = {.name = "n", .uid = "node-1"},
                .bootId = "boot-0",
                .conditions = {{"Ready", "True"}},
                .capacity = {{"amd.com/gpu", 2}},
                .allocatable = {{"amd.com/gpu", 2}}}),
      report(NodeReport{
          {.name = "n"},
          {.bootId = "boot-0",
           .updatedAt = now,
           .gpus = {{.address = "a", .driver = "amdgpu"}, {.address = "b", .driver = "amdgpu"}}}}),
      policy(
          FleetPolicy{.meta = {.name = "p"}, .mode = Mode::Auto, .remediation = {.enable = true}}) {
  addPod("job").usesGpu = true;
}

decide::Snapshot World::snapshot() const {
  decide::Snapshot seen{"n",
                        pointerTo(node),
                        pointerTo(report),
                        pointerTo(gpuNode),
                        pointerTo(policy),
                        pointersTo(remediations),
                        pointersTo(tests),
                        pointersTo(pods),
                        attempts_,
                        pool,
                        "farrier-system",
                        &fleet,
                        external,
                        testAvailability,
                        waiting,
                        pointersTo(fabricTests),
                        pointerTo(suspicion),
                        controllerStartedAt,
                        nullptr,
                        &daemonSets};
  seen.reportMonths = &reportMonths;
  return seen;
}

std::string World::failureOf(std::string_view test) {
  const BurnReport failed{.verdict = Verdict::Failed,
                          .gpus = {{"0", "", Verdict::Failed, fmt::format("{}: it is wrong", test)},
                                   {"1", "", Verdict::Passed}}};
  return dump(toJson(failed));
}

void World::apply(const decide::UpdateGpuRecords& update) {
  auto [news, test, then] = update;
  if (test) decide::addTest(news, *test, test->status.gpus);
  for (const GpuHistory& each : news) {
    histories[each.serial] = merged(histories[each.serial], each);
    decide::inheritRepairs(then, histories[each.serial]);
  }
  apply(decide::WriteStatus<GpuNode>{then});
}

void World::apply(const decide::WriteReportMonth& write) {
  const JsonDocument stored = json(dump({{"status", toJson(write.month.status)}}));
  reportMonths[write.month.meta.name] = {write.month.meta,
                                         fromJson<ReportMonth>(stored.root()).status};
}

void World::apply(const decide::Delete<ReportMonth>& deletion) {
  reportMonths.erase(deletion.meta.name);
}

void World::apply(const decide::Delete<Node>& /*deletion*/) {
  expectPermitted();
  node.value().terminating = true;
}

void World::expectPermitted() const {
  EXPECT_TRUE(policy && policy->whyForbidden().empty()) << "rule 1";
  EXPECT_FALSE(fleet.spec.pause || (gpuNode && gpuNode->spec.hold)) << "rule 1";
}

void World::expectDrained() const {
  for (const Pod& pod : pods) {
    EXPECT_TRUE(pod.tiedToNode || pod.isFinished() || pod.meta.ns == "farrier-system" ||
                contains(policy.value().remediation.drain.ignoreNamespaces, pod.meta.ns))
        << "rule 4";
  }
}

void World::apply(const decide::LookUpBmc& /*wanted*/) {
  external.bmc = {bmc.answer, now, bmc.message};
  now += kFenceDelay;
}

void World::apply(const decide::PowerCycle& cycle) {
  expectPermitted();
  expectDrained();
  EXPECT_TRUE(tainted() && fenced() && last.needsConfirmation && !ordered() &&
              !repair().remedy.powerCycleSent)
      << "rule 5";
  apply(decide::WriteStatus<Remediation>{cycle.sent});
  ++powerCycles;
}

void World::apply(const decide::LookUpWorkflowTemplate& /*wanted*/) {
  external.workflowTemplate = {workflowTemplate.answer, now, workflowTemplate.message};
}

void World::apply(const decide::StartWorkflow& start) {
  expectPermitted();
  expectDrained();
  workflowsStarted.push_back(start);
  external.workflow = workflow = {.time = now};
}

void World::apply(const decide::WorkflowRequest& steer) {
  using Verb = decide::WorkflowRequest::Verb;
  if (steer.verb == Verb::ResumeStep) workflow.waitingStep.clear();
  if (steer.verb == Verb::Suspend || steer.verb == Verb::Unsuspend)
    workflow.suspendedByFarrier = steer.verb == Verb::Suspend;
  workflow.time = now;
  external.workflow = workflow;
}

void World::apply(const decide::StopWorkflow& stop) {
  workflow = {.missing = true};
  apply(decide::WriteStatus<Remediation>{stop.stopped});
}

void World::apply(const decide::MarkNode& marks) {
  Node& target = node.value();
  const bool wasTainted = target.isTainted();
  const bool wasOurs = !target.taintedFor.empty();
  for (const Taint& taint : target.taints)
    EXPECT_TRUE(contains(marks.taints, taint) || contains(target.own.taints, taint.key) ||
                taint.key == kIntakeTaintKey || taint.key == kPowerTaintKey ||
                taint.value == "farrier")
        << "rule 9";
  marks.applyTo(target);
  ++nodeWrites;
  const bool isClosed =
      target.cordoned || findBy(target.taints, &Taint::effect, "NoSchedule") != nullptr;
  EXPECT_TRUE(isClosed || target.taints.empty()) << "a job could land";
  if (!wasTainted && target.isTainted()) expectPermitted();
  if (wasTainted && !target.isTainted()) {
    EXPECT_FALSE(ordered()) << "rule 5";
    EXPECT_TRUE(report.value().status.bootId == target.bootId || target.hasTaint(kIntakeTaintKey))
        << "rule 6";
    EXPECT_TRUE(wasOurs) << "rule 9";
  }
}

void World::apply(const decide::SetCondition& set) {
  auto& conditions = node.value().conditions;
  std::erase_if(conditions,
                [&](const NodeCondition& condition) { return condition.type == set.type; });
  if (!set.condition) return;
  EXPECT_TRUE(policy && policy->mode != Mode::Observe && policy->problems.empty()) << "rule 1";
  conditions.push_back(*set.condition);
}

void World::apply(const decide::WriteOrders& write) {
  gpuNode.value().spec.orders = write.orders;
  gpuNode.value().spec.fenced = write.fenced;
  for (const Order& order : write.orders) {
    expectPermitted();
    EXPECT_TRUE(tainted() && fenced() && last.needsConfirmation) << "rule 5";
    EXPECT_EQ(order.nodeUid + order.bootId, node.value().meta.uid + node.value().bootId)
        << "rule 5";
    if (order.action == OrderAction::Reboot) expectDrained();
    orderIds.insert(order.id);
  }
}

void World::apply(const decide::FlagUnknownValue& flag) {
  GpuNodeStatus& status = gpuNode.value().status;
  status.attention = kNotUnderstood;
  status.notUnderstood = flag.notUnderstood;
  // It is a merge patch.
  Reason merged = flag.reason;
  merged.arguments.merge(status.reason.arguments);
  status.reason = merged;
}

void World::apply(const decide::WritePowerOrder& write) {
  gpuNode.value().spec.power = write.order;
  gpuNode.value().meta.resourceVersion = std::to_string(++serial_);
  const bool permitted = policy && policy->whyForbids("power", policy->power.enable).empty();
  EXPECT_TRUE(permitted || write.order.value_or(PowerOrder()).settings.isEmpty()) << "rule 1";
}

const decide::NodePowerState* World::planPower() {
  if (agentSetsCaps && gpuNode && report) {
    const PowerOrder order = gpuNode->spec.power.value_or(PowerOrder());
    report->status.power.order = order.id;
    for (PowerDevice& gpu : report->status.power.devices) {
      gpu.askedWatts = gpu.wattsFor(order.settings.gpuCap);
      gpu.limitWatts = gpu.askedWatts ? gpu.askedWatts : gpu.originalWatts;
      gpu.result = gpu.askedWatts ? CapResult::Applied : CapResult::None;
    }
  }
  std::map<std::string, FleetPolicy> policies;
  if (policy) policies[policy->meta.name] = *policy;
  power_.observe(snapshot(), decide::powerFactsOf(snapshot(), budgets, controller::gpuModels(),
                                                  fromPrometheus, now));
  power_.replan({{}, policies, budgets, controller::gpuModels()}, now);
  return power_.find("n");
}

void World::apply(const decide::Evict& evict) {
  expectPermitted();
  EXPECT_TRUE(tainted());
  for (const Meta& meta : evict.pods) {
    attempts_[meta.uid] = {now, budget};
    if (!budget.empty()) continue;
    std::ranges::find(pods, meta, &Pod::meta)->terminating = true;
    evicted.push_back(meta.name);
  }
}

void World::apply(const decide::StartTestPod& start) {
  EXPECT_TRUE(node.value().sharesGpus() ||
              start.gpus == (start.direct.empty() ? node.value().capacity : GpuResources()));
  testPods.push_back(start);
  Pod& pod = addPod("test");
  pod.meta.ns = "farrier-system";
  pod.labelledFarrier = pod.usesGpu = true;
  pod.test = {.testUid = start.test.meta.uid, .isHandedGpus = !start.direct.empty()};
  pod.placedAt = now;
}

void World::apply(const decide::SaveTestReport& keep) {
  std::ranges::find(tests, keep.test.meta, &GpuTest::meta)->status.reportBytes = 1;
}

template <class T>
auto& World::all() {
  if constexpr (std::is_same_v<T, Remediation>) return remediations;
  if constexpr (std::is_same_v<T, GpuTest>) return tests;
  if constexpr (std::is_same_v<T, FabricTest>) return fabricTests;
  if constexpr (std::is_same_v<T, Pod>) return pods;
  if constexpr (std::is_same_v<T, GpuNode>) return gpuNode;
  if constexpr (std::is_same_v<T, NodeReport>) return report;
}

template <class T>
void World::apply(const decide::Create<T>& create) {
  T object = create.object;
  object.meta.uid = fmt::format("uid-{}", ++serial_);
  object.meta.createdAt = now;
  object.meta.resourceVersion = std::to_string(serial_);
  if constexpr (std::is_same_v<T, GpuNode>) {
    gpuNode = object;
  } else {
    all<T>().push_back(object);
  }
}

// Through JSON, so that a field which is not stored cannot carry a repair.
template <class T>
void World::apply(const decide::WriteStatus<T>& write) {
  const auto status =
      fromJson<T>(json(dump({{"status", toJson(write.object.status)}})).root()).status;
  EXPECT_TRUE(status == write.object.status);
  if constexpr (std::is_same_v<T, GpuNode>) {
    gpuNode.value().status = status;
  } else {
    std::ranges::find(all<T>(), write.object.meta, &T::meta)->status = status;
  }
}

template <class T>
void World::apply(const decide::Delete<T>& deletion) {
  if constexpr (codec::kIsOptional<std::remove_reference_t<decltype(all<T>())>>) {
    all<T>().reset();
  } else {
    all<T>().remove_if([&](const T& object) { return object.meta == deletion.meta; });
  }
}

namespace {

/// A write that takes something and does not claim it would let two nodes take the last of it.
void expectClaimed(const decide::Snapshot& seen, const decide::Decision& decision) {
  const decide::Effect* effect = &decision.effect.value();
  const decide::Claims& claims = decision.claims;
  if (const auto* marks = std::get_if<decide::MarkNode>(effect)) {
    Node after = *seen.node;
    marks->applyTo(after);
    EXPECT_EQ(claims.taint, after.isTainted() && !seen.node->isTainted());
  }
  if (const auto* write = std::get_if<decide::WriteStatus<Remediation>>(effect)) {
    EXPECT_EQ(claims.repairSlot, write->object.status.usesSlot());
  }
  if (const auto* write = std::get_if<decide::WriteStatus<GpuNode>>(effect)) {
    EXPECT_TRUE(claims.test == decide::testClaimFor(seen, write->object.status));
  }
  if (const auto* write = std::get_if<decide::WritePowerOrder>(effect)) {
    EXPECT_EQ(claims.power.has_value(), write->order.has_value());
  }
}

}  // namespace

bool World::step() {
  if (agentAlive && report) report->status.updatedAt = now;
  decide::Snapshot seen = snapshot();
  seen.power = planPower();
  last = decide::decideNode(seen, now);
  if (!last.effect) return false;
  ++writes;
  expectClaimed(seen, last);
  std::visit([this](const auto& effect) { this->apply(effect); }, last.effect.value());
  if (last.notice) notices.push_back(*last.notice);
  return true;
}

void World::settle() {
  for (int turns = 0; step(); ++turns) {
    if (turns > 200) throw std::runtime_error("the decisions never come to rest");
  }
  const bool underWay = !remediations.empty() && repair().isOpen() && repair().isPastTaint();
  EXPECT_TRUE(!underWay || (last.wakeAt > now && !repair().reason.text.empty())) << "rule 10";
}

void World::pass(Duration duration) {
  const Time end = now + duration;
  for (settle(); last.wakeAt && *last.wakeAt <= end; settle()) now = *last.wakeAt;
  now = end;
}

void World::fault(const std::string& code, Action action) {
  report.value().status.faults.push_back({.address = "a",
                                          .code = code,
                                          .action = action,
                                          .count = 1,
                                          .advice = "Advice.",
                                          .firstSeen = now});
}

void World::setCondition(const std::string& status, const std::string& type) {
  auto& conditions = node.value().conditions;
  std::erase_if(conditions, [&](const NodeCondition& condition) { return condition.type == type; });
  conditions.push_back({type, status, "", now});
}

Pod& World::addPod(const std::string& name) {
  return pods.emplace_back(
      Pod{.meta = {.name = name, .ns = "default", .uid = fmt::format("pod-{}", ++serial_)},
          .nodeName = "n",
          .phase = PodPhase::Running});
}

void World::stopEvictedPods() {
  pods.remove_if([](const Pod& pod) { return pod.terminating; });
}

void World::agentSays(OrderOutcome outcome) {
  report.value().status.orders.push_back(
      {remediations.back().orderId(repair().remedy.rung), outcome, "its words"});
}

void World::finishReset() {
  now += 1s;
  agentSays(OrderOutcome::Done);
  std::erase_if(report.value().status.faults,
                [](const Fault& open) { return open.action == Action::ResetGpu; });
}

void World::expectPaused(const std::string& reasonPart) {
  settle();
  EXPECT_EQ(repair().phase, RepairPhase::Paused);
  EXPECT_TRUE(tainted() && !ordered());
  EXPECT_TRUE(notices.back().needsPerson);
  EXPECT_THAT(notices.back().note, AllOf(HasSubstr(reasonPart), HasSubstr("farrier resume n")));
  EXPECT_EQ(gpuNode.value().status.attention, "PersonNeeded");
}

void World::reboot() {
  now += 1s;
  node.value().bootId = report.value().status.bootId = fmt::format("boot-{}", ++serial_);
  std::erase_if(report.value().status.faults,
                [](const Fault& open) { return open.action != Action::Inspect; });
}

void World::endTestPod(const std::string& message, PodPhase phase) {
  pods.back().test.value().terminationMessage = message;
  pods.back().phase = phase;
}

void World::personUntaints() {
  std::erase_if(node.value().taints, [](const Taint& taint) { return taint.key == kTaintKey; });
}

void World::runTo(Step step) {
  for (settle(); repair().isOpen() && repair().step != step; settle()) {
    switch (repair().step) {
      case Step::Drain: stopEvictedPods(); break;
      case Step::Reset: finishReset(); break;
      case Step::Reboot:
      case Step::PowerCycle: reboot(); break;
      case Step::Test: endTestPod(); break;
      case Step::Settle: pass(rules().settleTime); break;
      default: throw std::runtime_error("the repair is stuck: " + repair().reason.text);
    }
  }
}

void World::expectQuarantined(const std::string& reasonPart) {
  settle();
  EXPECT_EQ(phase(), NodePhase::Quarantined);
  EXPECT_THAT(gpuNode.value().status.reason.text, HasSubstr(reasonPart));
  EXPECT_TRUE(tainted());
  EXPECT_FALSE(ordered());
  EXPECT_EQ(node.value().phaseLabel(), "Quarantined");
  EXPECT_TRUE(notices.back().needsPerson);
  EXPECT_EQ(gpuNode.value().status.attention, "Quarantined");
  EXPECT_THAT(notices.back().note, AllOf(HasSubstr(reasonPart), HasSubstr("farrier release n")));
}

}  // namespace farrier::testing
