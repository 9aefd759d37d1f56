#include "cli/process_flags.hpp"

#include "base/environment.hpp"
#include "base/numbers.hpp"
#include "base/output.hpp"

namespace collrun::runner {
namespace {

/// torchrun starts copies that know nothing of each other, and would each take every GPU and write the same files.
bool join_torchrun(ProcessFlags& own, Supervision& supervision) {
  const auto number_in = [](const char* name) { return whole_number<int>(environment_value(name)).value_or(-1); };
  const int copies = number_in("WORLD_SIZE");
  if (supervision.independent || environment_value("TORCHELASTIC_RUN_ID").empty() || copies < 2) return true;
  supervision.independent = true;  // srun may have started torchrun.
  if (number_in("LOCAL_WORLD_SIZE") != copies) {
    fail(Exit::communication,
         "torchrun started {} processes on several hosts, which only MPI can join. Use mpirun or srun. To run each "
         "process on its own, add --independent.",
         copies);
  }
  if (const int copy = number_in("LOCAL_RANK"); copy > 0) {
    print_error(fmt::format("torchrun's copy {} ends here, because copy 0 runs all ranks.", copy));
    return false;
  }
  if (!own.processes) own.processes = copies;
  return true;
}

void refuse_process_conflicts(const ProcessFlags& own, const RankSelection& ranks, const Supervision& supervision) {
  if (own.mps && !own.processes && !own.starts_them_unasked) {
    fail(Exit::usage, "--mps is for the processes of --processes. Add that, or leave --mps out.");
  }
  if (own.mps && ranks.device == DeviceChoice::cpu) fail(Exit::usage, "--mps is for GPUs. Leave it out on the CPU.");
  if (!own.processes && !own.mps) return;
  const char* const flag = own.processes ? "--processes" : "--mps";
  if (supervision.in_process) fail(Exit::usage, "{} cannot be combined with --in-process. Use one of them.", flag);
  if (supervision.launch().has_launcher()) {
    fail(Exit::usage, "{} takes the place of a launcher, and one has set {}. Use one way, or add --independent.", flag,
         supervision.launch().variable);
  }
  if (const std::int64_t all = std::int64_t{own.processes.value_or(1)} * ranks.per_process.value_or(1);
      all > max_ranks) {
    fail(Exit::usage, "{} ranks are more than the limit of {}.", all, max_ranks);
  }
}

}  // namespace

bool settle_processes(ProcessFlags& own, const RankSelection& ranks, Supervision& supervision) {
  if (!join_torchrun(own, supervision)) return false;
  refuse_process_conflicts(own, ranks, supervision);
  supervision.layout = {own.processes.value_or(1), ranks.per_process.value_or(1)};
  supervision.mps = own.mps;
  return true;
}

void add_process_flags(Flags& flags, ProcessFlags& own) {
  flags.group("Algorithms and ranks");
  flags.value("--processes", "N", "Start N processes on this host, with no MPI. --ranks is then 1 by default",
              [&own](const std::string& text) {
                own.processes = static_cast<int>(parse_integer(text, "--processes", 1, max_own_processes));
              });
  flags.toggle("--mps", "Let those processes share a GPU at full speed, under an MPS daemon of their own", own.mps);
}

}  // namespace collrun::runner
