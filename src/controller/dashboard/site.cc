#include "controller/dashboard/site.h"

#include <re2/re2.h>

#include <future>
#include <nlohmann/json.hpp>

#include "base/regex.h"
#include "controller/dashboard/views.h"

namespace farrier::controller {
namespace {

constexpr Duration kFreshFor = 1s;
constexpr Duration kLongestAnswer = 5s;
constexpr Duration kLongestRead = 3s;
constexpr std::size_t kMostViewsEachSecond = 64;

io::HttpReply fileAt(std::string_view path) {
  static const std::map<std::string_view, std::string> kTypes{{"css", "text/css"},
                                                              {"html", "text/html"},
                                                              {"js", "text/javascript"},
                                                              {"svg", "image/svg+xml"}};
  static const auto kFiles = dashboardFiles();
  const io::CatalogFile* file =
      findBy(kFiles, &io::CatalogFile::name, path.substr(path.empty() ? 0 : 1));
  // The page's script draws every view. For an unknown address it shows the way back.
  if (file == nullptr) file = findBy(kFiles, &io::CatalogFile::name, "index.html");
  return {200, std::string(file->text),
          kTypes.at(split(file->name, '.').back()) + "; charset=utf-8"};
}

/// The page shows only a text with this prefix, because any other may be a proxy's.
io::HttpReply failure(int status, std::string_view message) {
  return {status, fmt::format("farrier: {}\n", message)};
}

io::HttpReply replyAt(std::string_view path, const Store* store, const kube::Reply& read,
                      Time now) {
  if (store == nullptr) return failure(503, "the controller is still reading the cluster");
  const auto view = viewAt(path, *store, read, now);
  if (!view) return failure(502, view.error().message);
  return view->is_null() ? failure(404, "there is nothing with that name")
                         : io::HttpReply{200, dump(*view)};
}

}  // namespace

bool namesLoopback(std::string_view host) {
  static const RE2 kLoopback(R"((?i)(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)");
  return RE2::FullMatch(re2View(host), kLoopback);
}

Result<int> Dashboard::serve(const std::string& address) {
  auto serving = io::serveSite(
      address, {.get = [this, onlyLoopback = namesLoopback(address)](
                           const auto& request) { return get(request, onlyLoopback); },
                .headers = {{"Content-Security-Policy",
                             "default-src 'self'; base-uri 'none'; form-action 'none'; "
                             "frame-ancestors 'none'; require-trusted-types-for 'script'"},
                            {"X-Content-Type-Options", "nosniff"},
                            {"Referrer-Policy", "no-referrer"},
                            {"Cache-Control", "no-cache"}}});
  if (!serving) return std::unexpected(serving.error());
  serving_ = std::move(*serving);
  return serving_.port;
}

io::HttpReply Dashboard::get(const io::PageRequest& request, bool onlyLoopback) {
  // This prevents DNS rebinding: any web page could read the dashboard by making its own name
  // resolve to loopback.
  if (onlyLoopback && !namesLoopback(request.host))
    return {403, "open the dashboard at http://localhost:PORT\n"};
  std::string_view view = request.path;
  if (!consume(view, "/api/")) return fileAt(request.path);
  const auto promise = std::make_shared<std::promise<io::HttpReply>>();
  auto reply = promise->get_future();
  loop_.post([this, promise, path = std::string(view)] {
    answer(path, [promise](const io::HttpReply& result) { promise->set_value(result); });
  });
  if (reply.wait_for(kLongestAnswer) != std::future_status::ready)
    return failure(503, "the controller is busy");
  return reply.get();
}

void Dashboard::answer(const std::string& path, Respond respond) {
  const Duration now = loop_.monotonic();
  std::erase_if(views_, [&](const auto& entry) {
    return entry.second.reply && now - entry.second.time >= kFreshFor;
  });
  if (!views_.contains(path) && views_.size() >= kMostViewsEachSecond)
    return respond(failure(429, "the dashboard is getting too many requests"));
  const auto [entry, isNew] = views_.try_emplace(path, now);
  CachedView& cached = entry->second;
  if (isNew) render(path, cached);
  cached.reply ? respond(*cached.reply) : cached.waiting.push_back(std::move(respond));
}

void Dashboard::render(const std::string& path, CachedView& cached) {
  const Store* store = source_();
  auto request = store == nullptr ? std::nullopt : readNeededFor(path, *store);
  if (!request) {
    cached.reply =
        replyAt(path, store, std::unexpected(kube::ApiError{.objectMissing = true}), loop_.now());
    return;
  }
  request->timeout = kLongestRead;
  request->retry = false;
  cached.reading =
      client_.send(std::move(*request), [this, path, &cached](const kube::Reply& read) {
        const io::HttpReply& reply =
            cached.reply.emplace(replyAt(path, source_(), read, loop_.now()));
        for (const Respond& respond : std::exchange(cached.waiting, {})) respond(reply);
      });
}

}  // namespace farrier::controller
