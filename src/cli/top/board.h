#pragma once

#include "view/action_items.h"
#include "view/node_detail.h"

/// What `farrier top` shows and how it answers keys, with no terminal in it.
namespace farrier::cli {

enum class Tone : std::uint8_t { Plain, Heading, Good, Busy, Bad };

struct Line {
  std::string text;
  Tone tone = Tone::Plain;
  bool selected = false;
};

/// What is known at the moment of drawing.
struct Scene {
  Time now;
  view::Fleet fleet;
  bool isLoaded = false;
  /// Why the data may be out of date. Empty while the API server answers and the controller runs.
  std::string trouble;
  /// The details of the open node, once they have been read.
  std::optional<view::NodeDetail> detail;
};

struct Size {
  std::size_t rows = 0;
  std::size_t columns = 0;
};

class Board {
 public:
  /// A key is its character, or one of up, down, page-up, page-down, home, end, enter, escape and
  /// backspace. Returns false for quit.
  bool press(const std::string& key);
  /// A line for each row, none wider than the screen, and all printable.
  std::vector<Line> draw(const Scene& scene, Size size);

  /// Empty while the fleet is shown.
  [[nodiscard]] const std::string& openNode() const { return open_; }

 private:
  void type(const std::string& key);
  void move(const std::string& key);
  [[nodiscard]] std::vector<const GpuNode*> arrange(std::vector<const GpuNode*> nodes) const;
  std::vector<Line> drawFleet(const Scene& scene, Size size);
  std::vector<Line> drawNode(const Scene& scene, Size size);
  [[nodiscard]] std::string helpLine() const;

  std::size_t order_ = 0;
  bool reversed_ = false;
  std::string filter_;
  bool typing_ = false;
  bool helping_ = false;
  std::string open_;
  /// The nodes as last drawn. The cursor follows its node when the order changes.
  std::vector<std::string> listed_;
  std::size_t cursor_ = 0;
  /// Until a key moves the cursor, it stays on the first row.
  bool hasMoved_ = false;
  std::size_t firstShown_ = 0;
  std::size_t scrolled_ = 0;
  std::size_t pageRows_ = 1;
};

}  // namespace farrier::cli
