// How much more host memory a process may take, under the limits that a scheduler, a container or a shell sets.
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "backends/cpu/parts.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

struct CgroupVersion {
  std::string_view file_system;
  std::string_view controller;  // As /proc/self/cgroup and the mount's options name it. Version 2 names none.
  const char* limit_file;
  const char* usage_file;
  std::array<std::string_view, 3> reclaimable_keys;  // In memory.stat, with the cgroup's descendants counted.
};

constexpr std::array<CgroupVersion, 2> cgroup_versions{{
    {"cgroup",
     "memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file", "total_inactive_file"}},
    {"cgroup2", "", "memory.max", "memory.current", {"active_file", "inactive_file", "slab_reclaimable"}},
}};

std::uint64_t minus_or_zero(std::uint64_t whole, std::uint64_t part) { return whole - std::min(whole, part); }

/// Nothing if the file is missing, or says "max".
std::optional<std::uint64_t> number_in_file(const std::filesystem::path& file) {
  std::uint64_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

/// From the line whose first word is `key`.
std::optional<std::uint64_t> number_in_file(const std::filesystem::path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::uint64_t number = 0;
    if (std::istringstream(line) >> word >> number && word == key) return number;
  }
  return std::nullopt;
}

bool lists_controller(std::string_view list, const CgroupVersion& version) {
  return std::ranges::count(split(list, ','), version.controller) > 0;
}

/// This process's cgroup, as a path from the hierarchy's root.
std::optional<std::string> own_cgroup(const CgroupVersion& version) {
  std::ifstream lines("/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (controllers == version.controller || lists_controller(controllers, version)) return path;
  }
  return std::nullopt;
}

/// The folders of this process's cgroup and of its ancestors. A container's mount may show only the lower ones.
std::vector<std::filesystem::path> cgroup_folders(const CgroupVersion& version) {
  std::vector<std::filesystem::path> folders;
  const std::optional<std::string> own = own_cgroup(version);
  std::ifstream lines("/proc/self/mountinfo");
  for (std::string line; own && std::getline(lines, line);) {
    // ID PARENT DEVICE MOUNTED_CGROUP MOUNT_POINT OPTIONS [TAG...] - FILE_SYSTEM SOURCE OPTIONS
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < 10 || fields.end()[-3] != version.file_system) continue;
    if (!version.controller.empty() && !lists_controller(fields.back(), version)) continue;
    folders.emplace_back(fields[4]);
    for (const std::filesystem::path& name : std::filesystem::path(*own).lexically_relative(fields[3])) {
      if (name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

std::uint64_t room_in_cgroup(const std::filesystem::path& folder, const CgroupVersion& version) {
  const std::optional<std::uint64_t> limit = number_in_file(folder / version.limit_file);
  if (!limit) return UINT64_MAX;
  std::uint64_t used = number_in_file(folder / version.usage_file).value_or(0);
  for (const std::string_view key : version.reclaimable_keys) {
    used = minus_or_zero(used, number_in_file(folder / "memory.stat", key).value_or(0));
  }
  return minus_or_zero(*limit, used);
}

}  // namespace

std::uint64_t available_host_bytes() {
  const std::optional<std::uint64_t> kibibytes = number_in_file("/proc/meminfo", "MemAvailable:");
  std::uint64_t bytes = kibibytes.value_or(0) > 0 ? *kibibytes * 1024 : UINT64_MAX;
  for (const CgroupVersion& version : cgroup_versions) {
    for (const std::filesystem::path& folder : cgroup_folders(version)) {
      bytes = std::min(bytes, room_in_cgroup(folder, version));
    }
  }
  return bytes;
}

std::uint64_t mappable_bytes() {
  std::uint64_t bytes = UINT64_MAX;
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, std::pair{RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    bytes = std::min(bytes, minus_or_zero(limit.rlim_cur, number_in_file("/proc/self/status", key).value_or(0) * 1024));
  }
  return bytes;
}

}  // namespace collrun::runner
