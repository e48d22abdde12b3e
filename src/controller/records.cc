#include "controller/records.h"

#include <nlohmann/json.hpp>

#include "decide/gpu_records.h"
#include "kube/requests.h"

namespace farrier::controller {

/// Sends one request at a time, so that creating a new fleet's GpuRecords does not delay taints.
class Records::Writer {
 public:
  Writer(Records& records, decide::UpdateGpuRecords update, Done done)
      : records_(records),
        client_(records.client_),
        update_(std::move(update)),
        done_(std::move(done)) {
    update_.test ? readReport(*update_.test) : readNext();
  }

 private:
  void readReport(const GpuTest& test) {
    call_ = client_.send(
        kube::get(GpuTest::kResource, test.meta), [this, &test](const kube::Reply& reply) {
          if (!reply) return end(std::unexpected(reply.error()));
          const auto full = JsonDocument::parse((*reply)["status"]["report"].text());
          const auto results = full ? fromJson<BurnReport>(full->root()).gpus : test.status.gpus;
          decide::addTest(update_.news, test, results);
          decide::noteSpeeds(update_.then.status, test, results);
          readNext();
        });
  }

  void readNext() {
    if (update_.news.empty()) return end(update_.then);
    const Meta meta{recordName(update_.news.back().vendor, update_.news.back().serial)};
    call_ =
        client_.send(kube::get(GpuRecord::kResource, meta), [this, meta](const kube::Reply& reply) {
          if (!reply && !reply.error().objectMissing) return end(std::unexpected(reply.error()));
          write(reply ? fromJson<GpuRecord>(reply->root()) : GpuRecord{meta});
        });
  }

  void write(const GpuRecord& stored) {
    const GpuHistory history = merged(stored.status, update_.news.back());
    update_.news.pop_back();
    const std::string& node = update_.then.meta.name;
    // The GpuRecord has values from a newer release, which writing it back would lose.
    if (!stored.unknown.empty()) return readNext();
    const std::string holder = stored.status.lastPlace().node;
    if (holder != node && decide::stillHasGpu(records_.store_.objectsOf(holder).snapshot,
                                              history.serial, client_.loop().now())) {
      log::warning(
          fmt::format("{} reports a GPU with the serial {}, but that GPU is in {}, so its "
                      "GpuRecord is not changed",
                      node, printable(history.serial), holder));
      return readNext();
    }
    if (stored.meta.uid.empty() && !records_.mayCreate(node)) return readNext();
    decide::inheritRepairs(update_.then, history);
    if (history == stored.status) return readNext();
    call_ =
        client_.send(kube::put(GpuRecord::kResource, stored.meta, {{"status", toJson(history)}}),
                     [this](const kube::Reply& reply) {
                       reply ? readNext() : end(std::unexpected(reply.error()));
                     });
  }

  void end(kube::ApiResult<GpuNode> result) { std::exchange(done_, nullptr)(std::move(result)); }

  Records& records_;
  kube::Client& client_;
  decide::UpdateGpuRecords update_;
  Done done_;
  io::Handle call_;
};

bool Records::mayCreate(const std::string& node) {
  if (const Duration now = client_.loop().monotonic(); now - dayBegan_ >= 24h) {
    createdToday_.clear();
    dayBegan_ = now;
  }
  int& created = createdToday_[node];
  if (created == kMostNewEachDay)
    log::warning(fmt::format(
        "{} has reported {} new GPUs in a day, so Farrier creates no more GpuRecords for it today",
        node, kMostNewEachDay));
  created = std::min(created + 1, kMostNewEachDay + 1);
  return created <= kMostNewEachDay;
}

io::Handle Records::update(const decide::UpdateGpuRecords& update, Done done) {
  auto writer = std::make_shared<Writer>(*this, update, std::move(done));
  return io::Handle([writer]() mutable { writer.reset(); });
}

}  // namespace farrier::controller
