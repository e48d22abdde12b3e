#include "cli/top/board.h"

#include <re2/re2.h>

#include <ranges>
#include <span>

#include "base/regex.h"
#include "base/text.h"
#include "view/attention.h"
#include "view/document.h"
#include "view/node_state.h"
#include "view/overview.h"

namespace farrier::cli {
namespace {

constexpr std::array<std::string_view, 5> kOrders{"urgency", "name", "state", "policy", "draw"};

constexpr std::array kKeys{
    "Keys",
    "  up, down, j, k      move; PgUp, PgDn, g and G go further",
    "  Enter               open a node, with its GPUs and its history",
    "  Esc                 go back, or clear the filter",
    "  /                   filter by a name, a state, a policy or a word of the reason",
    "  s, r                change the order, and reverse it",
    "  ?                   show or hide this help",
    "  q                   quit",
    "",
    "A ! marks a node that needs a person now, and a ~ one that can wait.",
    "This view changes nothing."};

int urgencyOf(const GpuNode& gpuNode) {
  if (!view::attentionOf(gpuNode).empty()) return view::isCritical(gpuNode) ? 0 : 1;
  return view::statesOf(gpuNode).front() == nameOf(NodePhase::InService) ? 3 : 2;
}

Watts drawOf(const GpuNode& gpuNode) {
  return gpuNode.status.power ? gpuNode.status.power->measuredWatts : std::nullopt;
}

using SortKey = std::tuple<double, std::string, std::string_view>;

SortKey sortKeyOf(const GpuNode& gpuNode, std::string_view order) {
  const std::string& name = gpuNode.meta.name;
  if (order == "urgency") return {urgencyOf(gpuNode), "", name};
  if (order == "draw") return {-drawOf(gpuNode).value_or(-1), "", name};
  if (order == "state") return {0, view::statesOf(gpuNode).front(), name};
  return {0, order == "policy" ? gpuNode.status.policy : name, name};
}

Tone toneOf(const GpuNode& gpuNode) {
  constexpr std::array kByUrgency{Tone::Bad, Tone::Busy, Tone::Busy, Tone::Plain};
  return kByUrgency.at(static_cast<std::size_t>(urgencyOf(gpuNode)));
}

std::vector<std::string> cellsOf(const GpuNode& gpuNode) {
  const GpuNodeStatus& status = gpuNode.status;
  constexpr std::array kMarks{"! ", "~ ", "  ", "  "};
  return {kMarks.at(static_cast<std::size_t>(urgencyOf(gpuNode))) + gpuNode.meta.name,
          join(view::statesOf(gpuNode), ","),
          std::to_string(status.gpus),
          status.power ? view::figure(drawOf(gpuNode)) : "-",
          view::orDash(status.policy),
          view::explanationOf(gpuNode)};
}

/// One line to a row: the columns that do not fit are dropped, and the last is cut short.
std::vector<std::string> linesOf(const Table& table, std::size_t width) {
  const std::string text = render(table, {width});
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("    ")) {
      if (!lines.back().ends_with("...")) lines.back() = shorten(lines.back() + " ...", width);
    } else if (!line.empty()) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

Line headlineOf(const Scene& scene) {
  if (!scene.trouble.empty()) return {scene.trouble, Tone::Bad};
  if (!scene.isLoaded) return {"Reading the fleet..."};
  const auto items = view::actionItemsIn(scene.fleet);
  if (items.empty()) return {"Nothing needs a person.", Tone::Good};
  const view::ActionItem& first = items.front();
  return {fmt::format("Needs a person ({}): {} ({}). Next: {}", items.size(), first.name,
                      first.reason, first.next.front().command),
          Tone::Bad};
}

}  // namespace

bool Board::press(const std::string& key) {
  if (typing_) {
    type(key);
    return true;
  }
  if (key == "q" || key == "Q") return false;
  if (std::exchange(helping_, key == "?" && !helping_)) return true;
  if (key == "escape" || key == "backspace") (open_.empty() ? filter_ : open_).clear();
  move(key);
  if (!open_.empty()) return true;
  typing_ = key == "/";
  if (key == "s") order_ = (order_ + 1) % kOrders.size();
  if (key == "r") reversed_ = !reversed_;
  if (key == "s" || key == "r") hasMoved_ = false;
  if (key == "enter" && cursor_ < listed_.size()) {
    open_ = listed_[cursor_];
    scrolled_ = 0;
    hasMoved_ = true;
  }
  return true;
}

void Board::type(const std::string& key) {
  constexpr std::size_t kLongestFilter = 253;
  if (key == "escape") filter_.clear();
  if (key == "backspace" && !filter_.empty()) filter_.pop_back();
  if (key.size() == 1 && filter_.size() < kLongestFilter) filter_ += key;
  typing_ = key != "escape" && key != "enter";
  hasMoved_ = false;
}

// Drawing brings a position that is past the end back to it.
void Board::move(const std::string& key) {
  std::size_t& position = open_.empty() ? cursor_ : scrolled_;
  const std::size_t before = position;
  if (key == "down" || key == "j") ++position;
  if (key == "page-down" || key == " ") position += pageRows_;
  if (key == "end" || key == "G") position = INT32_MAX;
  if (key == "up" || key == "k") position -= std::min<std::size_t>(position, 1);
  if (key == "page-up") position -= std::min(position, pageRows_);
  if (key == "home" || key == "g") position = 0;
  hasMoved_ = hasMoved_ || position != before;
  if (!listed_.empty()) cursor_ = std::min(cursor_, listed_.size() - 1);
}

std::vector<const GpuNode*> Board::arrange(std::vector<const GpuNode*> nodes) const {
  const std::string sought = lowercase(filter_);
  for (const std::string_view term : split(sought, ' ')) {
    if (term.empty()) continue;
    // Only a whole word of the reason matches, so that "fault" does not find "No faults".
    const RE2 word(fmt::format("(?i)(^|[^a-z]){}($|[^a-z])", RE2::QuoteMeta(re2View(term))));
    std::erase_if(nodes, [&](const GpuNode* gpuNode) {
      auto cells = cellsOf(*gpuNode);
      if (RE2::PartialMatch(cells.back(), word)) return false;
      cells.pop_back();
      return !lowercase(join(cells, " ")).contains(term);
    });
  }
  std::vector<std::pair<SortKey, const GpuNode*>> keyed;
  keyed.reserve(nodes.size());
  for (const GpuNode* gpuNode : nodes)
    keyed.emplace_back(sortKeyOf(*gpuNode, kOrders.at(order_)), gpuNode);
  std::ranges::sort(keyed);
  std::ranges::copy(keyed | std::views::values, nodes.begin());
  if (reversed_) std::ranges::reverse(nodes);
  return nodes;
}

std::vector<Line> Board::drawFleet(const Scene& scene, Size size) {
  const auto nodes = arrange(scene.fleet.nodes);
  const std::string followed = hasMoved_ && cursor_ < listed_.size() ? listed_[cursor_] : "";
  listed_.resize(nodes.size());
  std::ranges::transform(nodes, listed_.begin(),
                         [](const GpuNode* gpuNode) { return gpuNode->meta.name; });
  const auto found = std::ranges::find(listed_, followed);
  cursor_ = found == listed_.end() ? 0 : static_cast<std::size_t>(found - listed_.begin());
  pageRows_ = std::max<std::size_t>(size.rows, 2) - 1;
  firstShown_ = std::min(firstShown_, nodes.size() - std::min(nodes.size(), pageRows_));
  firstShown_ = std::clamp(firstShown_, cursor_ - std::min(cursor_, pageRows_ - 1), cursor_);

  const auto shown =
      std::span(nodes).subspan(firstShown_, std::min(pageRows_, nodes.size() - firstShown_));
  Table table{{"  NAME", "STATE", "GPUS", "DRAW", "POLICY", "REASON"}};
  for (const GpuNode* gpuNode : shown) table.push_back(cellsOf(*gpuNode));
  auto texts = linesOf(table, size.columns);
  std::vector<Line> lines{{texts.front(), Tone::Heading}};
  for (std::size_t row = 0; row < shown.size(); ++row)
    lines.push_back(
        {std::move(texts.at(row + 1)), toneOf(*shown[row]), firstShown_ + row == cursor_});
  if (shown.empty() && scene.isLoaded)
    lines.push_back(
        {filter_.empty() ? "  No GPU nodes are known." : "  No node matches the filter."});
  return lines;
}

std::vector<Line> Board::drawNode(const Scene& scene, Size size) {
  if (!scene.detail) return {{fmt::format("Reading {}...", open_)}};
  std::vector<Line> lines;
  const std::string detail =
      view::asText(view::documentOf(*scene.detail, scene.now), {size.columns});
  for (const std::string_view text : split(detail, '\n')) lines.push_back({std::string(text)});
  pageRows_ = std::max<std::size_t>(size.rows, 1);
  scrolled_ = std::min(scrolled_, lines.size() - std::min(lines.size(), pageRows_));
  lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(scrolled_));
  return lines;
}

