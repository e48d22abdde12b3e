#include "support/fake_api.h"

#include <stdexcept>

namespace farrier::testing {

io::Handle FakeApi::send(const kube::Request& request, const kube::Credential& credential,
                         Callback done) {
  const std::size_t id = sent.size();
  sent.push_back(request);
  tokens.push_back(credential.token);
  Open& open = open_[id] = {request, std::move(done)};
  if (const auto served = serve ? serve(request) : std::nullopt) {
    open.answering = loop.after(0ms, [this, id, answer = *served] { finish(id, answer); });
  }
  return io::Handle([this, id] { open_.erase(id); });
}

std::map<std::size_t, FakeApi::Open>::iterator FakeApi::find(std::string_view pathPart) {
  loop.advance();
  for (auto entry = open_.begin(); entry != open_.end(); ++entry) {
    if (entry->second.request.path.contains(pathPart)) return entry;
  }
  throw std::logic_error(fmt::format("no open request has \"{}\" in its path", pathPart));
}

void FakeApi::finish(std::size_t id, const Answer& answer) {
  open_.extract(id).mapped().done(answer);
}

void FakeApi::answer(const Answer& answer, std::string_view pathPart) {
  finish(find(pathPart)->first, answer);
  loop.advance();
}

void FakeApi::answer(int status, std::string body, std::string_view pathPart) {
  answer(kube::Response{status, std::move(body)}, pathPart);
}

void FakeApi::stream(std::string_view bytes, std::string_view pathPart) {
  const auto open = find(pathPart);
  if (!open->second.request.onData(bytes)) finish(open->first, kube::Response{200});
  loop.advance();
}

kube::Response notFound() {
  return {404, R"({"kind":"Status","message":"not found","details":{"name":"x"}})"};
}

}  // namespace farrier::testing
