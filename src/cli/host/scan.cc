#include "cli/host/scan.h"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "host/kernel_log/scanner.h"
#include "host/rules.h"
#include "io/file.h"
#include "model/meta.h"
#include "view/fault_text.h"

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

std::string describeScan(const host::Scan& scan, std::int64_t needAction) {
  std::string text;
  for (const Fault& fault : scan.faults) text += view::describeFault(fault, "") + "\n";
  text += fmt::format(
      "Read {}{}. ", counted(scan.kernelLines, "kernel line"),
      scan.skippedLines == 0 ? "" : " and skipped " + counted(scan.skippedLines, "other line"));
  if (scan.longLines > 0)
    text += fmt::format("{} could not be read, being over {} KiB. ",
                        counted(scan.longLines, "line"), host::kMaxLogLineBytes >> 10U);
  if (scan.faults.empty()) return text + "No GPU faults.\n";
  const auto some = fmt::format("{} take{}", needAction, needAction == 1 ? "s" : "");
  return text + fmt::format("{}, of which {} the node out of service.\n",
                            counted(std::ssize(scan.faults), "fault"),
                            needAction == 0 ? "none takes" : some);
}

}  // namespace

Result<Shown> scan(const ScanOptions& options, const Output& output) {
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
  return Shown{output.isData() ? output.encode({{"faults", toJson(result->faults)},
                                                {"kernelLines", result->kernelLines},
                                                {"skippedLines", result->skippedLines}})
                               : describeScan(*result, needAction),
               needAction > 0 ? 1 : 0};
}

}  // namespace farrier::cli
