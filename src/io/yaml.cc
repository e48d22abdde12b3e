#include "io/yaml.h"

#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

namespace farrier::io {
namespace {

constexpr int kMaxDepth = 32;
constexpr std::size_t kMaxValues = 1'000'000;
constexpr std::size_t kMaxTextBytes = std::size_t{32} << 20U;

class Converter {
 public:
  Json convert(const YAML::Node& node, int depth) {
    if (depth > kMaxDepth) throw YAML::ParserException(node.Mark(), "nested too deeply");
    textBytes_ += node.Scalar().size();
    if (++values_ > kMaxValues || textBytes_ > kMaxTextBytes) {
      throw YAML::ParserException(node.Mark(), "too large once its aliases are expanded");
    }
    if (node.IsScalar()) return node.Scalar();
    if (node.IsMap()) return convertMap(node, depth);
    if (!node.IsSequence()) return nullptr;
    Json list = Json::array();
    for (const auto& item : node) list.push_back(convert(item, depth + 1));
    return list;
  }

 private:
  Json convertMap(const YAML::Node& node, int depth) {
    Json object = Json::object();
    for (const auto& member : node) {
      const std::string& key = member.first.Scalar();
      textBytes_ += key.size();
      if (object.contains(key)) {
        throw YAML::ParserException(member.first.Mark(), fmt::format("\"{}\" is given twice", key));
      }
      object[key] = convert(member.second, depth + 1);
    }
    return object;
  }

  std::size_t values_ = 0;
  std::size_t textBytes_ = 0;
};

}  // namespace

Result<JsonDocument> parseYaml(std::string_view text) {
  try {
    auto documents = YAML::LoadAll(std::string(text));
    const auto isEmpty = [](const YAML::Node& document) { return document.IsNull(); };
    const auto first = std::ranges::find_if_not(documents, isEmpty);
    if (first == documents.end()) return JsonDocument();
    if (!std::all_of(std::next(first), documents.end(), isEmpty)) {
      return fail("it holds several YAML documents, where one is expected");
    }
    return JsonDocument::parse(dump(Converter().convert(*first, 0)));
  } catch (const YAML::Exception& error) {
    return fail("line {}: {}", error.mark.line + 1, error.msg);
  }
}

}  // namespace farrier::io
