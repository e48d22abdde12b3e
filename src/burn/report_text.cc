#include "burn/report_text.h"

#include "base/table.h"
#include "base/text.h"
#include "burn/judge/speed.h"

namespace farrier::burn {
namespace {

constexpr std::size_t kGpusAcross = 8;

std::string cellOf(Verdict verdict, std::optional<double> speed, bool outlier,
                   std::string_view unit = {}) {
  const std::string figure = speed ? formatSpeed(*speed) + " " : "";
  if (verdict == Verdict::Failed) return figure + "FAILED";
  if (verdict == Verdict::Inconclusive) return figure + "INCONCLUSIVE";
  if (outlier) return figure + (unit == "W" ? "LOW" : "SLOW");
  return speed ? formatSpeed(*speed) : "ok";
}

std::string partIn(const BurnReport& report) {
  return std::string(GpuTestSpec{.recipe = report.recipe, .framework = report.framework}.part());
}

std::string gpuTable(const BurnReport& report) {
  Table table{{"#", uppercase(partIn(report)), "MODEL", "BACK END", "VERDICT"}};
  for (const GpuVerdict& gpu : report.gpus) {
    table.push_back({std::to_string(table.size() - 1), gpu.id, gpu.model,
                     gpu.backend.empty() ? report.framework : gpu.backend,
                     fmt::format("{}{}", nameOf(gpu.verdict), gpu.outlier ? ", an outlier" : "")});
  }
  return render(table) + "\n";
}

std::string testTable(const BurnReport& report, std::size_t first) {
  const std::size_t count = std::min(kGpusAcross, report.gpus.size() - first);
  Table table{{"TEST", "UNIT"}};
  for (std::size_t column = 0; column < count; ++column) {
    table.front().push_back(fmt::format("#{}", first + column));
    for (const TestResult& test : report.gpus[first + column].tests) {
      auto* row = findBy(table, [](const auto& cells) { return cells.front(); }, test.name);
      if (row == nullptr || row == table.data()) {
        row = &table.emplace_back(count + 2, "-");
        row->front() = test.name;
      }
      if (!test.unit.empty()) row->at(1) = test.unit;
      row->at(column + 2) = cellOf(test.verdict, test.speed, test.outlier, test.unit);
    }
  }
  return table.size() == 1 ? "" : render(table) + "\n";
}

std::string linkTable(const BurnReport& report) {
  if (report.links.empty()) return {};
  std::map<std::string, std::size_t> places;
  for (const LinkResult& link : report.links) places[link.from] = places[link.to] = 0;
  Table table{{"GB/s FROM \\ TO"}};
  for (std::size_t number = 0; number < report.gpus.size(); ++number) {
    const auto place = places.find(report.gpus[number].id);
    if (place == places.end()) continue;
    place->second = table.size();
    table.front().push_back(fmt::format("#{}", number));
    table.emplace_back(places.size() + 1, "-").front() = table.front().back();
  }
  // A report that was read back may name GPUs that it does not list.
  if (table.size() != places.size() + 1) return {};
  for (const LinkResult& link : report.links)
    table[places[link.from]][places[link.to]] = cellOf(link.verdict, link.speed, link.outlier);
  return render(table) + "\n";
}

}  // namespace

std::vector<std::string> remarksOn(const BurnReport& report) {
  std::vector<std::pair<std::string, std::vector<std::string>>> lines;
  std::map<std::string, std::size_t> places;
  const auto add = [&](const std::string& text, const GpuVerdict& gpu) {
    const auto [place, isNew] = places.try_emplace(text, lines.size());
    if (isNew) lines.emplace_back().first = text;
    lines[place->second].second.push_back(gpu.id);
  };
  for (const GpuVerdict& gpu : report.gpus) {
    if (gpu.tests.empty() && gpu.message != report.message) add(gpu.message, gpu);
    for (const TestResult& test : gpu.tests) {
      const bool showsReadings =
          contains(std::array{"heat", "power", "ras", "pcie/link"}, test.name);
      if (test.verdict != Verdict::Passed || test.outlier || showsReadings)
        add(fmt::format("{}: {}", test.name, test.message), gpu);
    }
  }
  for (const GpuVerdict& gpu : report.gpus) {
    for (const std::string& text : gpu.notes) add(text, gpu);
  }
  std::vector<std::string> remarks;
  for (const auto& [remark, gpus] : lines) {
    const bool isOfAll = gpus.size() > 1 && gpus.size() == report.gpus.size();
    const std::string all = fmt::format("All {}s", partIn(report));
    const std::string some = capitalized(partIn(report)) + " ";
    remarks.push_back(fmt::format("{}: {}", isOfAll ? all : some + join(gpus), remark));
  }
  for (const std::string& remark : report.notes) remarks.push_back("Note: " + remark);
  std::ranges::transform(remarks, remarks.begin(), printable);
  return remarks;
}

std::string reportText(const BurnReport& report) {
  std::string text = report.gpus.empty() ? "" : gpuTable(report);
  for (std::size_t first = 0; first < report.gpus.size(); first += kGpusAcross)
    text += testTable(report, first);
  const auto remarks = remarksOn(report);
  const auto outliers = std::ranges::count_if(report.gpus, &GpuVerdict::outlier);
  return fmt::format("{}{}{}{}{}{}{}\n", text, linkTable(report),
                     remarks.empty() ? "" : join(remarks, "\n") + "\n\n", nameOf(report.verdict),
                     outliers > 0 ? ", with " + counted(outliers, "outlier") : "",
                     report.message.empty() ? "" : ": ", printable(report.message));
}

}  // namespace farrier::burn
