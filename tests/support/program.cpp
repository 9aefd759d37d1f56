#include "support/program.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <thread>

namespace collrun::tests {
namespace {

[[noreturn]] void become(Words command, const Environment& environment, const ScratchFolder& folder) {
  setpgid(0, 0);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(folder.path("out").c_str(), O_WRONLY | O_CREAT, 0600), STDOUT_FILENO);
  dup2(open(folder.path("err").c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
  unsetenv("COLLRUN_PLUGIN_PATH");
  for (const auto& [name, value] : environment.variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  if (chdir((environment.folder.empty() ? folder.path("") : environment.folder).c_str()) == 0) {
    execvp(arguments.front(), arguments.data());
  }
  _exit(127);
}

}  // namespace

Words words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  constexpr std::size_t shown = 6000;
  return stream << finished.command << "\nstatus " << finished.status << "\nstdout:\n"
                << finished.out.substr(0, shown) << "\nstderr:\n"
                << finished.err.substr(0, shown);
}

Program::Program(const Words& command, const Environment& environment)
    : deadline_seconds_(environment.deadline_seconds), id_(fork()) {
  if (id_ == 0) become(command, environment, folder_);
  for (const std::string& word : command) command_ += word + " ";
}

Program::~Program() {
  if (id_ <= 0) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Program::wait_for_err(const std::function<bool(const std::string&)>& is_ready) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(deadline_seconds_);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    siginfo_t ended{};
    waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (is_ready(folder_.read("err"))) return true;
    if (ended.si_pid != 0 || std::chrono::steady_clock::now() > deadline) return false;
  }
}

bool Program::wait_for_message(const std::string& part) const {
  return wait_for_err([&](const std::string& err) { return contains(err, part); });
}

Finished Program::finish() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(deadline_seconds_);
  int status = 0;
  while (waitpid(id_, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(-id_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  id_ = 0;
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), folder_.read("out"), folder_.read("err"),
          command_};
}

std::string program_path(const std::string& name) { return COLLRUN_BUILD_DIR "/bin/" + name; }

std::string test_plugin(const std::string& name) { return COLLRUN_BUILD_DIR "/tests/plugins/lib" + name + ".so"; }

Finished run_collrun(const Words& arguments, const Environment& environment) {
  return Program(Words{program_path()} + arguments, environment).finish();
}

bool has_gpu() {
  // In a child, so that this process can go on forking.
  static const bool found = [] {
    const pid_t child = fork();
    if (child == 0) {
      void* driver = COLLRUN_HAS_CUDA ? dlopen("libcuda.so.1", RTLD_NOW) : nullptr;
      _exit(driver != nullptr && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0 ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
  }();
  return found;
}

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace collrun::tests
