#include "burn/suite/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"

namespace farrier::burn {
namespace {

void show(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

std::string withUnit(Reading value, std::string_view unit) {
  return value ? fmt::format("{:.0f} {}", *value, unit) : "-";
}

}  // namespace

Progress::Progress(const Rig& rig)
    : rig_(rig),
      began_(rig.loop.monotonic()),
      onTerminal_(::isatty(STDERR_FILENO) == 1 && io::environment("TERM") != "dumb") {
  tick();
}

Progress::~Progress() {
  if (onTerminal_) draw("");
}

void Progress::tick() {
  timer_ = rig_.loop.after(250ms, [this] { tick(); });
  if (onTerminal_) return draw(headline() + gpuTable());
  if (std::exchange(logged_, rig_.activity) != rig_.activity) show(headline());
}

void Progress::draw(const std::string& text) {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size = {24, 80};
  std::string frame = linesDrawn_ == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", linesDrawn_);
  linesDrawn_ = 0;
  // A line that wrapped or scrolled away could not be drawn over.
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || linesDrawn_ + 1 >= size.ws_row) continue;
    frame += shorten(line, std::max<std::size_t>(size.ws_col, 8) - 1) + "\n";
    ++linesDrawn_;
  }
  show(frame);
}

std::string Progress::headline() const {
  constexpr std::int64_t kWidth = 20;
  const Duration elapsed = std::chrono::floor<std::chrono::seconds>(rig_.loop.monotonic() - began_);
  if (rig_.recipe.steps.empty())
    return fmt::format("{}: {}, {}\n", rig_.recipe.name, formatDuration(elapsed), rig_.activity);
  const Duration total = std::max(1ms, rig_.recipe.length() * rig_.recipe.repeats.iterations);
  const auto done = static_cast<std::size_t>(std::min(kWidth, elapsed * kWidth / total));
  const auto bar = onTerminal_ ? fmt::format("[{:<{}}] ", std::string(done, '#'), kWidth) : "";
  return fmt::format("{}: {}{} of about {}, {}\n", rig_.recipe.name, bar, formatDuration(elapsed),
                     formatDuration(total), rig_.activity);
}

std::string Progress::gpuTable() const {
  Table table{{"GPU", "SO FAR", "HEAT", "POWER", "LAST RESULT"}};
  for (const Target& target : rig_.targets) {
    const auto& tests = target.result.tests;
    SensorSummary now;
    if (const GpuState* sensors = rig_.sensorsOf(target)) now.add(*sensors);
    std::string last;
    if (!tests.empty()) last = tests.back().name;
    if (const Reading speed = tests.empty() ? Reading() : tests.back().speed)
      last += fmt::format(" {} {}", formatSpeed(*speed), tests.back().unit);
    table.push_back({target.result.id,
                     std::string(tests.empty() ? "-" : nameOf(overallVerdict(tests))),
                     withUnit(now.celsius.most, "C"), withUnit(now.watts.most, "W"), last});
  }
  return render(table);
}

}  // namespace farrier::burn
