#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/file.h"
#include "io/loop.h"

namespace farrier::io {

struct Command {
  /// The program is looked up on PATH. No shell is involved.
  std::vector<std::string> argv;
  /// These variables are added to the inherited environment.
  std::map<std::string, std::string> environment;
  Duration timeout = 1min;
  /// Leaves standard input and standard error to the person at the terminal.
  bool interactive = false;
  /// Gives the command its own process group. A timeout or `Child::abandon` kills the whole group.
  bool ownGroup = false;
  /// What a stream has beyond this is dropped.
  std::size_t mostOutputBytes = std::size_t{1} << 20U;
};

struct Exit {
  /// 128 plus the signal's number when a signal ended it, as in a shell.
  int code = 0;
  std::string output;
  std::string errors;
};

/// Runs a command to its end. It fails if the command cannot start or outlives its timeout. The
/// command keeps running if this process exits.
Result<Exit> run(const Command& command);

using ProcessRunner = std::function<Handle(Command, std::function<void(Result<Exit>)>)>;

/// Like `run`, but returns as soon as the command has started.
ProcessRunner processRunner(Loop& loop);

/// A long-lived child. It is killed when this object is destroyed, or its starting thread exits.
class Child {
 public:
  /// Both of its streams are appended to `log`.
  static Result<Child> start(const Command& command, const Path& log);

  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)), code_(other.code_) {}
  Child& operator=(Child&& other) noexcept;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// The result is empty while the child is running.
  std::optional<int> exitCode();
  /// Sends the signal and waits for the child to exit.
  int stop(int signal);
  /// Kills the group of a command with `ownGroup`, and does not wait, as it may be unkillable.
  void abandon();

 private:
  explicit Child(pid_t pid) : pid_(pid) {}

  pid_t pid_;
  std::optional<int> code_;
};

/// A child that answers each line with a line. It is never waited for, as it may be unkillable.
class Helper {
 public:
  explicit Helper(const Command& command);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() { kill(); }

  /// Blocks until the answer comes. An error is worded to follow the words "its helper process".
  Result<std::string> ask(const std::string& question, Duration deadline);
  /// The socket to the child's standard input and output, for a caller that must not block.
  [[nodiscard]] int fd() const { return socket_.fd(); }
  void kill();
  bool hasEnded();
  /// The exit code, in the form that `Exit` uses. It is set once `hasEnded` has returned true.
  [[nodiscard]] std::optional<int> exitCode() const { return code_; }

 private:
  File socket_;
  Result<pid_t> pid_;
  std::optional<int> code_;
};

}  // namespace farrier::io
