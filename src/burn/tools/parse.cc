#include "base/text.h"
#include "burn/tools/tools.h"

namespace farrier::burn {

BurnReport parseToolOutput(Tool tool, std::string_view output, const Expectations& expected) {
  // In the order of the enum.
  constexpr std::array kReaders{readAgfhc,       readRvs,  readDcgm,
                                readNvbandwidth, readNccl, readPerftest};
  ToolFindings found;
  found.report.framework = nameOf(tool);
  if (trim(output).empty()) {
    found.doubt("the output is empty");
  } else if (output.starts_with("\xff\xfe") || output.starts_with("\xfe\xff")) {
    found.doubt("the output is UTF-16; save it as UTF-8");
  } else {
    kReaders.at(static_cast<std::size_t>(tool))(output, expected, found);
  }
  return std::move(found).finish();
}

}  // namespace farrier::burn
