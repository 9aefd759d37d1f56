#include "supervise/mps.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/failure.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace collrun::runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* mps_control = "nvidia-cuda-mps-control";
constexpr double mps_quit_seconds = 3;

void use_mps_folder(const fs::path& folder) {
  setenv("CUDA_MPS_PIPE_DIRECTORY", folder.c_str(), 1);
  setenv("CUDA_MPS_LOG_DIRECTORY", folder.c_str(), 1);
}

/// Whether the daemon has taken the command.
bool tell_mps_daemon(const std::string& command) {
  Pipe input;
  if (!input.write_end.write(command + "\n")) return false;
  input.write_end.close();
  Child client([&] {
    dup2(input.read_end.number(), STDIN_FILENO);
    return execlp(mps_control, mps_control, nullptr);
  });
  return client.ends_within(mps_quit_seconds) && client.succeeded();
}

/// Writes a byte to `ready` once the daemon answers. Returns when the daemon has ended, or at a signal.
void run_mps_daemon(const fs::path& folder, const Descriptor& ready) {
  const Descendants servers;
  Child daemon([&] {
    const Descriptor log(open((folder / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.number(), stream);
    // In the foreground it stays a child, which dies with its parent.
    execlp(mps_control, mps_control, "-f", nullptr);
    return log.write(fmt::format("it cannot be run: {}", std::strerror(errno))) ? 127 : 1;
  });
  for (bool answers = false; !daemon.ends_within(0.02) && stop_signal() == 0;) {
    answers = answers || (tell_mps_daemon("get_server_list") && ready.write("+"));
  }
  if (!daemon.ends_within(0) && tell_mps_daemon("quit")) daemon.ends_within(mps_quit_seconds);
}

int keep_mps_daemon(const fs::path& folder, Descriptor& ready) {
  setsid();
  prctl(PR_SET_NAME, "mps-keeper");
  catch_stop_signals();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.number(), stream);
  use_mps_folder(folder);
  run_mps_daemon(folder, ready);
  // The parent may want to read why the daemon has ended.
  ready.close();
  while (stop_signal() == 0) poll(nullptr, 0, 20);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  return 0;
}

}  // namespace

MpsDaemon::PrivateFolder::PrivateFolder() {
  const std::string parent = environment_value("TMPDIR").empty() ? "/tmp" : environment_value("TMPDIR");
  std::string name = fs::absolute(parent) / "collrun-mps-XXXXXX";
  // A socket's path has at most 107 bytes, of which the daemon's file names take some.
  if (name.size() > 80) fail(Exit::usage, "--mps: TMPDIR is too long for the daemon's sockets. Set a shorter one.");
  if (mkdtemp(name.data()) == nullptr) {
    fail(Exit::error, "--mps: cannot make a folder in {}: {}. Set TMPDIR.", printable(parent), std::strerror(errno));
  }
  path = name;
}

MpsDaemon::PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

MpsDaemon::Keeper::~Keeper() {
  send_signal(SIGTERM);
  ends_within(4 * mps_quit_seconds);
}

MpsDaemon::MpsDaemon(double seconds) {
  Pipe ready;
  keeper_.emplace([&] { return keep_mps_daemon(folder_.path, ready.write_end); });
  ready.write_end.close();
  pollfd watched{ready.read_end.number(), POLLIN, 0};
  for (const double deadline = steady_seconds() + seconds; poll(&watched, 1, 20) <= 0;) {
    if (stop_signal() != 0) return;  // The caller finds that too.
    if (steady_seconds() > deadline) fail(Exit::timeout, "--mps: {} did not answer in {:g} s.", mps_control, seconds);
  }
  if ((watched.revents & POLLIN) != 0) return;
  fail(Exit::cuda, "--mps: {} did not start: {}. It comes with NVIDIA's driver, and must be in PATH.", mps_control,
       printable(trim(read_bytes(folder_.path / "output").substr(0, 500))));
}

void MpsDaemon::become_client() const {
  use_mps_folder(folder_.path);
  // The daemon has applied it, and numbers the GPUs that are left from 0.
  unsetenv("CUDA_VISIBLE_DEVICES");
}

}  // namespace collrun::runner
