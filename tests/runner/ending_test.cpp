// Which failure a launch reports, which process does so, and when.
#include "supervise/ending.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace collrun::runner {
namespace {

TEST(Ending, each_process_knows_whether_and_when_to_report) {
  const Ending error{Cause::error};
  const Ending common{.cause = Cause::error, .is_common = true};
  const Ending timeout{Cause::timeout};
  const Ending interrupt{.cause = Cause::signal, .signal = SIGINT};
  const Ending terminate{.cause = Cause::signal, .signal = SIGTERM};
  constexpr bool mpirun = false;
  constexpr bool srun = true;
  struct Line {
    Ending ending;
    int index;
    bool is_srun;
    Contact contact;
    Turn turn;
  };
  const std::vector<Line> table{
      {error, 0, mpirun, Contact::connected, {true, 0}},      {error, 1, mpirun, Contact::connected, {false, 0}},
      {terminate, 0, srun, Contact::connected, {true, 0}},    {timeout, 5, srun, Contact::connected, {false, 0}},
      {{}, 1, mpirun, Contact::cut_off, {false, 0}},          {error, 0, mpirun, Contact::before_mpi, {true, 0}},
      {error, 1, mpirun, Contact::before_mpi, {true, 3}},     {error, 2, srun, Contact::before_mpi, {true, 6}},
      {error, 500, mpirun, Contact::before_mpi, {true, 6}},   {common, 1, mpirun, Contact::before_mpi, {true, 3}},
      {common, 0, srun, Contact::before_mpi, {true, 0}},      {common, 1, srun, Contact::before_mpi, {false, 3}},
      {timeout, 1, mpirun, Contact::before_mpi, {true, 3}},   {timeout, 1, srun, Contact::before_mpi, {false, 0.5}},
      {interrupt, 0, mpirun, Contact::before_mpi, {true, 0}}, {interrupt, 1, mpirun, Contact::cut_off, {false, 0.5}},
      {terminate, 0, mpirun, Contact::cut_off, {false, 0}},   {common, 1, srun, Contact::cut_off, {true, 3}},
      {timeout, 0, mpirun, Contact::cut_off, {true, 7}},      {timeout, 1, srun, Contact::cut_off, {true, 10}},
  };
  for (const Line& line : table) {
    const Turn turn =
        turn_to_report(line.ending, {.index = line.index, .count = 512, .is_srun = line.is_srun}, line.contact, 2);
    EXPECT_EQ(turn, line.turn) << "line " << &line - table.data() << ": " << turn.reports << ", " << turn.wait_seconds;
  }
}

TEST(Ending, a_fault_in_a_kernel_is_a_crash_and_another_cuda_error_is_not) {
  const auto crashed = [](const std::string& text) { return outcome_of({{Cause::error, Exit::cuda, text}}).crashed; };
  EXPECT_TRUE(
      crashed("CUDA failed while waiting for the rank's work: misaligned address (cudaErrorMisalignedAddress)."));
  EXPECT_TRUE(crashed("mine.sum failed in launch on rank 1: an illegal memory access was encountered"));
  EXPECT_FALSE(crashed("CUDA failed while allocating 1 GiB: out of memory (cudaErrorMemoryAllocation)."));
}

TEST(Ending, the_cause_is_reported_and_not_its_consequences) {
  const Ending stopped = stop_request_ending();
  const Ending timeout{.cause = Cause::timeout, .code = Exit::timeout, .text = "timed out.", .who = "A"};
  const Ending error{.cause = Cause::error, .code = Exit::cuda, .text = "CUDA failed.", .index = 1, .who = "B"};
  const Ending crash{.cause = Cause::crash, .code = Exit::error, .text = "it crashed.", .index = 2, .who = "C"};
  const Ending silent{.cause = Cause::stop_request, .index = 3, .who = "D", .answered = false};
  const Ending signal{.cause = Cause::signal, .text = "stopped.", .signal = SIGINT, .who = "A"};
  struct Line {
    std::vector<Ending> endings;
    int status;
    std::string text;
  };
  for (const Line& line :
       std::vector<Line>{{{{}, {}}, 0, ""},
                         {{{}, stopped, error}, 2, "B: CUDA failed."},
                         {{timeout, error}, 2, "B: CUDA failed."},
                         {{error, crash, timeout}, 1, "C: it crashed."},
                         {{crash, signal}, 128 + SIGINT, "A: stopped."},
                         {{timeout, silent}, 4, "D: timed out.\nD (stopped or stuck) did not answer."}}) {
    const Outcome outcome = outcome_of(line.endings);
    EXPECT_EQ(outcome.exit_status(), line.status) << line.text;
    EXPECT_EQ(outcome.failure ? outcome.failure->what() : "", line.text);
  }
  EXPECT_TRUE(outcome_of({stopped}).is_silent);
}

}  // namespace
}  // namespace collrun::runner
