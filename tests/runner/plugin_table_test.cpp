// Reading a plugin's tables, whatever their version and however they are broken.
#include "host/plugin_library.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "base/failure.hpp"

namespace collrun::runner {
namespace {

/// A table of a later minor version, whose new fields are not zero.
template <class Known>
struct Grown {
  Known known{};
  std::array<std::uint64_t, 2> later{~0ULL, ~0ULL};
};

struct PluginTables {
  Grown<collrun_option> option{{.struct_size = sizeof option, .name = "n", .default_value = "x", .kind = 99}};
  const collrun_option* options = &option.known;
  Grown<collrun_algorithm> algorithm{{.struct_size = sizeof algorithm,
                                      .name = "a",
                                      .collective = COLLRUN_ALLREDUCE,
                                      .device = COLLRUN_DEVICE_CPU,
                                      .option_count = 1,
                                      .options = &options,
                                      .supports = [](auto...) { return COLLRUN_OK; },
                                      .create = [](auto...) { return COLLRUN_OK; },
                                      .launch = [](auto...) { return COLLRUN_OK; },
                                      .destroy = [](auto...) { return COLLRUN_OK; }}};
  const collrun_algorithm* algorithms = &algorithm.known;
  Grown<collrun_plugin> plugin{{COLLRUN_ABI_MAJOR, 9, sizeof plugin, "p", nullptr, 1, &algorithms}};
  const collrun_plugin* entry = &plugin.known;
};

std::string refusal_after(const std::function<void(PluginTables&)>& damage) {
  PluginTables tables;
  damage(tables);
  try {
    read_table(tables.entry, "libp.so");
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "it was accepted";
}

TEST(Tables, longer_ones_and_an_unknown_kind_of_option_are_read) {
  const PluginTables tables;
  const LoadedPlugin plugin = read_table(tables.entry, "libp.so");
  EXPECT_EQ(plugin.abi_minor, 9U);
  EXPECT_EQ(plugin.algorithms.at(0).options.at(0).default_value.text, "x");
}

TEST(Tables, the_sizes_of_abi_1_0_are_the_shortest_that_are_read) {
  for (const std::uint64_t lack : {0U, 8U}) {
    const std::string expected = lack == 0 ? "accepted" : "below the";
    for (const std::string& refusal :
         {refusal_after([&](PluginTables& tables) { tables.plugin.known.struct_size = 48 - lack; }),
          refusal_after([&](PluginTables& tables) { tables.algorithm.known.struct_size = 208 - lack; }),
          refusal_after([&](PluginTables& tables) { tables.option.known.struct_size = 64 - lack; })}) {
      EXPECT_NE(refusal.find(expected), std::string::npos) << refusal;
    }
  }
}

TEST(Tables, every_null_entry_is_refused) {
  using Damage = void (*)(PluginTables&);
  for (const Damage damage :
       std::initializer_list<Damage>{[](PluginTables& tables) { tables.entry = nullptr; },
                                     [](PluginTables& tables) { tables.plugin.known.algorithms = nullptr; },
                                     [](PluginTables& tables) { tables.algorithms = nullptr; },
                                     [](PluginTables& tables) { tables.algorithm.known.options = nullptr; },
                                     [](PluginTables& tables) { tables.options = nullptr; },
                                     [](PluginTables& tables) { tables.algorithm.known.supports = nullptr; },
                                     [](PluginTables& tables) { tables.algorithm.known.create = nullptr; },
                                     [](PluginTables& tables) { tables.algorithm.known.launch = nullptr; },
                                     [](PluginTables& tables) { tables.algorithm.known.destroy = nullptr; }}) {
    EXPECT_NE(refusal_after(damage).find("null"), std::string::npos) << refusal_after(damage);
  }
}

TEST(Tables, another_major_version_is_refused_before_its_size_is_read) {
  const std::string refusal = refusal_after([](PluginTables& tables) { tables.plugin.known = {.abi_major = 2}; });
  EXPECT_NE(refusal.find("it needs ABI 2 and this runner has ABI 1"), std::string::npos) << refusal;
}

}  // namespace
}  // namespace collrun::runner
