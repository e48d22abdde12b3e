#include "controller/records.h"

#include <nlohmann/json.hpp>

#include "decide/history.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

/// One request at a time, so that a fleet's first records leave the API server room for taints.
class RecordWriter {
 public:
  RecordWriter(kube::Client& client, decide::UpdateRecords update,
               std::function<void(kube::ApiResult<GpuNode>)> done)
      : client_(client), update_(std::move(update)), done_(std::move(done)) {
    update_.test ? readReport(*update_.test) : readNext();
  }

 private:
  void readReport(const GpuTest& test) {
    call_ = client_.send(
        kube::get(GpuTest::kResource, test.meta), [this, &test](const kube::Reply& reply) {
          if (!reply) return end(std::unexpected(reply.error()));
          const auto full = JsonDocument::parse((*reply)["status"]["report"].text());
          decide::addTest(update_.news, test,
                          full ? fromJson<BurnReport>(full->root()).gpus : test.status.gpus);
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
    decide::inheritRepairs(update_.then, history);
    if (history == stored.status) return readNext();
    call_ =
        client_.send(kube::put(GpuRecord::kResource, stored.meta, {{"status", toJson(history)}}),
                     [this](const kube::Reply& reply) {
                       reply ? readNext() : end(std::unexpected(reply.error()));
                     });
  }

  void end(kube::ApiResult<GpuNode> result) { std::exchange(done_, nullptr)(std::move(result)); }

  kube::Client& client_;
  decide::UpdateRecords update_;
  std::function<void(kube::ApiResult<GpuNode>)> done_;
  io::Handle call_;
};

}  // namespace

io::Handle updateRecords(kube::Client& client, const decide::UpdateRecords& update,
                         std::function<void(kube::ApiResult<GpuNode>)> done) {
  auto writer = std::make_shared<RecordWriter>(client, update, std::move(done));
  return io::Handle([writer]() mutable { writer.reset(); });
}

}  // namespace farrier::controller
