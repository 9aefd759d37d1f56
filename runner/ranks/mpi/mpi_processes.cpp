// Processes through standard MPI.
#include <climits>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "ranks/mpi/shared_windows.hpp"
#include "ranks/mpi/supervisor_network.hpp"
#include "ranks/mpi_module.hpp"

namespace collrun::runner {
namespace {

int mpi_count(std::size_t bytes) {
  if (bytes > INT_MAX) fail(Exit::communication, "processes exchange less than 2 GiB at a time, not {} bytes.", bytes);
  return static_cast<int>(bytes);
}

/// MPI from its start to its end.
class MpiSession {
 public:
  explicit MpiSession(Worker& worker) : watchdog_(worker.watchdog) {
    const Launch& launch = worker.launch;
    watchdog_.startup_step(std::string(starting_mpi));
    if (launch.count == 1) {
      forget_launcher();
      // Open MPI would start a daemon, which takes ssh and a network, and would probe every fabric.
      setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
      setenv("OMPI_MCA_pml", "ob1", 0);
    }
    int level = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), "starting");
    keep_pmix_connection_open(worker.socket);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != launch.count) {
      MPI_Finalize();
      throw LaunchFailure(Exit::communication,
                          fmt::format("the launcher started {} processes ({}), but MPI sees {}. {}", launch.count,
                                      launch.variable, size, launcher_cure));
    }
    if (level < MPI_THREAD_SERIALIZED) {
      throw LaunchFailure(Exit::communication, "this MPI lacks MPI_THREAD_SERIALIZED. Use one built with threads.");
    }
  }
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  ~MpiSession() {
    watchdog_.step("ending MPI");
    MPI_Finalize();
  }

 private:
  Watchdog& watchdog_;
};

class MpiProcesses final : public Processes {
 public:
  MpiProcesses(const std::shared_ptr<MpiSession>& session, MPI_Comm parent, int group)
      : session_(session),
        own_([&](MPI_Comm* made) { return MPI_Comm_split(parent, group, 0, made); }),
        host_([&](MPI_Comm* made) {
          return MPI_Comm_split_type(own_.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made);
        }),
        windows_(host_),
        domain_(own_.rank()) {
    complete_mpi("finding the host's processes",
                 [&](MPI_Request* request) { return MPI_Ibcast(&domain_, 1, MPI_INT, 0, host_.get(), request); });
  }

  [[nodiscard]] int index() const override { return own_.rank(); }
  [[nodiscard]] int count() const override { return own_.size(); }
  [[nodiscard]] int memory_domain() const override { return domain_; }

  void barrier() override { own_.barrier(); }

  void broadcast(void* data, std::size_t bytes) override {
    complete_mpi("broadcasting", [&](MPI_Request* request) {
      return MPI_Ibcast(data, mpi_count(bytes), MPI_BYTE, 0, own_.get(), request);
    });
  }

  void all_gather(void* all, std::size_t bytes) override {
    complete_mpi("gathering", [&](MPI_Request* request) {
      return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, mpi_count(bytes), MPI_BYTE, own_.get(), request);
    });
  }

  std::vector<std::string> gather(const std::string& mine) override {
    const std::vector<int> lengths = exchange(mpi_count(mine.size()));
    const int total = mpi_count(std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}));
    std::vector<int> starts(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string joined(index() == 0 ? static_cast<std::size_t>(total) : 0, '\0');
    complete_mpi("gathering", [&](MPI_Request* request) {
      return MPI_Igatherv(mine.data(), mpi_count(mine.size()), MPI_BYTE, joined.data(), lengths.data(), starts.data(),
                          MPI_BYTE, 0, own_.get(), request);
    });
    std::vector<std::string> texts;
    for (std::size_t process = 0; index() == 0 && process < lengths.size(); ++process) {
      texts.emplace_back(joined.data() + starts[process], static_cast<std::size_t>(lengths[process]));
    }
    return texts;
  }

  std::unique_ptr<Processes> split(int group) override {
    barrier();
    return std::make_unique<MpiProcesses>(session_, own_.get(), group);
  }

  std::unique_ptr<SharedSegment> share(std::uint64_t bytes) override {
    return host_.size() > 1 ? windows_.allocate(bytes) : nullptr;
  }

  const void* plugin_communicator() override {
    barrier();
    if (!for_plugins_) for_plugins_.emplace([&](MPI_Comm* made) { return MPI_Comm_dup(own_.get(), made); });
    return &for_plugins_->get();
  }

 private:
  std::shared_ptr<MpiSession> session_;
  Communicator own_;
  Communicator host_;
  std::optional<Communicator> for_plugins_;
  SharedWindows windows_;
  int domain_;
};

}  // namespace

Processes* collrun_start_mpi(Worker& worker) {
  auto processes = std::make_unique<MpiProcesses>(std::make_shared<MpiSession>(worker), MPI_COMM_WORLD, 0);
  if (processes->count() > 1) connect_supervisors(*processes, worker);
  return processes.release();
}

}  // namespace collrun::runner
