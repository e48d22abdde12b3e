#pragma once

#include <variant>

#include "cli/cluster.h"
#include "cli/output.h"

/// The command line as data, from which come its parser, its help, completion and the reference.
namespace farrier::cli {

/// The operand, and the flags that mean the same for many commands. A flag of one command is stored
/// in that command's own options.
struct Arguments {
  kube::ConnectionFlags connection;
  std::string ns;
  std::string name;
  /// Each is true if it was given, even as an empty word.
  bool hasName = false;
  bool hasSelector = false;
  std::vector<std::string> files;
  std::string format = "text";
  std::string selector;
  std::string dryRun = "none";
  std::string hostRoot = "/";
  bool slurm = false;
  bool watch = false;
  bool yes = false;
};

/// What a word names, for completion.
enum class Names : std::uint8_t { Nothing, Files, Nodes, Policies };

struct Flag {
  /// Such as "-o,--output".
  std::string names;
  /// Such as FORMAT; empty if it takes no value, or takes one only after an equals sign.
  std::string value;
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::int64_t>*,
               std::optional<double>*>
      target;
  std::vector<std::string> choices;
  /// What this flag cannot be combined with: flags that are listed before it, or the operand.
  std::vector<std::string> excludes;
  Names completes = Names::Nothing;
};

struct Operand {
  /// Such as NODE; empty if the command has none. One that ends in "..." goes to `files`, and any
  /// other to `name`.
  std::string name;
  std::string help;
  Names completes = Names::Nothing;
  bool required = false;
  std::vector<std::string> choices;
};

/// A command that needs no cluster.
using Local = std::function<Result<Shown>(const Output&)>;
using Remote = std::function<Result<Shown>(const Context&)>;

struct Command {
  /// Such as "intake start", which is listed after "intake".
  std::string name;
  std::string group;
  std::string summary;
  /// Each line is a command, perhaps with a comment.
  std::vector<std::string> examples;
  Operand operand;
  /// The flags may point into options that `run` keeps alive.
  std::vector<Flag> flags;
  std::variant<Local, Remote> run;
};

/// The commands read and write `arguments`, which must outlive them.
std::vector<Command> commandsFor(Arguments& arguments);
std::vector<Flag> connectionFlagsFor(Arguments& arguments);

/// Connects as the arguments say, and runs `remote`.
Result<Shown> withCluster(const Arguments& arguments, const Output& output, const Remote& remote);

/// Runs the command that `arguments` were parsed for, and prints what it shows. Returns the exit
/// status.
Result<int> execute(const Command& command, const Arguments& arguments);

}  // namespace farrier::cli
