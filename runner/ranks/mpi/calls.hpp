// Calling MPI: errors, waits and handles. Only one thread of a process does so.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <thread>

#include "base/failure.hpp"

namespace collrun::runner {

inline void check_mpi(int status, std::string_view doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(Exit::communication, "MPI failed while {}: {}.", doing, text.data());
}

/// Calls `start(&request)`, and waits for that request. The supervisor's deadline bounds the wait.
template <class Start>
void complete_mpi(std::string_view doing, const Start& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(start(&request), doing);
  const auto begun = std::chrono::steady_clock::now();
  for (int done = 0;;) {
    check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), doing);
    if (done != 0) return;
    // Naps leave the cores to the late process, and make this one late by a small share of its wait.
    const std::chrono::nanoseconds nap = (std::chrono::steady_clock::now() - begun) / 64;
    if (nap < std::chrono::microseconds(100)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(nap, std::chrono::milliseconds(2)));
    }
  }
}

/// A communicator whose calls return their errors. Destroying it is collective.
class Communicator {
 public:
  /// `make(&handle)` is a collective call that blocks.
  template <class Make>
  explicit Communicator(const Make& make) {
    check_mpi(make(&handle_), "creating a communicator");
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &size_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() { MPI_Comm_free(&handle_); }

  [[nodiscard]] const MPI_Comm& get() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// It also goes before a call that blocks, since MPI would spin there while it waits for a late process.
  void barrier() const {
    complete_mpi("meeting", [&](MPI_Request* request) { return MPI_Ibarrier(handle_, request); });
  }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace collrun::runner
