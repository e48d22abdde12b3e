#include "cli/scan.h"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/fault_text.h"
#include "host/kernel_log/scanner.h"
#include "host/rules.h"
#include "io/file.h"
#include "model/meta.h"

namespace farrier::cli {
namespace {

Result<host::Scan> scanStream(int fd, const host::RuleBook& rules) {
  host::Scanner scanner(rules);
  std::string buffer(std::size_t{64} << 10U, '\0');
  while (const auto size = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()))) {
    if (size < 0) return fail("{}", io::systemError());
    scanner.feed({buffer.data(), static_cast<std::size_t>(size)});
  }
  return scanner.finish();
}

void printText(const host::Scan& scan, std::int64_t needAction) {
  for (const Fault& fault : scan.faults) fmt::print("{}\n", describeFault(fault, ""));
  fmt::print(
      "Read {}{}. ", counted(scan.kernelLines, "kernel line"),
      scan.skippedLines == 0 ? "" : " and skipped " + counted(scan.skippedLines, "other line"));
  if (scan.faults.empty()) {
    fmt::print("No GPU faults.\n");
  } else {
    fmt::print("{}, of which {} the node out of service.\n",
               counted(std::ssize(scan.faults), "fault"),
               needAction == 0 ? "none takes"
                               : fmt::format("{} take{}", needAction, needAction == 1 ? "s" : ""));
  }
}

}  // namespace

Result<int> scan(const ScanOptions& options) {
  const auto rules = host::loadRules(options.ruleFiles);
  if (!rules) return std::unexpected(rules.error());
  const bool piped = options.file == "-";
  const auto file = piped ? io::File(::dup(STDIN_FILENO)) : io::File::open(options.file, O_RDONLY);
  if (!file) return fail("could not tell: {}", file.error().message);
  auto result = scanStream(file->fd(), host::RuleBook(rules->log));
  if (!result)
    return fail("could not tell from {}: {}", piped ? "standard input" : options.file,
                result.error().message);

  sortGravestFirst(result->faults);
  const auto needAction = std::ranges::count_if(result->faults, &Fault::needsRepair);
  if (options.json) {
    fmt::print("{}\n", dump({{"faults", toJson(result->faults)},
                             {"kernelLines", result->kernelLines},
                             {"skippedLines", result->skippedLines}},
                            2));
  } else {
    printText(*result, needAction);
  }
  return needAction > 0 ? 1 : 0;
}

}  // namespace farrier::cli
