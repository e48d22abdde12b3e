#include "io/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>

#include "base/text.h"

namespace farrier::io {
namespace {

struct Launch {
  /// The child's standard input, output and error. With -1, it inherits that stream.
  std::array<int, 3> streams;
  bool diesWithParent = false;
};

std::vector<std::string> environmentFor(const Command& command) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!command.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// This does not use posix_spawn, which cannot have a child killed when its parent dies.
Result<pid_t> spawn(const Command& command, const Launch& launch) {
  auto arguments = command.argv;
  auto variables = environmentFor(command);
  const auto argv = pointersTo(arguments);
  const auto envp = pointersTo(variables);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot make a pipe: {}", systemError());
  const File failures(ends[0]);

  const pid_t pid = ::fork();
  if (pid == 0) {
    if (launch.diesWithParent) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (command.ownGroup) ::setpgid(0, 0);
    for (int target = 0; const int fd : launch.streams) ::dup2(fd, target++);
    ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    ::execvpe(argv.front(), argv.data(), envp.data());
    ::_exit(::write(ends[1], &errno, sizeof errno) > 0 ? 127 : 126);
  }
  int error = errno;
  ::close(ends[1]);
  if (pid > 0 && TEMP_FAILURE_RETRY(::read(failures.fd(), &error, sizeof error)) <= 0) return pid;
  if (pid > 0) ::waitpid(pid, nullptr, 0);
  return fail("cannot run {}: {}", command.argv.front(), std::generic_category().message(error));
}

std::optional<int> reap(pid_t pid, int flags) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(pid, &status, flags)) != pid) return std::nullopt;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string startOf(const File& file, std::size_t mostBytes) {
  const auto size = static_cast<std::size_t>(std::max(0L, ::lseek(file.fd(), 0, SEEK_END)));
  std::string text(std::min(size, mostBytes), '\0');
  text.resize(
      static_cast<std::size_t>(std::max(0L, ::pread(file.fd(), text.data(), text.size(), 0))));
  return text;
}

/// A command that is running. It writes to files in memory: a pipe would kill it if this process
/// died first.
class Started {
 public:
  explicit Started(Command command)
      : command_(std::move(command)),
        pid_(spawn(command_,
                   {command_.interactive ? std::array{-1, output_.fd(), -1}
                                         : std::array{input_.fd(), output_.fd(), errors_.fd()}})) {}

  Result<Exit> finish() {
    if (!pid_) return std::unexpected(pid_.error());
    auto ended = std::async(std::launch::async, reap, *pid_, 0);
    if (ended.wait_for(command_.timeout) == std::future_status::timeout) {
      ::kill(command_.ownGroup ? -*pid_ : *pid_, SIGKILL);
      return fail("{} did not finish within {}", command_.argv.front(),
                  formatDuration(command_.timeout));
    }
    return Exit{ended.get().value_or(-1), startOf(output_, command_.mostOutputBytes),
                startOf(errors_, command_.mostOutputBytes)};
  }

 private:
  Command command_;
  File input_{::memfd_create("input", MFD_CLOEXEC)};
  File output_{::memfd_create("output", MFD_CLOEXEC)};
  File errors_{::memfd_create("errors", MFD_CLOEXEC)};
  Result<pid_t> pid_;
};

}  // namespace

Result<Exit> run(const Command& command) {
  return Started(command).finish();
}

ProcessRunner processRunner(Loop& loop) {
  return [&loop](Command command, std::function<void(Result<Exit>)> done) {
    auto result = std::make_shared<Result<Exit>>();
    auto started = std::make_shared<Started>(std::move(command));
    return loop.offload([result, started] { *result = started->finish(); },
                        [result, done = std::move(done)] { done(std::move(*result)); });
  };
}

Result<Child> Child::start(const Command& command, const Path& log) {
  const File input(::memfd_create("input", MFD_CLOEXEC));
  const auto output = File::open(log, O_WRONLY | O_CREAT | O_APPEND);
  if (!output) return std::unexpected(output.error());
  const auto pid = spawn(command, {{input.fd(), output->fd(), output->fd()}, true});
  if (!pid) return std::unexpected(pid.error());
  return Child(*pid);
}

Child& Child::operator=(Child&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(code_, other.code_);
  return *this;
}

Child::~Child() {
  if (pid_ != 0) stop(SIGKILL);
}

std::optional<int> Child::exitCode() {
  if (!code_) code_ = reap(pid_, WNOHANG);
  return code_;
}

int Child::stop(int signal) {
  if (!code_) {
    ::kill(pid_, signal);
    code_ = reap(pid_, 0);
  }
  return code_.value_or(-1);
}

void Child::abandon() {
  if (pid_ != 0) ::kill(-std::exchange(pid_, 0), SIGKILL);
}

Helper::Helper(const Command& command) {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = File(ends[0]);
  const File theirs(ends[1]);
  const File errors(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  pid_ = theirs.fd() < 0 ? fail("{}", systemError())
                         : spawn(command, {{theirs.fd(), theirs.fd(), errors.fd()}});
}

Result<std::string> Helper::ask(const std::string& question, Duration deadline) {
  constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 20U;
  if (!pid_) return fail("did not start: {}", pid_.error().message);
  const std::string line = question + "\n";
  ::send(socket_.fd(), line.data(), line.size(), MSG_NOSIGNAL);
  std::string answer;
  std::array<char, 4096> buffer{};
  while (!answer.ends_with('\n')) {
    pollfd readable{.fd = socket_.fd(), .events = POLLIN};
    if (TEMP_FAILURE_RETRY(::poll(&readable, 1, static_cast<int>(deadline.count()))) <= 0) {
      return fail("did not answer within {}", formatDuration(deadline));
    }
    const auto size = ::read(socket_.fd(), buffer.data(), buffer.size());
    if (size <= 0 || answer.size() > kMaxAnswerBytes) return fail("crashed");
    answer.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return answer;
}

void Helper::kill() {
  if (!hasEnded()) ::kill(*pid_, SIGKILL);
}

bool Helper::hasEnded() {
  if (pid_) code_ = reap(*pid_, WNOHANG);
  if (code_) pid_ = fail("it has ended");
  return !pid_;
}

}  // namespace farrier::io
