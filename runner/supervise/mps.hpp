// A private daemon of NVIDIA's Multi-Process Service, under which processes run on one GPU at the same time.
//
// A keeper process owns the daemon and its folder. It has a session of its own and outlives its parent just long enough
// to remove both, so they go even if collrun is killed. If the keeper is killed, the parent removes them.
#pragma once

#include <filesystem>

#include "base/descriptor.hpp"
#include "supervise/child.hpp"

namespace collrun::runner {

class MpsDaemon {
 public:
  /// Waits up to `seconds` for the daemon to answer. Throws a Failure.
  explicit MpsDaemon(double seconds);

  /// Makes this process its client. It must come before CUDA starts.
  void become_client() const;

 private:
  struct PrivateFolder {
    PrivateFolder();
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;
    ~PrivateFolder();
    std::filesystem::path path;
  };
  struct Keeper : Child {
    using Child::Child;
    ~Keeper();
  };

  PrivateFolder folder_;
  Descendants descendants_;
  std::optional<Keeper> keeper_;
};

}  // namespace collrun::runner
