// Writing several new files: all of them, or none.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"
#include "cli/new_project.hpp"

namespace collrun::runner {
namespace {

/// Removes what it made, unless told to keep it. Signals wait until it has done either.
class Creations {
 public:
  Creations() {
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes then fails the write.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &blocked_before_);
  }
  Creations(const Creations&) = delete;
  Creations& operator=(const Creations&) = delete;

  ~Creations() {
    for (; !made_.empty(); made_.pop_back()) std::remove(made_.back().c_str());
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

  void make_folders(const std::filesystem::path& folder) {
    std::filesystem::path reached;
    for (const std::filesystem::path& part : folder) {
      reached /= part;
      std::error_code ignored;
      if (is_directory(reached, ignored)) continue;
      if (mkdir(reached.c_str(), 0777) != 0) refuse(reached, errno == EEXIST ? ENOTDIR : errno);
      made_.push_back(reached);
    }
  }

  void make_file(const std::filesystem::path& path, const std::string& text) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file.is_open()) refuse(path, errno);
    made_.push_back(path);
    if (!file.write(text)) refuse(path, errno);
  }

  void keep() { made_.clear(); }

 private:
  [[noreturn]] static void refuse(const std::filesystem::path& path, int cause) {
    fail(Exit::usage, "cannot make {}: {}. Nothing was written. Choose another folder.", printable(path.string()),
         cause == EEXIST ? "it exists, and collrun never overwrites a file" : std::strerror(cause));
  }

  std::vector<std::filesystem::path> made_;
  sigset_t blocked_before_{};
};

}  // namespace

void write_new_files(const std::filesystem::path& folder, const FileTexts& files) {
  Creations creations;
  creations.make_folders(folder);
  for (const auto& [name, text] : files) creations.make_file(folder / name, text);
  creations.keep();
}

}  // namespace collrun::runner
