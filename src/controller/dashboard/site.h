#pragma once

#include "controller/store.h"
#include "io/catalog.h"
#include "io/site.h"
#include "io/system_loop.h"

namespace farrier::controller {

/// The folder web/, as it was at build time.
std::vector<io::CatalogFile> dashboardFiles();

/// Whether a Host header names this machine's loopback, as it does through `kubectl port-forward`.
bool namesLoopback(std::string_view host);

/// The read-only dashboard. A view is rendered on the loop, only on request, and at most once a
/// second however many clients ask for it.
class Dashboard {
 public:
  /// Gives null while there is no store that has synced.
  using Source = std::function<const Store*()>;

  Dashboard(io::SystemLoop& loop, kube::Client& client, Source source)
      : loop_(loop), client_(client), source_(std::move(source)) {}

  /// Serves until this object is destroyed. Returns the port.
  Result<int> serve(const std::string& address);

 private:
  using Respond = std::function<void(const io::HttpReply&)>;

  struct CachedView {
    Duration time;
    /// Unset while the view is being rendered.
    std::optional<io::HttpReply> reply;
    std::vector<Respond> waiting;
    io::Handle reading;
  };

  /// Runs on the HTTP server's threads.
  io::HttpReply get(const io::PageRequest& request, bool onlyLoopback);
  void answer(const std::string& path, Respond respond);
  void render(const std::string& path, CachedView& cached);

  io::SystemLoop& loop_;
  kube::Client& client_;
  Source source_;
  std::map<std::string, CachedView> views_;
  io::Serving serving_;
};

}  // namespace farrier::controller
