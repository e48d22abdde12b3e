#pragma once

#include <fmt/format.h>

#include <optional>

#include "base/json.h"
#include "base/table.h"
#include "base/time.h"

namespace farrier::view {

/// A page for people, with no markup in it.
struct Document {
  struct Section {
    std::string heading;
    std::vector<std::string> lines;
    /// Left out if it has only its headings.
    Table table;
    /// The dashboard has the same facts in a form of its own, such as a timeline or a chart.
    bool isTextOnly = false;

    /// A line's leading spaces are its indent.
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
      lines.push_back(fmt::format(format, std::forward<Args>(args)...));
    }
  };

  std::string title;
  std::vector<Section> sections;
  /// The lines that follow the title directly.
  std::vector<std::string> lead;
};

// Every format leaves out empty sections.
std::string asText(const Document& document, const Screen& screen = {});
/// One file that loads nothing, laid out for paper.
std::string asHtml(const Document& document);
/// For the dashboard to draw.
Json asJson(const Document& document);

/// Made printable, wrapped to the screen, and ended with a newline. Lines after the first keep the
/// text's own indent.
std::string paragraph(std::string_view text, const Screen& screen);

/// For `Screen::styleOf`. Colour only ever repeats what a word says.
std::string_view styleOf(std::string_view text, bool isHeading);

/// Such as "310 W"; a question mark for what is unknown.
std::string figure(std::optional<double> value, std::string_view unit = " W");
/// Such as "1.5 GiB", or a question mark.
std::string sizeOf(std::optional<double> bytes);
/// Such as "45s", "12m", "5h" or "3d".
std::string ageOf(Time since, Time now);

/// A dash for what is unknown.
inline std::string orDash(const std::string& text) {
  return text.empty() ? "-" : text;
}

}  // namespace farrier::view
