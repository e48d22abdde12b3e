#include "controller/fabric_reconciler.h"

#include "decide/fabric/membership.h"
#include "decide/fabric/rounds.h"

namespace farrier::controller {
namespace {

decide::FabricInputs inputsFor(const FabricTest& test, const Store& store, Time now) {
  return {[&](const std::string& node) {
            return decide::memberOf(store.objectsOf(node).snapshot, test.spec.rackLabel);
          },
          [&, now](const std::string& node) {
            NodeObjects objects = store.objectsOf(node);
            if (objects.node)
              objects.snapshot.waiting = store.pendingWork().firstFor(*objects.node, now);
            return decide::obstacleToTrial(objects.snapshot, test, now);
          },
          [&](const std::string& name) { return store.cache<GpuTest>().find(name); }};
}

}  // namespace

// With one test at a time, two tests never both take a node that is free.
FabricReconciler::FabricReconciler(io::Loop& loop, const Store& store, Executor& executor,
                                   Hooks hooks)
    : loop_(loop),
      store_(store),
      executor_(executor),
      hooks_(std::move(hooks)),
      queue_(loop, 1,
             [this](const auto& name, auto done) { return reconcile(name, std::move(done)); }) {}

// A decision visits all of a test's nodes, so changes within this time are taken together.
void FabricReconciler::note(const decide::Snapshot& snapshot) {
  for (const FabricTest* test : snapshot.fabricTests) {
    if (!test->status.verdict)
      queue_.addAfter(test->meta.name, 100ms + (std::ssize(test->spec.nodeNames) * 2ms));
  }
}

void FabricReconciler::createNext(const kube::WorkQueue::Done& done) {
  if (missing_.empty()) return done({.againAfter = 0ms});
  const decide::Create<GpuTest> next{std::move(missing_.back())};
  missing_.pop_back();
  creating_ = executor_.execute(next.object.spec.nodeName, next,
                                [this, done](const kube::ApiResult<>& result) {
                                  result ? createNext(done) : done(hooks_.failed(result.error()));
                                });
}

io::Handle FabricReconciler::reconcile(const std::string& name, kube::WorkQueue::Done done) {
  const FabricTest* stored = store_.cache<FabricTest>().find(name);
  if (stored == nullptr) {
    done({});
    return {};
  }
  const Time now = loop_.now();
  const auto expiry = decide::expiryOf(*stored);
  if (expiry && now >= *expiry) {
    return executor_.remove(
        *stored, [this, done = std::move(done)](const kube::ApiResult<>& result) {
          done(result ? kube::WorkQueue::Outcome{} : hooks_.failed(result.error()));
        });
  }
  auto [status, missing, wakeAt] =
      decide::decideFabricTest(*stored, inputsFor(*stored, store_, now), now);
  if (status == stored->status) {
    const auto next = expiry ? expiry : wakeAt;
    missing_ = std::move(missing);
    missing_.empty() ? done({.againAfter = next ? std::optional(*next - now) : std::nullopt})
                     : createNext(done);
    return {};
  }
  std::optional<decide::Notice> notice;
  if (const auto verdict = status.verdict)
    notice = {verdict != Verdict::Passed, fmt::format("Test{}", nameOf(*verdict)),
              status.reason.text};
  return executor_.writeStatus(
      FabricTest{stored->meta, stored->spec, std::move(status)},
      [this, meta = stored->meta, notice, done = std::move(done)](const kube::ApiResult<>& result) {
        if (result && notice) hooks_.announce(meta, *notice);
        done(result ? kube::WorkQueue::Outcome{.againAfter = 0ms} : hooks_.failed(result.error()));
      });
}

}  // namespace farrier::controller
