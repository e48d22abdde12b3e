#pragma once

#include "base/table.h"

namespace farrier::cli {

/// A page for people, with no markup in it.
struct Document {
  struct Section {
    std::string heading;
    std::vector<std::string> lines;
    /// Left out if it has only its headings.
    Table table;
  };

  std::string title;
  std::vector<Section> sections;
};

// Each leaves out the sections that have nothing to say.
std::string asText(const Document& document);
/// One file that loads nothing, laid out for paper.
std::string asHtml(const Document& document);

/// A dash for what is unknown.
inline std::string orDash(const std::string& text) {
  return text.empty() ? "-" : text;
}

}  // namespace farrier::cli
