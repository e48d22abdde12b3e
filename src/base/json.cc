#include "base/json.h"

#include <simdjson.h>

#include <bit>
#include <nlohmann/json.hpp>

namespace farrier {

using Element = simdjson::dom::element;

struct JsonAccess {
  static JsonView wrap(Element element) {
    JsonView view;
    view.element_ = std::bit_cast<std::array<std::uintptr_t, 2>>(element);
    return view;
  }

  template <class T>
  static std::optional<T> get(const JsonView& view) {
    if (!view.element_) return std::nullopt;
    const auto element = std::bit_cast<Element>(*view.element_);
    if constexpr (std::is_same_v<T, Element>) {
      return element;
    } else {
      T value{};
      if (element.get(value) != simdjson::SUCCESS) return std::nullopt;
      return value;
    }
  }
};

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

JsonView JsonView::operator[](std::string_view key) const {
  const auto object = JsonAccess::get<simdjson::dom::object>(*this);
  Element member;
  if (!object || object->at_key(key).get(member) != simdjson::SUCCESS) return {};
  return JsonAccess::wrap(member);
}

bool JsonView::exists() const {
  const auto element = JsonAccess::get<Element>(*this);
  return element && !element->is_null();
}

std::string_view JsonView::text() const {
  return JsonAccess::get<std::string_view>(*this).value_or("");
}

std::optional<std::int64_t> JsonView::integer() const {
  return JsonAccess::get<std::int64_t>(*this);
}

std::optional<double> JsonView::number() const {
  return JsonAccess::get<double>(*this);
}

bool JsonView::isTrue() const {
  return JsonAccess::get<bool>(*this).value_or(false);
}

bool JsonView::isList() const {
  return JsonAccess::get<simdjson::dom::array>(*this).has_value();
}

bool JsonView::isObject() const {
  return JsonAccess::get<simdjson::dom::object>(*this).has_value();
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> items;
  if (const auto array = JsonAccess::get<simdjson::dom::array>(*this)) {
    for (const Element item : *array) items.push_back(JsonAccess::wrap(item));
  }
  return items;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::members() const {
  std::vector<std::pair<std::string_view, JsonView>> members;
  if (const auto object = JsonAccess::get<simdjson::dom::object>(*this)) {
    for (const auto [key, value] : *object) members.emplace_back(key, JsonAccess::wrap(value));
  }
  return members;
}

std::string JsonView::source() const {
  const auto element = JsonAccess::get<Element>(*this);
  return element ? simdjson::minify(*element) : "null";
}

struct JsonDocument::Storage {
  simdjson::dom::document document;
};

Result<JsonDocument> JsonDocument::parse(std::string_view text) {
  auto storage = std::make_shared<Storage>();
  simdjson::dom::parser parser;
  const auto error =
      parser.parse_into_document(storage->document, text.data(), text.size()).error();
  if (error != simdjson::SUCCESS) return fail("not JSON: {}", simdjson::error_message(error));
  JsonDocument parsed;
  parsed.storage_ = std::move(storage);
  return parsed;
}

JsonView JsonDocument::root() const {
  return storage_ ? JsonAccess::wrap(storage_->document.root()) : JsonView{};
}

}  // namespace farrier
