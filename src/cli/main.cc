#include "cli/shell/reference.h"
#include "host/nvidia/nvml_helper.h"
#include "io/command_line.h"

namespace farrier::cli {
namespace {

/// Wraps long descriptions, and leaves the exit codes to each command's own help.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_subcommand(const CLI::App* command) const override {
    const std::string summary = command->get_description();
    return entry(command->get_name(), summary.substr(0, summary.find(". Exit")), 18);
  }
  std::string make_option(const CLI::Option* option, bool isPositional) const override {
    const std::string name = make_option_name(option, isPositional);
    return entry(isPositional ? name : name + " " + option->get_option_text(),
                 option->get_description(), 30);
  }
  std::string make_description(const CLI::App* command) const override {
    return join(wrap(command->get_description() + ".", kWidth), "\n") + "\n\n";
  }

 private:
  static constexpr std::size_t kWidth = 80;

  static std::string entry(const std::string& name, const std::string& text, std::size_t column) {
    return fmt::format("  {:<{}} {}\n", name, column - 3,
                       join(wrap(text, kWidth - column), "\n" + std::string(column, ' ')));
  }
};

CLI::Option* addFlag(CLI::App& app, const Flag& flag) {
  const bool listsChoices = !flag.choices.empty() && !flag.value.empty();
  const std::string help = (listsChoices ? join(flag.choices) + ". " : "") + flag.help;
  CLI::Option* option = std::visit(
      [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) return app.add_flag(flag.names, *target, help);
        if constexpr (std::is_same_v<T, std::string>) {
          if (flag.value.empty()) return app.add_flag(flag.names, *target, help);
        }
        return app.add_option(flag.names, *target, help)->allow_extra_args(false);
      },
      flag.target);
  option->option_text(flag.value);
  if (!flag.choices.empty()) option->transform(CLI::IsMember(flag.choices, CLI::ignore_case));
  for (const std::string& other : flag.excludes) option->excludes(other);
  return option;
}

void addCommand(CLI::App& cli, const Command& command, Arguments& arguments,
                const Command*& chosen) {
  const auto words = split(command.name, ' ');
  CLI::App& parent = words.size() == 1 ? cli : *cli.get_subcommand(std::string(words.front()));
  CLI::App& app = *parent.add_subcommand(std::string(words.back()), command.summary);
  app.group(command.group)->require_subcommand(0, 1);
  app.footer(fmt::format("Examples:\n  {}\n\n`farrier --help` lists the connection flags.",
                         join(command.examples, "\n  ")));
  app.preparse_callback([&](std::size_t) { chosen = &command; });
  const Operand& operand = command.operand;
  if (operand.name.ends_with("...")) {
    app.add_option(operand.name.substr(0, operand.name.find('.')), arguments.files, operand.help)
        ->required(operand.required);
  } else if (!operand.name.empty()) {
    const auto take = [&](const std::string& word) {
      // As `kubectl get nodes -o name` gives it.
      const bool hasKind = operand.completes == Names::Nodes && word.starts_with("node/");
      arguments.name = word.substr(hasKind ? word.find('/') + 1 : 0);
      arguments.hasName = true;
    };
    CLI::Option* option = app.add_option_function<std::string>(operand.name, take, operand.help)
                              ->required(operand.required);
    if (!operand.choices.empty()) option->check(CLI::IsMember(operand.choices));
  }
  for (const Flag& flag : command.flags) {
    CLI::Option* option = addFlag(app, flag);
    if (option->check_lname("selector"))
      option->each([&](const std::string&) { arguments.hasSelector = true; });
    if (operand.name.empty() && option->get_expected_max() > 1) option->allow_extra_args();
  }
}

/// The habits of kubectl that the parser lacks: `help COMMAND`, and `-o=json`.
std::vector<std::string> inParsersTerms(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i];
    const bool isToolsOwn = i > 0 && words[i - 1] == "--arg";
    if (word.size() > 3 && word[0] == '-' && word[1] != '-' && word[2] == '=' && !isToolsOwn)
      word.erase(2, 1);
  }
  return words;
}

int run(int argc, char** argv) {
  host::nvidia::serveIfHelper({argv, static_cast<std::size_t>(argc)});
  Arguments arguments;
  const Grammar grammar{commandsFor(arguments), connectionFlagsFor(arguments)};
  std::vector<std::string> words(argv + 1, argv + argc);
  if (std::string_view(argv[0]).ends_with("kubectl_complete-farrier"))
    words.insert(words.begin(), "__complete");
  if (!words.empty() && words.front() == "__complete") {
    fmt::print("{}", complete(grammar, std::span(words).subspan(1),
                              [&](Names names) { return namesInCluster(arguments, names); }));
    return 0;
  }
  if (words.size() == 2 && words.front() == "__reference") {
    std::map<std::string, std::string> pages{{"commands", commandReference(grammar)},
                                             {"fields", fieldReference()},
                                             {"reasons", reasonReference()}};
    // The page "crds" lists the names of the CRDs' files, each of which is a page too.
    for (const auto& [name, text] : crdFiles()) {
      pages["crds"] += name + "\n";
      pages[name] = text;
    }
    if (!pages.contains(words.back())) return io::kExitCouldNotRun;
    fmt::print("{}", pages.at(words.back()));
    return 0;
  }

  io::CommandLine cli(
      "farrier",
      "Shows what Farrier does to GPU nodes, and why. It also runs as `kubectl farrier`");
  cli.formatter(std::make_shared<HelpFormatter>());
  cli.require_subcommand(1)->fallthrough();
  for (const Flag& flag : grammar.everywhere)
    addFlag(cli, flag)->group("Connection, as for kubectl");
  const Command* chosen = nullptr;
  for (const Command& command : grammar.commands) addCommand(cli, command, arguments, chosen);
  cli.footer(
      "New here? Run `farrier doctor`, or under Slurm `farrier status`. `farrier COMMAND --help` "
      "has examples.");
  if (words.empty()) {
    fmt::print(stderr, "{}", cli.help());
    return io::kExitCouldNotRun;
  }
  words = inParsersTerms(std::move(words));
  cli.failure_message([&](const CLI::App*, const CLI::Error& error) {
    const std::string slip = likelyMistakeIn(grammar, words);
    const auto help =
        fmt::format("; see `farrier {}--help`", chosen == nullptr ? "" : chosen->name + " ");
    return fmt::format("farrier: {}\n", printable(slip.empty() ? error.what() + help : slip));
  });
  std::vector<char*> pointers{argv[0]};
  for (std::string& word : words) pointers.push_back(word.data());
  return cli.run(static_cast<int>(pointers.size()), pointers.data(),
                 [&] { return execute(*chosen, arguments); });
}

}  // namespace
}  // namespace farrier::cli

int main(int argc, char** argv) {
  return farrier::io::guarded(farrier::cli::run, argc, argv);
}
