#pragma once

#include <map>

#include "io/log.h"
#include "kube/client.h"
#include "support/manual_loop.h"

namespace farrier::testing {

/// A client whose server is the test, in virtual time.
class FakeApi final : public kube::Transport {
 public:
  using Answer = Result<kube::Response>;

  explicit FakeApi(kube::Identity identity = {}, io::ProcessRunner runProcess = {})
      : credentials_(loop, std::move(identity), std::move(runProcess)) {}

  io::Handle send(const kube::Request& request, const kube::Credential& credential,
                  Callback done) override;

  // These act on the oldest open request whose path has `pathPart`, and then let the loop run.
  void answer(const Answer& answer, std::string_view pathPart = {});
  void answer(int status, std::string body, std::string_view pathPart = {});
  void stream(std::string_view bytes, std::string_view pathPart = "watch=1");

  [[nodiscard]] std::size_t openRequests() const { return open_.size(); }

  ManualLoop loop;
  /// Answers at once the requests that it gives a value for.
  std::function<std::optional<Answer>(const kube::Request&)> serve;
  std::vector<kube::Request> sent;
  std::vector<std::string> tokens;

 private:
  struct Open {
    kube::Request request;
    Callback done;
    io::Handle answering;
  };

  std::map<std::size_t, Open>::iterator find(std::string_view pathPart);
  void finish(std::size_t id, const Answer& answer);

  std::map<std::size_t, Open> open_;
  kube::Credentials credentials_;

 public:
  kube::Client client{loop, *this, credentials_};
  log::Complaints complaints{loop};
};

kube::Response notFound();

}  // namespace farrier::testing
