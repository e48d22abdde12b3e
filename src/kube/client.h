#pragma once

#include "kube/api_error.h"
#include "kube/credentials.h"

namespace farrier::kube {

/// Sends requests with current credentials. It tries again when the server asks it to, after a
/// 401 with a renewed credential, and when a read gets no response. A write that gets no response
/// may have landed, so that is left to the caller.
///
/// It also keeps its loop on the API server's clock, so that all of Farrier's programs agree on the
/// time, whatever their hosts say.
class Client {
 public:
  using Callback = std::function<void(const Reply&)>;

  Client(io::Loop& loop, Transport& transport, Credentials& credentials)
      : loop_(loop), transport_(transport), credentials_(credentials) {}

  io::Handle send(Request request, Callback done);

  [[nodiscard]] io::Loop& loop() const { return loop_; }

  /// Each prompt response calls this with the time in its Date header.
  void followClock(Time date);

  /// A watch calls this when it sees a sign that etcd was restored. Each cache then lists again at
  /// a different time, so an owner that decides from several caches must drop them all in
  /// `onRestore`.
  void suspectRestore();
  io::Task onRestore;

 private:
  class Call;

  io::Loop& loop_;
  Transport& transport_;
  Credentials& credentials_;
  std::optional<Duration> lastSkew_;
  io::Handle restoreNotice_;
};

}  // namespace farrier::kube
