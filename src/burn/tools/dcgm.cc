// The JSON of `dcgmi diag -j`, as DCGM 3.1 to 3.3 and 4 write it.

#include <set>

#include "base/text.h"
#include "burn/report.h"
#include "burn/tools/findings.h"

namespace farrier::burn {
namespace {

struct Warnings {
  std::string text;
  /// There are some, and none of them is about the hardware.
  bool onlySetup = false;
  /// One of them says to isolate or reset the GPU.
  bool grave = false;
};

bool provesNothing(JsonView warning) {
  constexpr std::int64_t kConfiguration = 5;
  // Graphics processes, persistence mode, and "an Xid was seen", which harmless ones set off too.
  constexpr std::array<std::int64_t, 3> kErrors{25, 29, 101};
  return warning["error_severity"].integer() == kConfiguration ||
         contains(kErrors, warning["error_id"].integer().value_or(0));
}

bool isGrave(JsonView warning) {
  const auto severity = warning["error_severity"].integer();
  return !provesNothing(warning) && (severity == 2 || severity == 6);
}

Warnings warningsOf(JsonView result, const std::string& test) {
  const JsonView warnings = result["warnings"];
  // Before 3.3 there are no codes, only text and the test's name.
  if (!warnings.isList()) {
    constexpr std::array kSetup{"Persistence Mode",
                                "Graphics Processes",
                                "Denylist",
                                "Blacklist",
                                "NVML Library",
                                "CUDA Main Library",
                                "Permissions and OS Blocks",
                                "Environment Variables"};
    return {warnings.string(), contains(kSetup, test)};
  }
  const auto items = warnings.items();
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const JsonView item : items)
    texts.push_back(item[item["warning"].exists() ? "warning" : "warnings"].string());
  return {join(texts, " "), !items.empty() && std::ranges::all_of(items, provesNothing),
          std::ranges::any_of(items, isGrave)};
}

/// Unset for a test that was skipped.
std::optional<TestResult> resultOf(JsonView entry, const std::string& test) {
  const std::string status = lowercase(scalarOf(entry["status"]));
  const Warnings warnings = warningsOf(entry, test);
  if (status == "skip") return std::nullopt;
  if (status == "pass" || (status == "warn" && !warnings.grave))
    return TestResult{test, Verdict::Passed, warnings.text};
  if (status != "fail" && status != "warn")
    return TestResult{test, Verdict::Inconclusive, fmt::format("its status is \"{}\"", status)};
  return TestResult{test, warnings.onlySetup ? Verdict::Inconclusive : Verdict::Failed,
                    warnings.text.empty() ? "DCGM failed it" : warnings.text};
}

/// None for a result that is about the whole node, or about a switch or a CPU.
std::vector<std::string> gpusOf(JsonView entry) {
  if (entry["entity_group"].exists() && lowercase(entry["entity_group"].text()) != "gpu") return {};
  std::vector<std::string> ids;
  for (const char* key : {"entity_id", "gpu_id", "gpu_ids"}) {
    const std::string text = scalarOf(entry[key]);
    for (const std::string_view id : split(text, ',')) {
      if (parseInteger(trim(id)) >= 0) ids.emplace_back(trim(id));
    }
  }
  return ids;
}

class Reader {
 public:
  explicit Reader(ToolFindings& found) : found_(found) {}

  void readRun(JsonView run) {
    const JsonView diagnostic =
        run[run["DCGM Diagnostic"].exists() ? "DCGM Diagnostic" : "DCGM GPU Diagnostic"];
    if (!diagnostic.exists()) return found_.doubt("this is not the JSON of dcgmi diag");
    if (diagnostic["runtime_error"].exists())
      found_.doubt("DCGM could not run: " + diagnostic["runtime_error"].string());
    readInventory(run);
    for (const JsonView category : diagnostic["test_categories"].items()) {
      const bool loadsGpu = lowercase(category["category"].text()) != "deployment";
      askedForLoad_ |= loadsGpu;
      for (const JsonView test : category["tests"].items()) readTest(test, loadsGpu);
    }
  }

  // On a model that it does not support, DCGM passes its software checks and skips the rest.
  void finish() {
    for (GpuVerdict& gpu : found_.report.gpus) {
      if (askedForLoad_ && !loaded_.contains(gpu.id) && !loaded_.contains(""))
        record(gpu, {"hardware", Verdict::Inconclusive, "every test of the hardware was skipped"});
    }
    if (askedForLoad_ && loaded_.empty()) found_.doubt("every test of the hardware was skipped");
  }

  bool anyFailed = false;

 private:
  void readInventory(JsonView run) {
    for (const auto& [index, serial] : run["GPU Device Serials"].members()) found_.gpu(index);
    for (const JsonView group : run["entity_groups"].items()) {
      if (lowercase(group["entity_group"].text()) != "gpu" && group["entity_group"].exists())
        continue;
      for (const JsonView entity : group["entities"].items())
        found_.gpu(scalarOf(entity["entity_id"]));
    }
  }

  void add(const std::string& gpu, const std::string& test, const std::optional<TestResult>& result,
           bool loadsGpu) {
    if (!result) return note(found_.gpu(gpu).notes, test + " was skipped");
    if (result->verdict == Verdict::Passed && !result->message.empty())
      note(found_.gpu(gpu).notes, fmt::format("{} warns: {}", test, result->message));
    found_.add(gpu, *result);
    if (loadsGpu) loaded_.insert(gpu);
  }

  void readTest(JsonView test, bool loadsGpu) {
    const std::string name = test["name"].string();
    bool explained = false;
    for (const JsonView entry : test["results"].items()) {
      if (!entry.exists()) continue;
      const auto gpus = gpusOf(entry);
      const auto result = resultOf(entry, name);
      for (const std::string& gpu : gpus) add(gpu, name, result, loadsGpu);
      if (!result) continue;
      if (gpus.empty()) found_.addToAll(*result);
      if (gpus.empty() && loadsGpu && !entry["entity_group"].exists()) loaded_.insert("");
      explained |= result->verdict != Verdict::Passed;
    }
    anyFailed |= explained;
    // The summary also holds the errors that belong to no device.
    if (explained || lowercase(test["test_summary"]["status"].text()) != "fail") return;
    if (const auto result = resultOf(test["test_summary"], name)) found_.addToAll(*result);
    anyFailed = true;
  }

  ToolFindings& found_;
  bool askedForLoad_ = false;
  /// The GPUs with a result beyond the software checks; "" for all.
  std::set<std::string> loaded_;
};

}  // namespace

void readDcgm(std::string_view output, const Expectations& /*expected*/, ToolFindings& found) {
  const auto document = jsonIn(output);
  if (!document) return found.doubt(document.error().message);
  const JsonView root = document->root();
  Reader reader(found);
  if (!root["iterations"].isList()) reader.readRun(root);
  for (const JsonView run : root["iterations"].items()) reader.readRun(run);
  reader.finish();
  if (lowercase(root["Overall Result"].text()) == "fail" && !reader.anyFailed)
    found.addToAll({"overall", Verdict::Failed, "DCGM's overall result is Fail"});
}

}  // namespace farrier::burn
