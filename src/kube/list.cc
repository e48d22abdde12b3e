#include "kube/list.h"

namespace farrier::kube {
namespace {

struct Pager {
  Client& client;
  Query query;
  std::function<void(JsonView)> onItem;
  std::function<void(const ApiResult<std::string>&)> done;
  io::Handle call;

  void fetch(std::string_view token) {
    call = client.send(listPage(query, token), [this](const Reply& page) { take(page); });
  }

  void take(const Reply& page) {
    if (!page) return std::exchange(done, nullptr)(std::unexpected(page.error()));
    for (const JsonView item : (*page)["items"].items()) onItem(item);
    const JsonView metadata = (*page)["metadata"];
    if (const auto token = metadata["continue"].text(); !token.empty()) return fetch(token);
    std::exchange(done, nullptr)(metadata["resourceVersion"].string());
  }
};

}  // namespace

io::Handle listPages(Client& client, Query query, std::function<void(JsonView)> onItem,
                     std::function<void(const ApiResult<std::string>&)> done) {
  auto pager =
      std::make_shared<Pager>(client, std::move(query), std::move(onItem), std::move(done));
  pager->fetch({});
  return io::Handle([pager]() mutable { pager.reset(); });
}

}  // namespace farrier::kube
