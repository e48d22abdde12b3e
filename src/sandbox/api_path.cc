#include "sandbox/api_path.h"

#include <curl/curl.h>

#include <deque>

#include "base/text.h"

namespace farrier::sandbox {
namespace {

std::string unescaped(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, decltype(&curl_free)> plain(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), nullptr), curl_free);
  return plain.get();
}

}  // namespace

ApiPath ApiPath::parse(std::string_view path) {
  const auto halves = split(path, '?');
  const auto words = split(halves.front(), '/');
  std::deque<std::string_view> left(words.begin(), words.end());
  const auto take = [&] {
    if (left.empty()) return std::string();
    const auto word = left.front();
    left.pop_front();
    return unescaped(word);
  };
  take();
  if (take() == "apis") take();
  take();

  ApiPath parsed;
  if (left.size() > 2 && left.front() == "namespaces") {
    take();
    parsed.ns = take();
  }
  for (std::string* part : {&parsed.plural, &parsed.name, &parsed.subresource}) *part = take();
  if (halves.size() < 2) return parsed;
  for (const std::string_view pair : split(halves[1], '&')) {
    const auto sides = split(pair, '=');
    parsed.query[std::string(sides.front())] = unescaped(sides.back());
  }
  return parsed;
}

std::string ApiPath::parameter(const std::string& parameterName) const {
  const auto found = query.find(parameterName);
  return found == query.end() ? "" : found->second;
}

bool ApiPath::selects(JsonView object) const {
  if (!ns.empty() && object["metadata"]["namespace"].text() != ns) return false;
  const auto selector = query.find("fieldSelector");
  if (selector == query.end()) return true;
  return std::ranges::all_of(split(selector->second, ','), [&](std::string_view term) {
    const auto dot = term.find('.');
    const auto equals = term.find('=');
    return object[term.substr(0, dot)][term.substr(dot + 1, equals - dot - 1)].text() ==
           term.substr(equals + 1);
  });
}

}  // namespace farrier::sandbox
