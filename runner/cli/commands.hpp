// The subcommands. Each takes the words after its name, and returns the exit status or throws a Failure.
#pragma once

#include "spec/collective.hpp"

namespace collrun::runner {

int run_command(const std::vector<std::string>& words);
int check_command(const std::vector<std::string>& words);
int tune_command(const std::vector<std::string>& words);
int compare_command(const std::vector<std::string>& words);
int report_command(const std::vector<std::string>& words);
int completion_command(const std::vector<std::string>& words);
int list_command(const std::vector<std::string>& words);
int new_command(const std::vector<std::string>& words);

/// Chooses among them by the program's name and the first word.
int dispatch(const std::string& program, const std::vector<std::string>& words);
/// For the help.
std::string subcommand_list();
std::string version_text();

/// `program` is the name of nccl-tests' program for that collective.
int perf_command(const Collective& collective, const std::string& program, const std::vector<std::string>& words);

}  // namespace collrun::runner
