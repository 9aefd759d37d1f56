#include "ranks/mpi/shared_windows.hpp"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "ranks/device.hpp"

namespace collrun::runner {
namespace {

std::uint64_t free_shared_bytes() {
  struct statvfs folder {};
  return statvfs("/dev/shm", &folder) == 0 && folder.f_blocks > 0 ? folder.f_bavail * folder.f_frsize : UINT64_MAX;
}

/// MPI promises no content. Dropping the pages makes them read as zero, and touches none.
void clear_shared(std::byte* part, std::uint64_t bytes) {
  const bool whole_pages = sysconf(_SC_PAGESIZE) == allocation_alignment;
  if (!whole_pages || madvise(part, bytes, MADV_REMOVE) != 0) std::memset(part, 0, bytes);
}

class Window final : public SharedSegment {
 public:
  Window(const Communicator& host, std::uint64_t bytes, std::uint64_t& room)
      : room_(room), taken_(bytes * static_cast<std::uint64_t>(host.size())) {
    void* base = nullptr;
    // A window's base is not aligned. It has the same place within a page in every process.
    check_mpi(MPI_Win_allocate_shared(static_cast<MPI_Aint>(bytes + allocation_alignment), 1, MPI_INFO_NULL, host.get(),
                                      &base, &window_),
              "allocating " + rounded_size(static_cast<double>(bytes)) + " of shared memory");
    for (int process = 0; process < host.size(); ++process) {
      MPI_Aint size = 0;
      int unit = 0;
      check_mpi(MPI_Win_shared_query(window_, process, &size, &unit, &base), "mapping shared memory");
      auto space = static_cast<std::size_t>(size);
      parts.push_back(static_cast<std::byte*>(std::align(allocation_alignment, bytes, base, space)));
    }
    clear_shared(parts[static_cast<std::size_t>(host.rank())], bytes);
    room_ -= taken_;
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  ~Window() override {
    MPI_Win_free(&window_);
    room_ += taken_;
  }

 private:
  std::uint64_t& room_;
  std::uint64_t taken_;
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace

SharedWindows::SharedWindows(const Communicator& host) : host_(host), room_(free_shared_bytes()) {}

std::unique_ptr<SharedSegment> SharedWindows::allocate(std::uint64_t bytes) {
  check_room((bytes + allocation_alignment) * static_cast<std::uint64_t>(host_.size()));
  host_.barrier();
  return std::make_unique<Window>(host_, bytes, room_);
}

// A window that fails on one process hangs the others, and one that overfills /dev/shm ends in SIGBUS at a later touch.
void SharedWindows::check_room(std::uint64_t bytes) const {
  const std::string size = rounded_size(static_cast<double>(bytes));
  // Open MPI wants a twentieth to spare.
  if (const std::uint64_t room = std::min(room_, free_shared_bytes()); bytes + bytes / 16 > room) {
    fail(Exit::error,
         "cannot allocate {} of shared memory: /dev/shm has {} left. Use smaller sizes, or enlarge it (in Docker, with "
         "--shm-size).",
         size, rounded_size(static_cast<double>(room)));
  }
  void* trial = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED) {
    fail(Exit::usage, "cannot allocate {} of shared memory: {}. Use smaller sizes, or raise `ulimit -v`.", size,
         std::strerror(errno));
  }
  munmap(trial, bytes);
}

}  // namespace collrun::runner
