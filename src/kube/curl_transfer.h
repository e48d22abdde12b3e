#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "kube/transport.h"

namespace farrier::kube {

/// One request as a libcurl handle, and the response that builds up for it.
class CurlTransfer {
 public:
  CurlTransfer(const Config& config, Request request, const Credential& credential);
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;
  ~CurlTransfer() = default;

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  Result<Response> finish(CURLcode code);

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  void setAddress();
  void setSecurity(const Credential& credential);
  void setMessage(const Credential& credential);
  void addHeader(std::string_view name, std::string_view value);
  bool receive(std::string_view bytes);
  [[nodiscard]] int status() const;

  const Config& config_;
  Request request_;
  std::string body_;
  bool endedByReader_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
  List headers_{nullptr, curl_slist_free_all};
  List route_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace farrier::kube
