// All that calls MPI lies in a module of its own, so that collrun also starts on machines without that library.
#pragma once

#include "peer_group/processes.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// Loads the module. Empty if that works, and otherwise a clause that says why there is no MPI.
const std::string& why_no_mpi();

/// Starts MPI, once in a worker's life, and joins the launch that the worker belongs to. From then on a failure
/// anywhere ends every process. Null if there is no MPI.
std::unique_ptr<Processes> start_mpi(Worker& worker);

/// The module's one export. The caller owns the result.
extern "C" Processes* collrun_start_mpi(Worker& worker);

class LoneProcess final : public Processes {
 public:
  explicit LoneProcess(Worker& worker) : worker_(worker) {}

  [[nodiscard]] int index() const override { return 0; }
  [[nodiscard]] int count() const override { return 1; }
  [[nodiscard]] int memory_domain() const override { return 0; }
  void barrier() override {}
  void broadcast(void* /*data*/, std::size_t /*bytes*/) override {}
  void all_gather(void* /*all*/, std::size_t /*bytes*/) override {}
  std::vector<std::string> gather(const std::string& mine) override { return {mine}; }
  std::unique_ptr<Processes> split(int /*group*/) override { return std::make_unique<LoneProcess>(worker_); }
  std::unique_ptr<SharedSegment> share(std::uint64_t /*bytes*/) override { return nullptr; }
  const void* plugin_communicator() override {
    if (!mpi_) mpi_ = start_mpi(worker_);
    return mpi_ ? mpi_->plugin_communicator() : nullptr;
  }

 private:
  Worker& worker_;
  std::unique_ptr<Processes> mpi_;
};

}  // namespace collrun::runner
