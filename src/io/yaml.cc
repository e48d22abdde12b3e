#include "io/yaml.h"

#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"

namespace farrier::io {
namespace {

constexpr int kMaxDepth = 32;
constexpr int kMaxDocuments = 1000;
constexpr std::size_t kMaxValues = 1'000'000;
constexpr std::size_t kMaxTextBytes = std::size_t{32} << 20U;

void checkDepth(int depth, const YAML::Mark& mark) {
  if (depth > kMaxDepth)
    throw YAML::ParserException(mark, fmt::format("nested too deeply, past {} levels", kMaxDepth));
}

YAML::ParserException tooManyValues(const YAML::Mark& mark) {
  return {mark, fmt::format("too large: over {} values", kMaxValues)};
}

Json typedScalar(const std::string& text) {
  static const RE2 kTrue("[yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON");
  static const RE2 kFalse("[nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF");
  static const RE2 kNumber(R"([-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?)");
  if (RE2::FullMatch(text, kTrue)) return true;
  if (RE2::FullMatch(text, kFalse)) return false;
  if (!RE2::FullMatch(text, kNumber)) return text;
  std::string digits = text.substr(text.starts_with('+') ? 1 : 0);
  std::erase(digits, '_');
  if (const auto whole = parseInteger(digits)) return *whole;
  const auto number = parseDecimal(digits);
  return number ? Json(*number) : Json(text);
}

class Converter {
 public:
  explicit Converter(bool asKubectl = false) : asKubectl_(asKubectl) {}
  Json convert(const YAML::Node& node, int depth) {
    checkDepth(depth, node.Mark());
    textBytes_ += node.Scalar().size();
    if (++values_ > kMaxValues || textBytes_ > kMaxTextBytes) {
      throw YAML::ParserException(
          node.Mark(),
          fmt::format("too large once its aliases are expanded: over {} values or {} MiB",
                      kMaxValues, kMaxTextBytes >> 20U));
    }
    if (node.IsScalar())
      return asKubectl_ && node.Tag() == "?" ? typedScalar(node.Scalar()) : Json(node.Scalar());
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
    if (asKubectl_ && object.contains("<<")) merge(object);
    return object;
  }

  static void merge(Json& object) {
    const Json sources = object["<<"].is_array() ? object["<<"] : Json::array({object["<<"]});
    if (!std::ranges::all_of(sources, &Json::is_object)) return;
    object.erase("<<");
    for (const Json& source : sources) object.insert(source.begin(), source.end());
  }

  bool asKubectl_;

