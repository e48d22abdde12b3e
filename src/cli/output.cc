#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/file.h"
#include "io/yaml.h"
#include "view/document.h"

namespace farrier::cli {

Output Output::forStandardOutput(const std::string& format) {
  Output output{format};
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return output;
  if (!output.isWide()) output.screen.width = size.ws_col;
  if (io::environment("NO_COLOR").empty() && io::environment("TERM") != "dumb")
    output.screen.styleOf = view::styleOf;
  return output;
}

std::string Output::encode(const Json& json) const {
  const std::string text = json.dump(2, ' ', true, Json::error_handler_t::replace);
  return format == "yaml" ? io::toYaml(Json::parse(text)) : text + "\n";
}

void remark(std::string_view line) {
  fmt::print(stderr, "farrier: {}\n", printable(line));
}

}  // namespace farrier::cli