std::string Board::helpLine() const {
  if (typing_) return fmt::format("Filter: {}_   Enter keeps it  Esc clears it", filter_);
  if (!open_.empty()) return "q quit  ? help  Esc back  up/down scroll";
  return fmt::format("q quit  ? help  Enter open  s sort: {}{}  / filter{}", kOrders.at(order_),
                     reversed_ ? ", reversed" : "",
                     filter_.empty() ? "" : fmt::format(": {} ({})", filter_, listed_.size()));
}

std::vector<Line> Board::draw(const Scene& scene, Size size) {
  constexpr std::size_t kFrameRows = 4;
  std::vector<Line> lines{
      {"Farrier  " + (scene.isLoaded ? view::summaryOf(scene.fleet.nodes) : ""), Tone::Heading},
      headlineOf(scene),
      {}};
  const Size body{size.rows - std::min(size.rows, kFrameRows), size.columns};
  if (helping_) {
    for (const char* text : kKeys) lines.push_back({text});
  } else {
    std::ranges::move(open_.empty() ? drawFleet(scene, body) : drawNode(scene, body),
                      std::back_inserter(lines));
  }
  lines.resize(size.rows);
  if (!lines.empty()) lines.back() = {helpLine(), Tone::Plain, true};
  for (Line& line : lines) line.text = shorten(printable(line.text), size.columns);
  return lines;
}

}  // namespace farrier::cli
