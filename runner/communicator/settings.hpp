// The checked copy of a collrun_communicator_settings.
#pragma once

#include <collrun/communicator.h>

#include <string>
#include <vector>

namespace collrun::runner {

struct CommunicatorSettings {
  /// Throws a usage Failure that says which field is wrong.
  explicit CommunicatorSettings(const collrun_communicator_settings* given);

  [[nodiscard]] bool is_on_cpu() const { return device == COLLRUN_DEVICE_CPU; }

  collrun_communicator_settings table;  ///< With the defaults filled in. Its texts are not to be read.
  std::string device;
  std::string tuning;
  std::vector<std::string> plugins;
  std::vector<std::string> algorithms;
  std::vector<std::string> collectives;
};

}  // namespace collrun::runner
