#include "cli/document.h"

#include "base/text.h"

namespace farrier::cli {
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

std::string asText(const Document& document) {
  std::string text = printable(document.title) + "\n";
  for (const Document::Section& section : document.sections) {
    if (section.lines.empty() && !hasRows(section)) continue;
    text += section.heading.empty() ? "\n" : fmt::format("\n{}\n", printable(section.heading));
    for (const std::string& line : section.lines) text += printable(line) + "\n";
    if (hasRows(section)) text += render(section.table);
  }
  return text;
}

std::string asHtml(const Document& document) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n{}\n<style>{}</style>\n{}\n",
      element("title", document.title), kStyle, element("h1", document.title));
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

}  // namespace farrier::cli
