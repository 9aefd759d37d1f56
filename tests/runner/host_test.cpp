// The plugin host as an application would use it: with no supervisor, no rank threads and the caller's own memory.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>

#include "base/failure.hpp"
#include "host/abi_call.hpp"
#include "host/instance.hpp"
#include "host/plugin_library.hpp"

namespace collrun::runner {
namespace {

/// A team of one rank, whose symmetric memory is any memory.
class LoneRank final : public Bootstrap, public ScratchAllocator, public Log {
 public:
  void barrier() override {}
  void all_gather(const void* mine, void* all, std::size_t bytes) override { std::memcpy(all, mine, bytes); }
  void warn(const std::string& /*text*/) override {}
  void debug(const std::string& /*text*/) override {}
  void heartbeat(int /*rank*/, double /*seconds*/) override {}

  const collrun_allocation& allocate_scratch(std::uint64_t bytes) override {
    if (is_full) fail(Exit::usage, "there is no room.");
    Buffer& buffer = buffers_.emplace_back(Buffer{std::vector<std::uint64_t>(bytes / 8 + 1)});
    buffer.peer = buffer.words.data();
    return buffer.shown = {sizeof buffer.shown, bytes, buffer.peer, &buffer.peer, nullptr, COLLRUN_MEMORY_SYMMETRIC};
  }

  bool is_full = false;
  std::int32_t zero = 0;
  std::uint32_t abort_word = 0;
  collrun_wait_record wait_record{};
  collrun_team team = [this] {
    collrun_team one{.struct_size = sizeof one};
    one.size = one.host_count = one.host_size = one.process_size = one.peer_count = one.ranks_per_device =
        one.processor_count = 1;
    one.host_of_rank = one.peer_group_of_rank = one.peer_ranks = &zero;
    one.abort_word = &abort_word;
    one.wait_record = &wait_record;
    return one;
  }();

 private:
  struct Buffer {
    std::vector<std::uint64_t> words;
    void* peer = nullptr;
    collrun_allocation shown{};
  };
  std::deque<Buffer> buffers_;
};

Variant default_variant(const LoadedPlugin& plugin) {
  std::vector<OptionValue> values;
  for (const Option& option : plugin.algorithms.front().options) values.push_back(option.default_value);
  return {plugin.algorithms.front(), values, false};
}

TEST(Host, loads_a_plugin_and_calls_it_on_the_callers_memory) {
  const LoadedPlugin plugin = open_plugin(COLLRUN_HOSTED_PLUGIN);
  const Variant variant = default_variant(plugin);
  LoneRank rank;
  const std::vector<float> input{1, -2, 3.5};
  const CallSpec call{
      .collective = find_collective(COLLRUN_ALLREDUCE), .ranks = 1, .op = COLLRUN_OP_SUM, .count = input.size()};
  const Support support = ask_support(call, variant, rank.team);
  ASSERT_TRUE(support.is_supported) << support.text;

  const CallBuffers buffers{rank.allocate_scratch(size_of(call)), rank.allocate_scratch(size_of(call))};
  std::memcpy(buffers.send.local, input.data(), size_of(call));
  Instance instance(variant, rank.team, nullptr, {size_of(call), {call.type}, {&buffers.send, &buffers.receive}},
                    {rank, rank, rank});
  const BoundCall bound(call, variant.algorithm(), rank.team, buffers, nullptr);
  instance.prepare(bound.call());
  instance.launch(bound.call());
  instance.destroy();
  const auto* result = static_cast<const float*>(buffers.receive.local);
  EXPECT_EQ(std::vector(result, result + input.size()), input);
}

TEST(Host, a_plugins_failure_reaches_the_caller_as_an_exception) {
  const LoadedPlugin plugin = open_plugin(COLLRUN_HOSTED_PLUGIN);
  const Variant variant = default_variant(plugin);
  LoneRank rank;
  rank.is_full = true;
  try {
    const Instance instance(variant, rank.team, nullptr, {64, {COLLRUN_TYPE_FLOAT}}, {rank, rank, rank});
    FAIL() << "it was created without its scratch";
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.code(), Exit::usage);
    EXPECT_EQ(failure.what(), variant.algorithm().full_name() + " failed in create on rank 0: there is no room.");
  }
}

}  // namespace
}  // namespace collrun::runner
