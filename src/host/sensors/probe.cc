#include "host/sensors/probe.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>

#include "base/text.h"

namespace farrier::host {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxNotes = 64;
constexpr int kMaxStuckInFolder = 3;

}  // namespace

bool ReadInProgress::enter(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (!abandoned_) position_ = {position_.reads + 1, file};
  return !abandoned_;
}

void ReadInProgress::leave() {
  const std::scoped_lock lock(mutex_);
  position_.file.clear();
}

void ReadInProgress::abandon() {
  const std::scoped_lock lock(mutex_);
  abandoned_ = true;
}

ReadInProgress::Position ReadInProgress::position() const {
  const std::scoped_lock lock(mutex_);
  return position_;
}

void StuckReads::forgetFinished() {
  std::erase_if(reads_, [](const auto& read) { return read->position().file.empty(); });
}

std::set<std::string> StuckReads::files() const {
  std::set<std::string> files;
  for (const auto& read : reads_) files.insert(read->position().file);
  return files;
}

void Probe::withOpenFile(const io::Path& file, Need need,
                         const std::function<Result<>(int fd)>& read) {
  const auto isBeside = [&](const std::string& stuck) {
    return io::Path(stuck).parent_path() == file.parent_path();
  };
  const bool hangs = hanging_.contains(file.native());
  if (hangs || std::ranges::count_if(hanging_, isBeside) >= kMaxStuckInFolder ||
      !progress_->enter(file.native())) {
    if (hangs || need == Need::Expected)
      note(file,
           {.cause = hangs ? "the read hangs" : "skipped, since other reads in its folder hang"});
    return;
  }
  const io::File opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const bool isOpen = opened.fd() >= 0;
  if (isOpen) errno = 0;
  const Result<> done = isOpen ? read(opened.fd()) : fail("{}", io::systemError());
  const int error = errno;
  progress_->leave();
  if (done) return;

  const bool absent = error == ENOENT || error == ESRCH || error == EOPNOTSUPP || error == ENODATA;
  // What amdgpu answers while it is suspended or in a reset.
  const bool busy = isOpen && (error == EBUSY || error == EPERM);
  if (!absent || need == Need::Expected) {
    note(file, {.cause = busy ? "the device is suspended or being reset" : done.error().message,
                .absent = absent || busy,
                .needsRoot = error == EACCES});
  }
}

std::optional<std::string> Probe::bytes(const io::Path& file, Need need) {
  return readWith(file, need, [](int fd) { return io::readAll(fd, kMaxFileBytes); });
}

std::string Probe::label(const io::Path& file) {
  return shorten(printable(trim(bytes(file, Need::Optional).value_or(""))), 100);
}

Reading Probe::number(const io::Path& file, Unit unit, Need need) {
  const Reading raw = parsed(file, need, parseNumber);
  if (!raw) return std::nullopt;
  const double value = *raw / unit.divisor;
  if (value >= unit.lowest && value <= unit.highest) return value;
  note(file, {.cause = fmt::format("{} is out of range, and was discarded", value)});
  return std::nullopt;
}

Reading Probe::quietNumber(const io::Path& file) {
  const std::size_t noted = notes_.size();
  const Reading value = number(file, kCount, Need::Optional);
  notes_.resize(noted);
  return value;
}

std::vector<io::Path> Probe::entries(const io::Path& folder) {
  return io::listFolder(folder).value_or(std::vector<io::Path>());
}

std::vector<io::Path> Probe::numbered(const io::Path& folder, std::string_view prefix) {
  auto found = entries(folder);
  std::erase_if(found, [&](const io::Path& entry) {
    const std::string name = entry.filename();
    return !name.starts_with(prefix) || !parseInteger(name.substr(prefix.size()));
  });
  std::ranges::sort(found, {}, [](const io::Path& entry) {
    return std::pair(entry.native().size(), std::string_view(entry.native()));
  });
  return found;
}

void Probe::note(const io::Path& file, Unreadable why) {
  why.what = printable(file.lexically_relative(root_).native());
  note(std::move(why));
}

void Probe::note(Unreadable why) {
  if (notes_.size() < kMaxNotes) notes_.push_back(std::move(why));
}

void Probe::noteGarbled(const io::Path& file, std::string_view content) {
  const auto text = trim(content);
  note(file, {.cause = text.empty() ? "it is empty"
                                    : fmt::format("it reads \"{}\"",
                                                  shorten(printable(text.substr(0, 60)), 60))});
}

Result<std::string> readAt(int fd, std::size_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  const auto got = TEMP_FAILURE_RETRY(::pread(fd, bytes.data(), size, static_cast<off_t>(offset)));
  if (got < 0) return fail("{}", io::systemError());
  bytes.resize(static_cast<std::size_t>(got));
  return bytes;
}

std::uint32_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size) {
  if (offset + size > bytes.size()) return 0;
  std::uint32_t number = 0;
  while (size > 0) number = (number << 8U) | static_cast<unsigned char>(bytes[offset + --size]);
  return number;
}

Reading parseNumber(std::string_view text) {
  text = trim(text);
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  const bool isDecimal = text.find_first_not_of("-.0123456789") == std::string_view::npos;
  return isDecimal && error == std::errc{} && end == text.end() ? Reading(value) : std::nullopt;
}

Reading valueOf(std::string_view text, std::string_view key) {
  for (std::string_view line : split(text, '\n')) {
    if (consume(line, key) && (line.starts_with(' ') || line.starts_with('\t'))) {
      const Reading count = parseNumber(line);
      return count >= 0 ? count : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace farrier::host
