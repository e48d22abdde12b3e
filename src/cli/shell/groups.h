#pragma once

#include "cli/shell/manual_action.h"

/// The groups of commands in the help, and the parts that they share. What is made here reads and
/// writes `a`, which must outlive it.
namespace farrier::cli {

std::vector<Command> startCommands(Arguments& a);
std::vector<Command> lookCommands(Arguments& a);
std::vector<Command> repairCommands(Arguments& a);
std::vector<Command> maintenanceCommands(Arguments& a);
std::vector<Command> testCommands(Arguments& a);
std::vector<Command> localCommands(Arguments& a);

Operand nodeOperand(bool required, const char* help = "The node's name");
Flag outputFlag(Arguments& a, std::vector<std::string> formats = {"text", "wide", "json", "yaml"});
Flag selectorFlag(Arguments& a,
                  const char* help = "Only the nodes with these labels, as in kubectl");
Flag watchFlag(Arguments& a);
Flag hostRootFlag(Arguments& a);
Flag yesFlag(Arguments& a);
Flag dryRunFlag(Arguments& a);

/// Runs `show` once, or at each change with `--watch`.
Remote watched(const Arguments& a, const Remote& show);

/// A command that acts on one node, or on the nodes that `-l` selects.
Command nodeActionCommand(Arguments& a, const std::string& name, const std::string& group,
                          const char* summary, const ManualAction& how);

}  // namespace farrier::cli