  std::size_t values_ = 0;
  std::size_t textBytes_ = 0;
};

// YAML::Load reads only the first document, and YAML::LoadAll never returns from a stray comma.
// So the text is first walked here, which also refuses what is too large before it becomes a tree.
class DocumentCheck final : public YAML::EventHandler {
 public:
  explicit DocumentCheck(bool onlyOne) : onlyOne_(onlyOne) {}
  void check(const std::string& text) {
    // yaml-cpp buffers a whole bracketed list before it reports the first element.
    const auto opensValue = [](char c) { return c == ',' || c == '[' || c == '{'; };
    if (std::cmp_greater(std::ranges::count_if(text, opensValue), kMaxValues))
      throw tooManyValues({});
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(*this)) {
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    const bool stuck = std::exchange(lastStart_, mark.pos) == mark.pos;
    if (++documents_ > kMaxDocuments) {
      throw YAML::ParserException(
          mark, stuck ? "unexpected text" : fmt::format("more than {} documents", kMaxDocuments));
    }
  }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                const std::string&) override {
    count(mark);
    content(mark);
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t) override { count(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override { count(mark); }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {
    open(mark);
  }
  void OnSequenceEnd() override { --depth_; }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {
    open(mark);
  }
  void OnMapEnd() override { --depth_; }

 private:
  void count(const YAML::Mark& mark) {
    if (++values_ > kMaxValues) throw tooManyValues(mark);
  }
  void open(const YAML::Mark& mark) {
    count(mark);
    checkDepth(depth_++, mark);
  }
  void content(const YAML::Mark& mark) const {
    if (onlyOne_ && documents_ > 1)
      throw YAML::ParserException(mark, "a second YAML document, where one is expected");
  }

  bool onlyOne_;
  int lastStart_ = -1;
  int documents_ = 0;
  int depth_ = 0;
  std::size_t values_ = 0;
};

Json convertAll(const std::string& text) {
  Converter converter;
  Json documents = Json::array();
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    if (!document.IsNull()) documents.push_back(converter.convert(document, 0));
  }
  return documents;
}

// A lone CR ends a line in YAML, but yaml-cpp would read on, through a whole file as one comment.
std::string withLineFeeds(std::string_view text) {
  std::string whole(text);
  RE2::GlobalReplace(&whole, RE2("\r\n?", RE2::Latin1), "\n");
  // If several files were concatenated, each may start with its own byte-order mark.
  RE2::GlobalReplace(&whole, RE2(R"(\n\xef\xbb\xbf)", RE2::Latin1), "\n");
  return whole;
}

int lineBelow(const YAML::Node& node, std::string_view path, int line) {
  consume(path, ".");
  for (std::int64_t index = 0; const auto& child : node) {
    const std::string step = node.IsMap() ? child.first.Scalar() : fmt::format("[{}]", index++);
    if (lowercase(path.substr(0, step.size())) != lowercase(step)) continue;
    // A key may itself contain dots.
    const std::string_view rest = path.substr(step.size());
    if (!rest.empty() && rest.find_first_of(".[") != 0) continue;
    return node.IsMap() ? lineBelow(child.second, rest, child.first.Mark().line + 1)
                        : lineBelow(child, rest, child.Mark().line + 1);
  }
  return line;
}

/// Adds a hint for mistakes that are hard to see, because yaml-cpp's messages do not name them.
Error errorIn(std::string_view text, const YAML::Exception& error) {
  const std::string whole = withLineFeeds(text);
  const auto lines = split(whole, '\n');
  const auto last =
      std::min(static_cast<std::size_t>(std::max(error.mark.line, 0)), lines.size() - 1);
  std::string_view hint;
  if (lines[last].contains("\u00a0") || (last > 0 && lines[last - 1].contains("\u00a0")))
    hint = "; here or on the line before is a no-break space";
  if (lines[last].substr(0, lines[last].find_first_not_of(" \t")).contains('\t'))
    hint = "; indent with spaces, not tabs";
  if (lines[last].starts_with("```")) hint = "; take out the Markdown fence";
  return {fmt::format("line {}: {}{}", error.mark.line + 1, error.msg, hint)};
}

Result<JsonDocument> parse(std::string_view text, bool onlyOne) {
  try {
    const std::string whole = withLineFeeds(text);
    DocumentCheck(onlyOne).check(whole);
    return JsonDocument::parse(
        dump(onlyOne ? Converter().convert(YAML::Load(whole), 0) : convertAll(whole)));
  } catch (const YAML::Exception& error) {
    return std::unexpected(errorIn(text, error));
  }
}

void emitText(YAML::Emitter& out, const std::string& text) {
  static const RE2 kPlain(R"([A-Za-z][-\w./]*|\d+(h|m|s|%)\w*)");
  static const RE2 kReserved("(?i)y|n|yes|no|on|off|true|false|null");
  if (!RE2::FullMatch(text, kPlain) || RE2::FullMatch(text, kReserved)) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& json) {
  if (json.is_string()) return emitText(out, json.get<std::string>());
  if (json.is_primitive()) {
    out << json.dump();
    return;
  }
  if (json.empty()) out << YAML::Flow;
  out << (json.is_array() ? YAML::BeginSeq : YAML::BeginMap);
  for (const auto& member : json.items()) {
    if (json.is_object()) emitText(out, member.key());
    emit(out, member.value());
  }
  out << (json.is_array() ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

Result<JsonDocument> parseYaml(std::string_view text) {
  return parse(text, true);
}

Result<JsonDocument> parseYamlDocuments(std::string_view text) {
  return parse(text, false);
}

Result<std::vector<Manifest>> parseManifests(std::string_view text) {
  try {
    const std::string whole = withLineFeeds(text);
    DocumentCheck(false).check(whole);
    Converter converter(true);
    std::vector<Manifest> manifests;
    for (const YAML::Node& document : YAML::LoadAll(whole)) {
      if (document.IsNull()) continue;
      auto json = JsonDocument::parse(dump(converter.convert(document, 0)));
      if (!json) return std::unexpected(json.error());
      manifests.push_back({std::move(*json), [document](std::string_view path) {
                             return lineBelow(document, path, document.Mark().line + 1);
                           }});
    }
    return manifests;
  } catch (const YAML::Exception& error) {
    return std::unexpected(errorIn(text, error));
  }
}

int lineInYaml(std::string_view text, std::string_view path) {
  return lineBelow(YAML::Load(withLineFeeds(text)), path, 1);
}

std::string decodeBase64(std::string_view text) {
  const auto bytes = YAML::DecodeBase64(std::string(text));
  return {bytes.begin(), bytes.end()};
}

std::string encodeBase64(std::string_view bytes) {
  const std::vector<unsigned char> data(bytes.begin(), bytes.end());
  return YAML::EncodeBase64(data.data(), data.size());
}

std::string toYaml(const Json& json) {
  YAML::Emitter out;
  out.SetOutputCharset(YAML::EscapeNonAscii);
  emit(out, json);
  return std::string(out.c_str()) + "\n";
}

}  // namespace farrier::io
