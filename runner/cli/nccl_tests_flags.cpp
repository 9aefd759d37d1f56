// The flags go through getopt_long, so that abbreviations and glued values work as they do in nccl-tests.
#include "cli/nccl_tests_flags.hpp"

#include <getopt.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <utility>

#include "base/environment.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "spec/flag_values.hpp"
#include "supervise/supervisor.hpp"

namespace collrun::runner {
namespace {

/// Each takes a CUDA event, and a place in the -J file.
constexpr int max_timed_iterations = 100'000;

/// Gets the value, and the flag's names for an error.
using PerfReader = std::function<void(const std::string& text, const std::string& flag)>;

struct PerfFlag {
  char letter;  // 0 for collrun's own flags.
  const char* name;
  const char* placeholder;  // Null if it takes no value.
  const char* help;
  PerfReader read;

  [[nodiscard]] std::string names() const {
    return letter != 0 ? fmt::format("-{},--{}", letter, name) : fmt::format("--{}", name);
  }
};

int c_integer(const std::string& text, const std::string& flag, int minimum, int maximum) {
  char* end = nullptr;
  const long long number = std::strtoll(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0' || number < minimum || number > maximum) {
    fail(Exit::usage, "{} takes an integer from {} to {}, not '{}'.", flag, minimum, maximum, printable(text));
  }
  return static_cast<int>(number);
}

PerfReader integer_into(int& target, int minimum, int maximum = INT_MAX) {
  return [=, &target](const auto& text, const auto& flag) { target = c_integer(text, flag, minimum, maximum); };
}

PerfReader size_into(std::uint64_t& target) {
  return [&target](const auto& text, const auto& flag) { target = parse_size(text, flag, SizeSyntax::nccl_tests); };
}

PerfReader text_into(std::string& target) {
  return [&target](const auto& text, const auto& /*flag*/) { target = text; };
}

PerfReader list_into(std::vector<std::string>& target) {
  return [&target](const auto& text, const auto& /*flag*/) { target.push_back(text); };
}

PerfReader turn_on(bool& target) {
  return [&target](const auto& /*text*/, const auto& /*flag*/) { target = true; };
}

PerfReader optional_into(std::optional<int>& target, int minimum, int maximum) {
  return [=, &target](const auto& text, const auto& flag) { target = c_integer(text, flag, minimum, maximum); };
}

std::vector<PerfFlag> perf_flags(PerfOptions& to) {
  const auto tuning = [&to](const std::string& text, const std::string& flag) {
    if (!whole_integer<std::int64_t>(text)) return to.tunings.push_back(text);
    to.reports_tuning = c_integer(text, flag, 0, 1);
  };
  const auto root = [&to](const std::string& text, const std::string& flag) {
    to.root = lower_case(text) == "all" ? -1 : c_integer(text, flag, -1, max_ranks - 1);
  };
  const auto timeout = [&to](const std::string& text, const std::string& flag) {
    const bool is_c_integer = text.starts_with("0x") || text.find_first_not_of("+-0123456789") == std::string::npos;
    to.timeout_seconds = is_c_integer ? c_integer(text, flag, 0, INT_MAX)
                                      : static_cast<int>(std::ceil(parse_seconds(text, flag, 0, INT_MAX)));
  };
  const auto device = [&to](const std::string& text, const std::string& flag) {
    to.on_cpu = parse_choice(text, flag, {"cuda", "cpu"}) == 1;
  };
  return {
      {'t', "nthreads", "N", "Threads per process. Default: 1", integer_into(to.threads, 1, max_ranks)},
      {'g', "ngpus", "N", "GPUs per thread. Default: 1", integer_into(to.gpus, 1, max_ranks)},
      {'b', "minbytes", "SIZE", "The first size. Default: 32M", size_into(to.min_bytes)},
      {'e', "maxbytes", "SIZE", "No size is larger. Default: 32M", size_into(to.max_bytes)},
      {'i', "stepbytes", "SIZE", "Add this to the size. Default: 1M", size_into(to.step_bytes)},
      {'f', "stepfactor", "N", "If above 1, multiply by this instead", integer_into(to.step_factor, 0)},
      {'n', "iters", "N", "Timed iterations. Default: 20", integer_into(to.iterations, 1)},
      {'m', "agg_iters", "N", "Calls grouped into each iteration. Default: 1", integer_into(to.grouped_calls, 1)},
      {'w', "warmup_iters", "N", "Untimed calls per warm-up size. Default: 1", integer_into(to.warm_up_calls, 0)},
      {'c', "check", "N", "Checked calls per size. Default: 1", integer_into(to.checks, 0)},
      {'N', "run_cycles", "N", "Repeats of the sweep; 0 for no end. Default: 1", integer_into(to.cycles, 0)},
      {'d', "datatype", "TYPE|all", "Default: float", text_into(to.type)},
      {'o', "op", "OP|all", "sum, prod, max, min, avg or mulsum. Default: sum", text_into(to.op)},
      {'r', "root", "RANK|all", "-1 is also all. Default: 0", root},
      {'a', "average", "0-3", "Of the threads' times: first, mean, least, most. Default: 1",
       integer_into(to.average, 0, 3)},
      {'z', "blocking", "0-3", "1: wait and meet after each call; 2: wait; 3: wait, and meet untimed",
       integer_into(to.blocking, 0, 3)},
      {'G', "cudagraph", "N", "Capture the timed loop, and time N replays", integer_into(to.graph_replays, 0)},
      {'T', "timeout", "SECONDS", "For each wait and each step. Default: 0, no limit", timeout},
      {'R', "local_register", "0-2", "Buffers: plain, registered, symmetric. Default: 0; 2 with --plugin",
       integer_into(to.registration, 0, 2)},
      {'D', "device_implementation", "0-4", "NCCL's call, or a kernel of ar_devapi, which takes -R 2",
       integer_into(to.device_kernel, 0)},
      {'V', "device_cta_count", "1-128", "Blocks for -D. Default: 16", integer_into(to.device_blocks, INT_MIN)},
      {'J', "output_file", "FILE.json", "Also write a JSON report", text_into(to.json_path)},
      {'p', "parallel_init", "0|1", "Each thread starts NCCL for its own ranks", integer_into(to.parallel_init, 0)},
      {'u', "unalign", "N", "Shift the buffers by N elements", integer_into(to.unalign, 0)},
      {'C', "report_cputime", "0|1", "Show the time to queue a call", integer_into(to.cpu_time, 0)},
      {'S', "report_timestamps", "0|1", "End each row with the date and time", integer_into(to.timestamps, 0)},
      {'I', "per_iter_timing", "0|1", "Time each iteration too, and add columns of their spread",
       integer_into(to.times_iterations, 0)},
      {'K', "per_iter_skip", "N", "Leave the first N iterations out of those columns",
       integer_into(to.skipped_iterations, 0)},
      {'M', "memory", "0|1", "End with the GPU memory that was used", integer_into(to.reports_memory, 0)},
      {'y', "stream_null", "0|1", "Launch on CUDA's null stream", integer_into(to.null_stream, 0)},
      {'x', "cta_policy", "0-2", "NCCL's CTA policy: default, efficiency, zero", optional_into(to.cta_policy, 0, 2)},
      {'H', "host_rma_implementation", "N", "Above 0, NCCL's one-sided calls on N contexts. It takes -R 2",
       integer_into(to.rma_contexts, 0, 1024)},
      {'U', "tuning", "0|1|FILE", "1: show what NCCL chose. A file: run what `collrun tune` chose", tuning},
      {0, "plugin", "FILE|PLUGIN", "Run this plugin's kernel instead of NCCL's", list_into(to.plugins)},
      {0, "algo", "GLOB", "Run this algorithm, as `collrun list` names it", list_into(to.algorithms)},
      {0, "set", "KEY=VALUE", "An option of that algorithm; repeatable", list_into(to.settings)},
      {0, "device", "cuda|cpu", "On the CPU, MPI's collective is the default", device},
      {0, "share-gpu", nullptr, "Let ranks share a GPU where there are too few", turn_on(to.share_gpu)},
      {0, "processes", "N", "Start N processes on this host, with no MPI",
       optional_into(to.processes, 1, max_own_processes)},
      {0, "mps", nullptr, "Let those share a GPU at full speed, under MPS. It implies --share-gpu", turn_on(to.mps)},
      {0, "in-process", nullptr, "Run plugins in this process, with no timeout, for a debugger",
       turn_on(to.in_process)},
      {0, "independent", nullptr, "Under mpirun or srun, run each process on its own", turn_on(to.independent)},
      {'h', "help", nullptr, "Print this", turn_on(to.help)},
  };
}

void read_perf_words(std::vector<std::string> words, const std::vector<PerfFlag>& flags) {
  constexpr int first_own_code = 256;
  std::string letters = "+:";
  std::vector<option> table;
  for (const PerfFlag& flag : flags) {
    if (flag.letter != 0) letters += std::string{flag.letter} + (flag.placeholder != nullptr ? ":" : "");
    table.push_back({flag.name, flag.placeholder != nullptr ? required_argument : no_argument, nullptr,
                     flag.letter != 0 ? flag.letter : first_own_code + static_cast<int>(table.size())});
  }
  table.push_back({});
  std::vector<char*> arguments{program_invocation_name};
  for (std::string& word : words) arguments.push_back(word.data());

  const auto count = static_cast<int>(arguments.size());
  for (int next = optind = 1; next < count; next = optind) {
    const std::string word = printable(arguments[static_cast<std::size_t>(next)]);
    const int code = getopt_long(count, arguments.data(), letters.c_str(), table.data(), nullptr);
    if (code == ':') fail(Exit::usage, "{} needs a value. See --help.", word);
    const auto found = std::find_if(table.begin(), table.end(), [&](const option& one) { return one.val == code; });
    if (found == table.end()) fail(Exit::usage, "unknown {} '{}'. See --help.", code < 0 ? "argument" : "flag", word);
    const PerfFlag& flag = flags[static_cast<std::size_t>(found - table.begin())];
    flag.read(optarg != nullptr ? optarg : "", flag.names());
  }
}

std::string perf_variable(const char* name) { return std::string(trim(environment_value(name))); }

/// -1 unless all of the text is a number.
int split_operand(std::string_view text, int base) {
  if (text.starts_with("0x") || (base == 10 && text.starts_with("0b"))) {
    base = text[1] == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  return whole_number<int>(text, base).value_or(-1);
}

SplitRule parse_split_rule(const std::string& given) {
  constexpr std::array<std::pair<char, std::string_view>, 4> operations{
      {{'&', "and"}, {'|', "or"}, {'%', "mod"}, {'/', "div"}}};
  const std::string text = lower_case(given);
  for (const auto& [sign, word] : operations) {
    if (!text.starts_with(sign) && !text.starts_with(word)) continue;
    const int operand =
        split_operand(trim(std::string_view(text).substr(text.starts_with(sign) ? 1 : word.size())), 10);
    if (operand >= (sign == '%' || sign == '/' ? 1 : 0)) return {sign, operand};
  }
  fail(Exit::usage, "NCCL_TESTS_SPLIT takes AND, OR, MOD or DIV and a number, as in 'MOD 8', not '{}'.",
       printable(given));
}

}  // namespace

void parse_perf_flags(const std::vector<std::string>& words, PerfOptions& options) {
  read_perf_words(words, perf_flags(options));
  if (options.help) return;
  if (options.min_bytes == 0) fail(Exit::usage, "-b 0 would never end the warm-up, which doubles it. Use 1 or more.");
  if (options.min_bytes > options.max_bytes) {
    fail(Exit::usage, "-b {} is above -e {}. Raise -e.", options.min_bytes, options.max_bytes);
  }
  if (std::int64_t{options.threads} * options.gpus > max_ranks) {
    fail(Exit::usage, "-t times -g is more than the limit of {} ranks.", max_ranks);
  }
  if (options.registration < 0) options.registration = options.names_kernel() ? 2 : 0;
  if (options.device_kernel > 0 && options.registration != 2) {
    fail(Exit::usage, "-D needs symmetric windows. Add -R 2.");
  }
  if (options.device_kernel > 0 && options.names_kernel()) {
    fail(Exit::usage, "-D chooses the kernel, and so do --plugin, --algo and --tuning. Use one way.");
  }
  if (options.rma_contexts > 0 && options.registration != 2) fail(Exit::usage, "-H needs symmetric windows. Add -R 2.");
  if (options.rma_contexts > 0 && (options.device_kernel > 0 || options.names_kernel() || options.on_cpu)) {
    fail(Exit::usage, "-H chooses NCCL's one-sided calls. It goes with none of -D, --plugin, --algo and --device cpu.");
  }
  if (options.null_stream != 0 && options.graph_replays > 0) {
    fail(Exit::usage, "CUDA cannot capture the null stream. Use -y 1 or -G.");
  }
  if (options.times_iterations != 0 && options.iterations > max_timed_iterations) {
    fail(Exit::usage, "-I 1 times at most {} iterations. Lower -n.", max_timed_iterations);
  }
  options.share_gpu = options.share_gpu || options.mps;
  if (!options.json_path.empty() && !options.json_path.ends_with(".json")) {
    fail(Exit::usage, "-J: {} does not end in .json, the only format.", printable(options.json_path));
  }
}

std::vector<std::string> correct_perf_options(PerfOptions& options) {
  std::vector<std::string> warnings;
  if (options.device_blocks < 1 || options.device_blocks > 128) {
    const int given = std::exchange(options.device_blocks, PerfOptions().device_blocks);
    warnings.push_back(fmt::format("-V takes 1 to 128, not {}, so {} is used.", given, options.device_blocks));
  }
  if (options.has_one_size() && options.min_bytes < options.max_bytes) {
    warnings.emplace_back("-i 0 never gets beyond -b, so only that size runs.");
  }
  if (options.times_iterations != 0 && options.graph_replays > 0) {
    options.times_iterations = 0;
    warnings.emplace_back("-I has no effect with -G, where the iterations lie inside a graph.");
  }
  if (options.skipped_iterations > 0 &&
      (options.times_iterations == 0 || options.skipped_iterations >= options.iterations)) {
    options.skipped_iterations = 0;
    warnings.emplace_back("-K has no effect. It takes -I 1, and a number below -n.");
  }
  return warnings;
}

std::string perf_help(const std::string& program) {
  std::string text =
      fmt::format("USAGE: {} [flags]\ncollrun with the flags and the report of nccl-tests.\n\n", program);
  PerfOptions unused;
  for (const PerfFlag& flag : perf_flags(unused)) {
    text += fmt::format("  {:<32}{}\n", flag.names() + " " + (flag.placeholder != nullptr ? flag.placeholder : ""),
                        flag.help);
  }
  return text + fmt::format(
                    "\nExamples:\n  mpirun -np 8 {0} -b 8 -e 8G -f 2 -g 1\n  {0} -b 1K -e 256M -f 4 -g 8 --tuning "
                    "collrun-tuning.json\n",
                    program);
}

std::vector<FlagShape> perf_flag_shapes() {
  std::vector<FlagShape> shapes;
  PerfOptions unused;
  for (const PerfFlag& flag : perf_flags(unused)) {
    shapes.push_back({split(flag.names(), ','), flag.placeholder != nullptr ? flag.placeholder : ""});
  }
  return shapes;
}

void read_perf_variables(PerfOptions& options) {
  if (const std::string text = perf_variable("NCCL_TESTS_DEVICE"); !text.empty()) {
    options.first_gpu = static_cast<int>(parse_integer(text, "NCCL_TESTS_DEVICE", 0, SHRT_MAX));
  }
  if (const std::string text = perf_variable("NCCL_TESTS_MIN_BW"); !text.empty()) {
    options.min_bandwidth = parse_real(text, "NCCL_TESTS_MIN_BW", 0, 1e300);
  }
  if (const std::string mask = perf_variable("NCCL_TESTS_SPLIT_MASK"); !mask.empty()) {
    options.split = {'&', split_operand(lower_case(mask), 16)};
    if (options.split->operand < 0) {
      fail(Exit::usage, "NCCL_TESTS_SPLIT_MASK takes a hexadecimal number, not '{}'.", printable(mask));
    }
  } else if (const std::string rule = perf_variable("NCCL_TESTS_SPLIT"); !rule.empty()) {
    options.split = parse_split_rule(rule);
  }
}

}  // namespace collrun::runner
