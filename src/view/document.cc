#include "view/document.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace farrier::view {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 10pt/1.4 system-ui, sans-serif; margin: 2em auto; max-width: 60em; padding: 0 1em; }
h1 { font-size: 16pt; border-bottom: 2px solid; }
h2 { font-size: 11pt; margin: 1.4em 0 .3em; break-after: avoid; }
p { margin: .2em 0; overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; font-size: 8.5pt; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #bbb; padding: .2em .6em .2em 0; text-align: left; vertical-align: top; }
tr { break-inside: avoid; }
@page { margin: 15mm; }
@media print { body { margin: 0; max-width: none; } }
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").contains(c);
    html += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

bool hasRows(const Document::Section& section) {
  return section.table.size() > 1;
}

}  // namespace

std::string paragraph(std::string_view text, const Screen& screen) {
  const std::string indent(std::min(text.find_first_not_of(' '), text.size()), ' ');
  const std::size_t room = screen.width > 2 * indent.size() ? screen.width - indent.size() : 0;
  return indent + join(wrap(printable(text.substr(indent.size())), room), "\n" + indent) + "\n";
}

std::string_view styleOf(std::string_view text, bool isHeading) {
  // Of a node's several states, the first is the most serious.
  const auto isOneOf =
      [word = text.substr(0, text.find(','))](std::initializer_list<std::string_view> words) {
        return contains(words, word);
      };
  if (isHeading) return "1";
  if (isOneOf({"Quarantined", "RMA", "Faulty", "NotReady", "Failed", "Unmet", "Invalid", "Problem",
               "Held", "error"}))
    return "31";
  if (isOneOf({"Repairing", "Unknown", "Cordoned", "OnHold", "Waived", "Untested", "Drifted",
               "Inconclusive", "Lowering", "Warning", "blocked", "contended"}))
    return "33";
  if (isOneOf({"Staging", "BurnIn"})) return "36";
  return isOneOf({"InService", "Passed", "Met"}) ? "32" : "";
}

std::string figure(std::optional<double> value, std::string_view unit) {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "?";
}

std::string sizeOf(std::optional<double> bytes) {
  if (!bytes) return "?";
  if (*bytes == 0) return "0";
  return *bytes < 0x1p30 ? fmt::format("{:.0f} MiB", std::ceil(*bytes / 0x1p20))
                         : fmt::format("{:.1f} GiB", *bytes / 0x1p30);
}

std::string ageOf(Time since, Time now) {
  const Duration age = std::max(now - since, 0ms);
  if (age < 2min) return fmt::format("{}s", age / 1s);
  if (age < 2h) return fmt::format("{}m", age / 1min);
  return age < 48h ? fmt::format("{}h", age / 1h) : fmt::format("{}d", age / 24h);
}

std::string asText(const Document& document, const Screen& screen) {
  std::string text = paragraph(document.title, screen);
  for (const std::string& line : document.lead) text += paragraph(line, screen);
  for (const Document::Section& section : document.sections) {
    if (section.lines.empty() && !hasRows(section)) continue;
    text += "\n";
    if (!section.heading.empty()) text += screen.styled(printable(section.heading), true) + "\n";
    for (const std::string& line : section.lines) text += paragraph(line, screen);
    if (hasRows(section)) text += render(section.table, screen);
  }
  return text;
}

std::string asHtml(const Document& document) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n{}\n<style>{}</style>\n{}\n",
      element("title", document.title), kStyle, element("h1", document.title));
  for (const std::string& line : document.lead) html += element("p", line) + "\n";
  for (const Document::Section& section : document.sections) {
    if (section.lines.empty() && !hasRows(section)) continue;
    if (!section.heading.empty()) html += element("h2", section.heading) + "\n";
    for (const std::string& line : section.lines) html += element("p", line) + "\n";
    if (!hasRows(section)) continue;
    html += "<table>\n";
    for (const auto& row : section.table) {
      html += "<tr>";
      for (const std::string& cell : row)
        html += element(&row == &section.table.front() ? "th" : "td", cell);
      html += "</tr>\n";
    }
    html += "</table>\n";
  }
  return html + "</html>\n";
}

Json asJson(const Document& document) {
  Json sections = Json::array();
  for (const Document::Section& section : document.sections) {
    if (section.isTextOnly || (section.lines.empty() && !hasRows(section))) continue;
    sections.push_back({{"heading", section.heading},
                        {"lines", section.lines},
                        {"table", hasRows(section) ? section.table : Table()}});
  }
  return {{"lead", document.lead}, {"sections", std::move(sections)}};
}

}  // namespace farrier::view
