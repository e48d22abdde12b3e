#include "slurm/system_host.h"

#include "base/text.h"
#include "io/log.h"

namespace farrier::slurm {
namespace {

class WatchedChild {
 public:
  WatchedChild(io::Loop& loop, io::Child child, std::function<void(int)> done)
      : loop_(loop), child_(std::move(child)), done_(std::move(done)) {
    look();
  }
  WatchedChild(const WatchedChild&) = delete;
  WatchedChild& operator=(const WatchedChild&) = delete;
  ~WatchedChild() { child_.abandon(); }

 private:
  void look() {
    timer_ = loop_.after(100ms, [this] {
      const auto code = child_.exitCode();
      if (!code) return look();
      // This ends what it has left running, before another process can have its id.
      child_.abandon();
      std::exchange(done_, nullptr)(*code);
    });
  }

  io::Loop& loop_;
  io::Child child_;
  std::function<void(int)> done_;
  io::Handle timer_;
};

}  // namespace

Result<NodeRecord> openRecord(const Files& files) {
  const io::Path path = files.record();
  if (!io::exists(path)) return NodeRecord();
  const auto text = io::readFile(path);
  if (!text) return std::unexpected(text.error());
  auto record = decodeRecord(*text);
  if (!record) return fail("cannot use {}, because {}", path.string(), record.error().message);
  if (auto& whole = *record) return std::move(*whole);
  const io::Path aside = io::Path(path).concat(".damaged");
  if (auto kept = io::writeFile(aside, *text); !kept) return std::unexpected(kept.error());
  log::warning(fmt::format("{} is damaged, and is kept as {}", path.string(), aside.string()));
  return NodeRecord();
}

const Result<Policies>& SystemHost::policies() {
  if (policyFile_.empty()) return policies_;
  const auto text = io::readFile(policyFile_, kMaxPolicyFileBytes);
  if (!text) {
    policyText_.reset();
    return policies_ = std::unexpected(text.error());
  }
  if (std::exchange(policyText_, *text) == *text) return policies_;
  policies_ = parsePolicies(*text);
  if (!policies_)
    return policies_ = fail("{}: {}", policyFile_.string(), policies_.error().message);
  for (const auto& [name, policy] : *policies_) {
    log::info(fmt::format("policy {} is in mode {}", name, nameOf(policy.mode)));
    for (const std::string& warning : policy.warnings)
      log::warning(fmt::format("policy {}: {}", name, warning));
  }
  return policies_;
}

Result<> SystemHost::save(const NodeRecord& record) {
  std::error_code ignored;
  // A batch job does not create the folder of its output.
  std::filesystem::create_directories(files_.tests(), ignored);
  for (const io::Path& file : io::listFolder(files_.tests()).value_or(std::vector<io::Path>())) {
    const auto owns = [&](const GpuTest& test) { return test.meta.name == file.stem(); };
    if (std::ranges::none_of(record.tests, owns)) std::filesystem::remove(file, ignored);
  }
  return io::writeFileDurably(files_.record(), encode(record));
}

Result<io::Handle> SystemHost::start(const io::Command& command, const io::Path& log,
                                     std::function<void(int exitCode)> done) {
  auto child = io::Child::start(command, log);
  if (!child) return std::unexpected(child.error());
  auto watched = std::make_shared<WatchedChild>(loop_, std::move(*child), std::move(done));
  return io::Handle([watched]() mutable { watched.reset(); });
}

}  // namespace farrier::slurm
