#include "supervise/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <list>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/output.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// Writes a new file in `folder` and returns its path, or an empty one with errno set.
std::string write_new_file(const std::filesystem::path& folder, std::string_view prefix, std::string_view text,
                           mode_t mode) {
  std::string path = folder / (std::string(prefix) + "XXXXXX");
  const Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) return {};
  fchmod(file.number(), mode);
  if (file.write(text) && fsync(file.number()) == 0) return path;
  const int cause = errno;
  unlink(path.c_str());
  errno = cause;
  return {};
}

mode_t mode_for(const std::filesystem::path& target) {
  struct stat existing {};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

bool replace_file(const std::filesystem::path& target, std::string_view text) {
  const std::string temporary = write_new_file(target.parent_path(), ".collrun-", text, mode_for(target));
  if (temporary.empty()) return false;
  if (std::rename(temporary.c_str(), target.c_str()) == 0) return true;
  const int cause = errno;
  unlink(temporary.c_str());
  errno = cause;
  return false;
}

/// For a file that can be written but not replaced. The space comes first, so that a full disk leaves it as it was.
bool overwrite_file(const std::string& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  const auto size = static_cast<off_t>(text.size());
  if (!file.is_open()) return false;
  if (size > 0 && fallocate(file.number(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) return false;
  return file.write(text) && ftruncate(file.number(), size) == 0 && fsync(file.number()) == 0;
}

/// -1 unless `path` leads to the file of standard output or error.
int standard_descriptor_of(const std::string& path) {
  struct stat named {};
  if (stat(path.c_str(), &named) != 0) return -1;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat standard {};
    if (fstat(descriptor, &standard) == 0 && standard.st_dev == named.st_dev && standard.st_ino == named.st_ino) {
      return descriptor;
    }
  }
  return -1;
}

/// Unlike std::filesystem::equivalent, this also compares pipes and devices.
bool is_same_file(const std::string& first, const std::string& second) {
  struct stat one {};
  struct stat other {};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/// The file that writing to `path` would change. Links are followed even where that file does not exist yet.
std::filesystem::path end_of_links(std::filesystem::path path, std::error_code& error) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links && is_symlink(symlink_status(path, error)); ++link) {
    path = path.parent_path() / read_symlink(path, error);
  }
  return weakly_canonical(path, error);
}

/// A delivery to a stream, which never blocks.
class StreamWriter {
 public:
  explicit StreamWriter(const Delivery& delivery) : delivery_(delivery), rest_(delivery.text) {}

  [[nodiscard]] int descriptor() const { return stream_.number(); }

  /// Writes what the stream takes now. Returns whether the delivery is over, for better or worse.
  bool advance() {
    const auto now = std::chrono::steady_clock::now();
    if (is_open_now()) {
      for (ssize_t written = 0; !rest_.empty() && (written = write(descriptor(), rest_.data(), rest_.size())) > 0;) {
        rest_.remove_prefix(static_cast<std::size_t>(written));
        last_progress_ = now;
      }
      if (rest_.empty()) return true;
    }
    if (errno == EAGAIN) {
      if (stop_signal() == 0 || now - last_progress_ < std::chrono::seconds(1)) return false;
      errno = EINTR;
    }
    delivery_.file.report_failure(delivery_.text);
    return true;
  }

  void say_if_unread() const {
    if (!stream_.is_open()) print_error(fmt::format("waiting for a reader of {}.", printable(delivery_.file.path())));
  }

 private:
  /// If not, errno says why: EAGAIN for a FIFO that has no reader yet.
  bool is_open_now() {
    if (stream_.is_open()) return true;
    const std::string& path = delivery_.file.path();
    stream_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (stream_.is_open()) return true;
    const int cause = errno;
    std::error_code ignored;
    errno = cause == ENXIO && std::filesystem::is_fifo(path, ignored) ? EAGAIN : cause;
    return false;
  }

  const Delivery& delivery_;
  std::string_view rest_;
  Descriptor stream_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

}  // namespace

OutputFile::OutputFile(const std::string& path, std::string_view flag, const std::vector<std::string>& inputs)
    : given_(path), flag_(flag) {
  if (path.empty()) fail(Exit::usage, "{} needs the name of a file.", flag);
  const auto refuse = [&](std::string_view cause) {
    fail(Exit::usage, "{}: cannot write {}: {}. Choose another path.", flag, printable(path), cause);
  };
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error && status.type() != std::filesystem::file_type::not_found) refuse(error.message());
  if (is_directory(status) || path.ends_with('/')) refuse("it is a folder");
  for (const std::string& input : inputs) {
    if (is_same_file(path, input)) refuse("it is also an input");
  }
  // Opening that anew would give it a second position, from which one text would overwrite the other.
  standard_descriptor_ = standard_descriptor_of(path);
  if (standard_descriptor_ >= 0) {
    kind_ = Kind::standard;
    return;
  }
  if (is_socket(status)) refuse("it is a socket");
  if (exists(status) && !is_regular_file(status)) {
    if (access(path.c_str(), W_OK) != 0) refuse(std::strerror(errno));
    kind_ = Kind::stream;
    return;
  }

  target_ = end_of_links(std::filesystem::absolute(path), error);
  if (exists(status)) {
    if (!Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)).is_open()) refuse(std::strerror(errno));
    return;
  }
  if (error) refuse(error.message());
  const std::string trial = write_new_file(target_.parent_path(), ".collrun-", "", 0600);
  if (trial.empty()) refuse(std::strerror(errno));
  unlink(trial.c_str());
}

