// The analysis, on written-out traces of the protocols that kernels use and of their usual mistakes.
#include <gtest/gtest.h>

#include "memory_order/script.hpp"
#include "support/program.hpp"

namespace collrun::runner::memory_order {
namespace {

using tests::contains;

constexpr std::uint64_t data = 0x1000;
constexpr std::uint64_t flag = 0x2000;
constexpr std::uint64_t other_flag = 0x3000;
constexpr Who sender{0, 0, 0};
constexpr Who receiver{1, 0, 0};

/// Thread 1 of rank 0 writes, its thread 0 signals, and on rank 1 thread 0 waits and thread 1 reads.
struct Message {
  std::string fence_before;
  std::string signal = "st.release.sys.u32";
  std::string wait = "ld.acquire.sys.u32";
  std::string fence_after;
  std::string read = "ld.global.u32";
  bool syncs_before = true;
  bool syncs_after = true;

  [[nodiscard]] Script script() const {
    Script script;
    script.trace.regions = {{"rank 1's scratch", {data - 64, 4096}}};
    script.poll(receiver, wait, flag);
    script.run({0, 0, 1}, "st.global.u32", data, 11);
    if (syncs_before) script.sync_block(0, 0, 2);
    if (!fence_before.empty()) script.run(sender, fence_before);
    script.run(sender, signal, flag);
    script.poll(receiver, wait, flag);
    if (!fence_after.empty()) script.run(receiver, fence_after);
    if (syncs_after) script.sync_block(1, 0, 2);
    script.run({1, 0, 1}, read, data, 22);
    return script;
  }
  [[nodiscard]] std::string problems() const { return script().problems(); }
};

TEST(MessagePassing, release_and_acquire_or_fences_are_clean) {
  EXPECT_EQ(Message{}.problems(), "");
  EXPECT_EQ((Message{"membar.sys", "st.volatile.u32", "ld.volatile.u32", "fence.acq_rel.sys"}.problems()), "");
  EXPECT_EQ(Message{.signal = "red.release.sys.add.u32"}.problems(), "");
}

TEST(MessagePassing, a_relaxed_flag_is_no_release_and_the_finding_names_both_accesses) {
  EXPECT_EQ(Message{.signal = "st.relaxed.sys.u32"}.script().first_finding(),
            "no release, at byte 64 of rank 1's scratch:\n"
            "  rank 0, block 0, thread 1 writes in the kernel: st.global.u32 at test.cu:11\n"
            "  rank 1, block 0, thread 1 reads in the kernel: ld.global.u32 at test.cu:22\n"
            "A chain of signals leads from the write, but no fence or release publishes it.\n"
            "Signal with st.release.sys, or put __threadfence_system() before the signal.");
}

TEST(MessagePassing, a_fence_of_gpu_scope_is_named_and_the_readers_fence_does_not_hide_it) {
  const Script script = Message{"membar.gl", "st.volatile.u32", "ld.volatile.u32", "membar.sys"}.script();
  EXPECT_EQ(script.problems(), "no release");
  EXPECT_TRUE(contains(script.first_finding(), "only to its own GPU"));
  EXPECT_FALSE(contains(Message{"membar.cta", "st.volatile.u32"}.script().first_finding(), "only to its own GPU"));
}

TEST(MessagePassing, a_flag_of_gpu_scope_comes_before_what_it_causes) {
  EXPECT_EQ(Message{.signal = "st.release.gpu.u32"}.problems(), "scope too narrow; no release");
  EXPECT_EQ(Message{.wait = "ld.acquire.gpu.u32"}.problems(), "scope too narrow; no acquire");
  EXPECT_EQ((Message{"membar.sys", "atom.global.add.u32"}.problems()), "scope too narrow");
}

TEST(MessagePassing, a_signal_speaks_for_a_block_only_across_its_barrier) {
  EXPECT_EQ(Message{.syncs_before = false}.problems(), "unordered");
  EXPECT_EQ(Message{.syncs_after = false}.problems(), "unordered");
}

TEST(MessagePassing, a_relaxed_wait_is_only_a_warning) {
  EXPECT_EQ(Message{.wait = "ld.volatile.u32"}.problems(), "no acquire");
  EXPECT_EQ(info_of(Problem::no_acquire).severity, Severity::warning);
}

TEST(MessagePassing, a_noncoherent_load_of_what_the_kernel_wrote_is_stale) {
  EXPECT_EQ(Message{.read = "ld.global.nc.u32"}.problems(), "stale load");
}

TEST(MessagePassing, volatile_data_is_no_poll_and_needs_its_release_too) {
  EXPECT_EQ((Message{.signal = "st.relaxed.sys.u32", .read = "ld.volatile.u32"}.problems()), "no release");
  EXPECT_EQ((Message{.read = "ld.volatile.u32", .syncs_before = false}.problems()), "unordered");
}

/// Rank 1 reads rank 0's input, and then rank 0's caller overwrites that. Both barriers are relaxed.
Script pull(bool has_entry_barrier, bool has_exit_barrier) {
  Script script;
  script.overwrite(0, {data, 256});
  script.launch(0);
  if (has_entry_barrier) script.run(sender, "st.volatile.u32", flag);
  script.poll(receiver, "ld.volatile.u32", flag);
  script.run(receiver, "ld.global.nc.v4.f32", data + 32);
  script.run(receiver, "st.volatile.u32", other_flag);
  if (has_exit_barrier) script.poll(sender, "ld.volatile.u32", other_flag);
  script.overwrite(0, {data, 256});
  return script;
}

TEST(CallersBuffers, inputs_need_both_barriers_and_no_fence) {
  EXPECT_EQ(pull(true, true).problems(), "");
  EXPECT_EQ(pull(false, true).problems(), "unordered");
  EXPECT_TRUE(contains(pull(true, false).first_finding(), "rank 0 writes in the caller's use of its buffers"));
}

TEST(CallersBuffers, a_result_in_a_peers_buffer_must_be_released) {
  for (const char* signal : {"st.release.sys.u32", "st.relaxed.sys.u32"}) {
    Script script;
    script.run(sender, "st.global.u8", data + 255);
    script.run(sender, signal, flag);
    script.poll(receiver, "ld.relaxed.sys.u32", flag);
    script.overwrite(1, {data, 256});
    EXPECT_EQ(script.problems(), contains(signal, "release") ? "" : "no release");
  }
}

TEST(Overlap, neighbouring_bytes_do_not_conflict_and_shared_ones_do) {
  Script script;
  script.run(sender, "st.global.u16", data + 6);
  script.run(receiver, "st.global.u64", data + 8);
  script.run(receiver, "ld.global.u16", data + 4);
  EXPECT_EQ(script.problems(), "");
  script.run(receiver, "ld.global.u8", data + 7);
  EXPECT_EQ(analyse(script.trace).findings.at(0).address, data + 7);
}

TEST(Polls, a_counter_that_is_read_once_is_no_poll) {
  Script script(1);
  script.poll({0, 1, 0}, "ld.volatile.u32", flag);
  script.run({0, 0, 0}, "st.volatile.u32", flag);
  EXPECT_EQ(script.problems(), "unordered");
  script.poll({0, 1, 0}, "ld.volatile.u32", flag);
  EXPECT_EQ(script.problems(), "");
}

TEST(Polls, a_wait_loop_that_ran_once_is_a_poll) {
  Script script(2);
  script.poll(receiver, "ld.relaxed.sys.u32", flag);
  script.run(sender, "red.relaxed.sys.add.u32", flag);
  EXPECT_EQ(script.problems(), "unordered");
  script.trace.sites.front().is_wait = true;
  EXPECT_EQ(script.problems(), "");
}

/// Three blocks each read part of a counter at their start, and update it at their end. The last starts late.
std::string shared_counter(const std::string& load, std::uint64_t offset, const std::string& update) {
  Script script(1);
  for (const std::uint32_t block : {0, 1}) script.run({0, block, 0}, load, flag + offset);
  for (const std::uint32_t block : {0, 1}) script.run({0, block, 0}, update, flag);
  script.run({0, 2, 0}, load, flag + offset);
  script.run({0, 2, 0}, update, flag);
  return script.problems();
}

TEST(Counters, the_upper_half_may_hold_a_phase_that_only_the_last_add_changes) {
  EXPECT_EQ(shared_counter("ld.global.u32", 4, "red.relaxed.gpu.global.add.u64"), "upper part of a counter");
  EXPECT_EQ(shared_counter("ld.global.u16", 2, "atom.global.add.u32"), "upper part of a counter");
}

TEST(Counters, bytes_that_any_update_can_change_must_be_ordered) {
  EXPECT_EQ(shared_counter("ld.global.u32", 0, "red.relaxed.gpu.global.add.u64"), "unordered");
  EXPECT_EQ(shared_counter("ld.global.u64", 0, "red.relaxed.gpu.global.add.u64"), "unordered");
  EXPECT_EQ(shared_counter("ld.global.u32", 4, "red.relaxed.gpu.global.or.b64"), "unordered");
  EXPECT_EQ(shared_counter("ld.global.u32", 4, "red.relaxed.gpu.global.add.v2.f32"), "unordered");
  EXPECT_EQ(shared_counter("ld.global.u32", 4, "st.relaxed.gpu.global.u64"), "unordered");
  EXPECT_EQ(shared_counter("ld.global.u32", 4, "red.relaxed.cta.global.add.u64"), "scope too narrow; unordered");
}

TEST(Polls, a_peer_may_be_one_barrier_ahead_of_a_wait_that_never_had_to_spin) {
  Script script;
  script.run(sender, "st.release.sys.u32", flag);
  script.poll(receiver, "ld.acquire.sys.u32", flag);
  script.run(sender, "st.release.sys.u32", flag);
  EXPECT_EQ(script.problems(), "");
}

/// The receiver polls the data itself, clears it, and may acknowledge. Then the sender uses the slot again.
Script sentinel(bool acknowledges) {
  Script script;
  script.run(sender, "st.global.v4.u32", data);
  script.poll(receiver, "ld.volatile.global.v4.u32", data);
  if (acknowledges) {
    script.run(receiver, "st.global.v4.u32", data);
    script.launch(1);
    script.run(receiver, "st.global.v4.u32", flag);
    script.poll(sender, "ld.volatile.global.v4.u32", flag);
  }
  script.run(sender, "st.global.v4.u32", data);
  return script;
}

TEST(Polls, data_as_its_own_flag_is_a_note_unless_it_is_overwritten_unread) {
  EXPECT_EQ(sentinel(true).problems(), "data as its own flag");
  EXPECT_EQ(sentinel(false).problems(), "unordered; data as its own flag");
}

TEST(Blocks, the_last_block_may_signal_for_all_that_fenced_and_counted_in) {
  for (const bool fences : {true, false}) {
    Script script;
    script.run({0, 1, 0}, "st.global.u32", data);
    if (fences) script.run({0, 1, 0}, "membar.gl");
    for (const std::uint32_t block : {1, 2, 0}) script.run({0, block, 0}, "atom.global.add.u32", other_flag);
    script.run(sender, "st.global.u32", other_flag);
    script.run(sender, "st.release.sys.u32", flag);
    script.poll(receiver, "ld.acquire.sys.u32", flag);
    script.run(receiver, "ld.global.u32", data);
    EXPECT_EQ(script.problems(), fences ? "" : "no release");
  }
}

TEST(Blocks, a_race_inside_one_is_a_warning) {
  Script script;
  script.run({0, 0, 0}, "st.global.u32", data);
  script.run({0, 0, 40}, "st.global.u32", data);
  EXPECT_EQ(script.problems(), "within a block");
}

/// `writer` writes, `join` runs, and `sender` signals to the other rank, which reads.
template <class Join>
std::string problems_when_joined(Who writer, Join join) {
  Script script;
  script.run(writer, "st.global.u32", data);
  join(script);
  script.run(sender, "st.release.sys.u32", flag);
  script.poll(receiver, "ld.acquire.sys.u32", flag);
  script.run(receiver, "ld.global.u32", data);
  return script.problems();
}

TEST(Barriers, a_warps_barrier_joins_the_lanes_of_its_mask) {
  for (const std::uint32_t mask : {0xFFFFFFFFU, 0x3U}) {
    const auto join = [&](Script& script) {
      for (const std::uint16_t lane : {0, 1}) script.log({0, 0, lane}, "bar.warp.sync", {"%r1"}, {.extra = mask});
    };
    EXPECT_EQ(problems_when_joined({0, 0, 1}, join), "");
    EXPECT_EQ(problems_when_joined({0, 0, 2}, join), mask == 0x3U ? "unordered" : "");
    EXPECT_EQ(problems_when_joined({0, 0, 33}, join), "unordered");
  }
}

TEST(Barriers, a_named_barrier_joins_those_that_arrive_at_it_this_time) {
  const auto join = [](Script& script) {
    script.log(sender, "bar.sync", {"1", "2"}, {.address = 2, .extra = 1});
    script.log({0, 0, 96}, "bar.arrive", {"2", "2"}, {.address = 2, .extra = 2});
    script.log({0, 0, 32}, "bar.arrive", {"1", "2"}, {.address = 2, .extra = 1});
    script.log({0, 0, 64}, "bar.arrive", {"1", "2"}, {.address = 2, .extra = 1});
  };
  EXPECT_EQ(problems_when_joined({0, 0, 32}, join), "");
  EXPECT_EQ(problems_when_joined({0, 0, 64}, join), "unordered");
  EXPECT_EQ(problems_when_joined({0, 0, 96}, join), "unordered");
}

TEST(Barriers, clusters_mbarriers_and_flags_in_shared_memory_join_threads) {
  for (const auto& pair : {std::pair{"barrier.cluster.arrive", "barrier.cluster.wait"},
                           {"mbarrier.arrive.shared::cluster.b64", "mbarrier.try_wait.shared.b64"},
                           {"st.volatile.shared.u32", "ld.volatile.shared.u32"}}) {
    for (const std::uint64_t awaited : {64, 128}) {
      const auto join = [&](Script& script) {
        script.run({0, 1, 5}, pair.first, 64);
        script.run(sender, pair.second, awaited);
      };
      EXPECT_EQ(problems_when_joined({0, 1, 5}, join), awaited == 64 ? "" : "unordered") << pair.first;
    }
  }
}

TEST(BulkCopies, a_write_lasts_until_its_group_is_waited_for) {
  for (const std::uint32_t groups_left : {0, 1}) {
    Script script;
    script.log(sender, "cp.async.bulk.global.shared::cta.bulk_group", {"[a]", "[b]", "%r1"},
               {.address = data - 1000, .extra = 1024});
    script.run(sender, "cp.async.bulk.commit_group");
    script.log(sender, "cp.async.bulk.wait_group", {"0"}, {.extra = groups_left});
    script.run(sender, "st.release.sys.u32", flag);
    script.poll(receiver, "ld.acquire.sys.u32", flag);
    script.run(receiver, "ld.global.u32", data);
    EXPECT_EQ(script.problems(), groups_left == 0 ? "" : "unordered");
  }
}

TEST(Multicast, another_proxy_needs_its_fence_within_a_kernel) {
  Message message{.read = "multimem.ld_reduce.relaxed.sys.add.f32"};
  EXPECT_EQ(message.problems(), "no proxy fence");
  message.fence_after = "fence.proxy.alias";
  EXPECT_EQ(message.problems(), "");
}

TEST(Multicast, its_addresses_and_its_instructions_go_only_together) {
  Script script;
  script.trace.regions = {{"the multicast range", {data, 256}, Use::multicast}};
  script.run(sender, "st.global.u32", data + 8);
  EXPECT_TRUE(contains(script.first_finding(), "ordinary access to a multicast address, at byte 8 of the multicast"));
  script.run(sender, "multimem.st.f32", flag, -1);
  EXPECT_EQ(script.problems(), "bad multimem address; ordinary access to a multicast address");
}

TEST(Multicast, that_a_plugin_made_itself_is_no_fault_on_the_hardware) {
  Script script;
  script.trace.has_multicast = true;
  script.run(sender, "multimem.st.f32", flag, -1);
  EXPECT_EQ(script.problems(), "it uses multicast memory of its own, whose peers are not known");
}

TEST(StrayAccess, is_one_that_starts_in_a_page_which_need_not_be_mapped) {
  Script script;
  script.trace.regions = {{"the page after the input", {flag, 4096}, Use::none}};
  script.run(sender, "ld.global.v4.u32", flag - 16);
  EXPECT_EQ(script.problems(), "");
  script.run(sender, "ld.global.v4.u32", flag);
  EXPECT_TRUE(contains(script.first_finding(), "stray access, at byte 0 of the page after the input"));
}

TEST(DependentLaunch, what_precedes_the_wait_runs_beside_the_caller) {
  for (const bool is_dependent : {true, false}) {
    for (const bool waits : {true, false}) {
      Script script(1);
      script.overwrite(0, {data, 64});
      script.launch(0, is_dependent);
      if (waits) script.run(sender, "griddepcontrol.wait");
      script.run(sender, "ld.global.nc.u32", data);
      ASSERT_EQ(script.problems(), is_dependent && !waits ? "unordered" : "");
      EXPECT_TRUE(waits || !is_dependent || contains(script.first_finding(), "Move it behind griddepcontrol.wait"));
    }
  }
}

TEST(DependentLaunch, it_runs_beside_the_last_call_from_where_that_let_it_start) {
  for (const int trigger : {0, 1, 2}) {
    Script script(1);
    if (trigger == 0) script.run(sender, "griddepcontrol.launch_dependents");
    script.run(sender, "st.global.u32", flag);
    if (trigger == 1) script.run(sender, "griddepcontrol.launch_dependents");
    script.overwrite(0, {data, 64});
    script.launch(0, true);
    script.run(sender, "ld.global.u32", flag);
    EXPECT_EQ(script.problems(), trigger == 0 ? "unordered" : "") << trigger;
  }
}

TEST(Copies, a_copy_node_is_ordered_by_its_stream_alone) {
  Script script;
  script.run(sender, "st.global.u32", data);
  script.begin(0, {.name = "a copy", .reads = {{data, 4}}, .writes = {{flag, 4}}});
  EXPECT_EQ(script.problems(), "");
  script.run(receiver, "ld.global.u32", flag);
  EXPECT_TRUE(contains(script.first_finding(), "rank 0 writes in a copy"));
}

TEST(Findings, those_at_the_same_two_lines_are_one) {
  Script script;
  for (std::uint16_t thread = 0; thread < 100; ++thread) {
    for (const std::uint16_t rank : {0, 1, 0}) script.run({rank, 0, thread}, "st.global.u8", data + thread);
  }
  EXPECT_EQ(analyse(script.trace).findings.size(), 1U);
}

TEST(IncompleteTrace, gives_the_reason_and_no_finding) {
  const auto faulty = [] { return Message{.syncs_before = false}.script(); };
  Script unknown = faulty();
  unknown.run(sender, "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group", 0, 7);
  EXPECT_EQ(
      unknown.problems(),
      "the kernel runs cp.async.bulk.tensor.2d.global.shared::cta.bulk_group at test.cu:7, which is not modelled");
  Script full = faulty();
  full.trace.lost_events = 5;
  EXPECT_EQ(full.problems(), "the log was full, with 5 events too many");
  Script spoiled = faulty();
  spoiled.trace.events.back().rank = 9;
  EXPECT_TRUE(contains(spoiled.problems(), "fits no kernel"));
  Script cut = faulty();
  cut.trace.steps[1].emplace_back();
  EXPECT_EQ(cut.problems(), "rank 1's log ends early");
  Script large = faulty();
  large.overwrite(0, {data, std::uint64_t{1} << 40U});
  EXPECT_EQ(analyse(large.trace, 1U << 20U).why_incomplete, "the analysis would take more than 1.0 MiB");
}

}  // namespace
}  // namespace collrun::runner::memory_order
