#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "io/file.h"
#include "model/readings.h"

namespace farrier::host {

/// Tracks which file a worker is reading, so that the loop can detect a read that hangs.
class ReadInProgress {
 public:
  struct Position {
    std::int64_t reads = 0;
    /// Empty between reads.
    std::string file;

    bool operator==(const Position&) const = default;
  };

  /// False once abandoned: the worker's result is no longer wanted.
  bool enter(const std::string& file);
  void leave();
  void abandon();
  [[nodiscard]] Position position() const;

 private:
  mutable std::mutex mutex_;
  Position position_;
  bool abandoned_ = false;
};

/// The abandoned reads of one source, which may still be stuck in the kernel or a driver.
class StuckReads {
 public:
  void add(std::shared_ptr<ReadInProgress> read) { reads_.push_back(std::move(read)); }
  /// Forgets the reads that have since returned.
  void forgetFinished();
  /// The files or functions that the reads are in.
  [[nodiscard]] std::set<std::string> files() const;
  [[nodiscard]] std::size_t size() const { return reads_.size(); }

 private:
  std::vector<std::shared_ptr<ReadInProgress>> reads_;
};

/// Whether a missing file is reported.
enum class Need : std::uint8_t { Expected, Optional };

/// How to turn a file's integer into a reading, and which readings can be real.
struct Unit {
  double divisor = 1;
  double lowest = 0;
  double highest = 2e19;
};
inline constexpr Unit kCount;
inline constexpr Unit kFlag{1, 0, 1};
inline constexpr Unit kPercent{1, 0, 100};
inline constexpr Unit kMicrojoules{1e6};
inline constexpr Unit kMicrowatts{1e6, 0, 10'000};
inline constexpr Unit kMillidegrees{1e3, -50, 200};
inline constexpr Unit kMegahertz{1, 0, 20'000};

/// Reads one source's files, and notes why any of them gave no reading. Its calls may block.
class Probe {
 public:
  explicit Probe(io::Path root,
                 std::shared_ptr<ReadInProgress> progress = std::make_shared<ReadInProgress>(),
                 std::set<std::string> hanging = {})
      : root_(std::move(root)), progress_(std::move(progress)), hanging_(std::move(hanging)) {}

  [[nodiscard]] const io::Path& root() const { return root_; }

  std::optional<std::string> bytes(const io::Path& file, Need need = Need::Expected);
  /// Trimmed and printable; empty if unknown.
  std::string label(const io::Path& file);
  Reading number(const io::Path& file, Unit unit, Need need = Need::Expected);
  /// For a reading that no fault rule needs. If it fails, the host's health is still known.
  Reading quietNumber(const io::Path& file);

  /// The file's text as `parse` reads it. What that refuses is noted as empty or garbled.
  template <class Parse>
  std::invoke_result_t<Parse, std::string_view> parsed(const io::Path& file, Need need,
                                                       Parse parse) {
    const auto content = bytes(file, need);
    if (!content) return std::nullopt;
    auto value = parse(std::string_view(*content));
    if (!value) noteGarbled(file, *content);
    return value;
  }

  /// Opens the file and calls `read`, which takes a descriptor and returns a Result. Use it for a
  /// file that must not simply be read to its end.
  template <class Read>
  auto readWith(const io::Path& file, Need need, Read read) {
    std::optional<typename std::invoke_result_t<Read, int>::value_type> value;
    withOpenFile(file, need, [&](int fd) -> Result<> {
      auto result = read(fd);
      if (!result) return std::unexpected(result.error());
      value = std::move(*result);
      return {};
    });
    return value;
  }

  /// The entries whose names are `prefix` and then digits, in numeric order.
  static std::vector<io::Path> numbered(const io::Path& folder, std::string_view prefix);
  /// Sorted; empty if there is no such folder.
  static std::vector<io::Path> entries(const io::Path& folder);

  void note(const io::Path& file, Unreadable why);
  void note(Unreadable why);
  std::vector<Unreadable> takeNotes() { return std::exchange(notes_, {}); }

 private:
  void withOpenFile(const io::Path& file, Need need, const std::function<Result<>(int fd)>& read);
  void noteGarbled(const io::Path& file, std::string_view content);

  io::Path root_;
  std::shared_ptr<ReadInProgress> progress_;
  std::set<std::string> hanging_;
  std::vector<Unreadable> notes_;
};

/// The result of one read at `offset`, which may be shorter than `size`.
Result<std::string> readAt(int fd, std::size_t offset, std::size_t size);

/// The little-endian number of `size` bytes at `offset`; 0 if those are not all there.
std::uint32_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size);

/// A decimal number with nothing else but space around it.
Reading parseNumber(std::string_view text);

/// The count after `key` on the line that begins with it, as in "ue: 3" or "TOTAL_ERR_COR 0".
Reading valueOf(std::string_view text, std::string_view key);

/// Unknown in place of zero, for the sensors that say 0 when they mean "no data".
inline Reading unlessZero(Reading value) {
  return value == 0 ? std::nullopt : value;
}

}  // namespace farrier::host