bool OutputFile::clashes_with(const OutputFile& other) const {
  if (is_same_file(given_, "/dev/null")) return false;
  return is_same_file(given_, other.given_) || (kind_ == Kind::file && target_ == other.target_);
}

bool OutputFile::store(std::string_view text) const {
  // A descriptor's link, such as /dev/fd/3, may lead to a file that has no name.
  if (access(given_.c_str(), F_OK) == 0 && !is_same_file(given_, target_)) return overwrite_file(given_, text);
  if (replace_file(target_, text)) return true;
  // The file is a mount point, as in a container, or its folder is read-only or sticky.
  const bool may_be_writable = errno == EBUSY || errno == EXDEV || errno == EROFS || errno == EACCES || errno == EPERM;
  return may_be_writable && overwrite_file(given_, text);
}

void OutputFile::write_interim(std::string_view text) const {
  if (kind_ == Kind::file) static_cast<void>(store(text));
}

void OutputFile::write(std::string_view text) const {
  std::fflush(stdout);
  if (kind_ == Kind::standard ? !write_all(standard_descriptor_, text) : !store(text)) report_failure(text);
}

void OutputFile::report_failure(std::string_view text) const {
  const std::string cause = write_failure_cause();
  std::error_code ignored;
  const std::string rescued = write_new_file(std::filesystem::temp_directory_path(ignored), "collrun-", text, 0600);
  report_lost_output(fmt::format("cannot write {}: {}.{}", printable(given_), cause,
                                 rescued.empty() ? "" : " The results are in " + printable(rescued) + "."));
}

std::optional<OutputFile> OutputFiles::claim(const std::optional<std::string>& path, std::string_view flag) {
  if (!path) return std::nullopt;
  const OutputFile file(*path, flag, inputs_);
  for (const OutputFile& earlier : claimed_) {
    if (file.clashes_with(earlier)) {
      fail(Exit::usage, "{} and {} name the same file. Give each its own.", earlier.flag(), flag);
    }
  }
  return claimed_.emplace_back(file);
}

void deliver(const std::vector<Delivery>& deliveries, const std::function<void()>& print_report) {
  std::list<StreamWriter> streams;
  for (const Delivery& delivery : deliveries) {
    if (delivery.file.kind() == OutputFile::Kind::file) delivery.file.write(delivery.text);
    if (delivery.file.kind() == OutputFile::Kind::stream) streams.emplace_back(delivery);
  }
  const auto advance = [&] { streams.remove_if([](StreamWriter& stream) { return stream.advance(); }); };
  advance();
  for (const Delivery& delivery : deliveries) {
    if (delivery.file.kind() == OutputFile::Kind::standard) delivery.file.write(delivery.text);
  }
  print_report();

  for (const StreamWriter& stream : streams) stream.say_if_unread();
  for (; !streams.empty(); advance()) {
    std::vector<pollfd> watched;
    for (const StreamWriter& stream : streams) watched.push_back({stream.descriptor(), POLLOUT, 0});
    poll(watched.data(), watched.size(), 50);
  }
}

}  // namespace collrun::runner
