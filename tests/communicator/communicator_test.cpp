#include <collrun/communicator.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <barrier>
#include <csignal>
#include <cstring>
#include <functional>
#include <numeric>
#include <thread>

namespace collrun::tests {
namespace {

constexpr int application_ranks = 3;
using Numbers = std::vector<std::int32_t>;

struct ApplicationRank {
  [[nodiscard]] std::string text() const { return message.text; }
  collrun_status launch(const collrun_request& request) {
    return collrun_communicator_launch(communicator, &request, &message);
  }
  std::string path_of(const collrun_request& request) {
    EXPECT_EQ(collrun_communicator_describe(communicator, &request, &message), COLLRUN_OK) << text();
    return text();
  }

  int rank = 0;
  std::barrier<>* meeting = nullptr;
  std::vector<const void*>* parts = nullptr;
  collrun_communicator* communicator = nullptr;
  collrun_status created = COLLRUN_ERROR;
  collrun_message message{};
};

std::int32_t gather_among_threads(void* context, const void* mine, void* all, std::uint64_t bytes) {
  const ApplicationRank& self = *static_cast<ApplicationRank*>(context);
  (*self.parts)[self.rank] = mine;
  self.meeting->arrive_and_wait();
  for (int rank = 0; rank < application_ranks; ++rank)
    std::memcpy(static_cast<char*>(all) + rank * bytes, (*self.parts)[rank], bytes);
  self.meeting->arrive_and_wait();
  return 0;
}

/// `plugin` is a test plugin's name, or empty.
void on_each_rank(const std::string& plugin, const char* collectives,
                  const std::function<void(ApplicationRank&)>& body) {
  std::barrier<> meeting(application_ranks);
  std::vector<const void*> parts(application_ranks);
  const std::string path = COLLRUN_TEST_PLUGINS "/lib" + plugin + ".so";
  const char* const plugins = path.c_str();
  const auto live = [&](int rank) {
    ApplicationRank self{rank, &meeting, &parts};
    const collrun_communicator_settings settings{.struct_size = sizeof settings,
                                                 .rank = rank,
                                                 .size = application_ranks,
                                                 .context = &self,
                                                 .all_gather = gather_among_threads,
                                                 .device = COLLRUN_DEVICE_CPU,
                                                 .plugin_count = plugin.empty() ? 0U : 1U,
                                                 .plugins = &plugins,
                                                 .collectives = collectives,
                                                 .timeout_seconds = 120,
                                                 .staging_bytes = 8192};
    self.created = collrun_communicator_create(&settings, &self.communicator, &self.message);
    body(self);
    collrun_communicator_destroy(self.communicator);
  };
  std::vector<std::jthread> threads(application_ranks);
  for (int rank = 0; rank < application_ranks; ++rank) threads[rank] = std::jthread(live, rank);
}

collrun_request sum_of(const void* send, void* receive, std::uint64_t count) {
  return {.struct_size = sizeof(collrun_request),
          .collective = COLLRUN_ALLREDUCE,
          .type = COLLRUN_TYPE_INT32,
          .op = COLLRUN_OP_SUM,
          .count = count,
          .send = send,
          .receive = receive};
}

/// Returns the path that it took.
std::string expect_sum(ApplicationRank& self, std::int32_t* send, std::int32_t* receive, int count) {
  std::iota(send, send + count, self.rank);
  const collrun_request request = sum_of(send, receive, count);
  EXPECT_EQ(self.launch(request), COLLRUN_OK) << self.text();
  Numbers expected(count);
  for (int at = 0; at < count; ++at) expected[at] = 3 * at + 3;
  EXPECT_EQ(Numbers(receive, receive + count), expected);
  return self.path_of(request);
}

TEST(CLibrary, sums_ordinary_buffers_and_leaves_the_process_as_it_was) {
  const auto state_of_process = [] {
    std::vector<std::string> facts;
    for (char** variable = environ; *variable != nullptr; ++variable) facts.emplace_back(*variable);
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      facts.push_back(testing::PrintToString(reinterpret_cast<void*>(action.sa_handler)));
    }
    return facts;
  };
  const std::vector<std::string> before = state_of_process();
  on_each_rank("", "allreduce", [&](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    for (const int count : {1, 1000, 300'001}) {
      Numbers send(count);
      Numbers receive(count);
      EXPECT_TRUE(expect_sum(self, send.data(), receive.data(), count).starts_with("ar_lsa.auto"));
      expect_sum(self, send.data(), send.data(), count);
    }
    EXPECT_EQ(state_of_process(), before);
    EXPECT_EQ(collrun_communicator_close(self.communicator, &self.message), COLLRUN_OK) << self.text();
  });
}

TEST(CLibrary, gives_a_plugin_of_abi_1_0_copies_and_larger_calls_to_the_bundled_one) {
  on_each_rank("frozen_1_0", "allreduce", [](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    Numbers send(4096);
    Numbers receive(4096);
    const std::string path = expect_sum(self, send.data(), receive.data(), 2048);
    EXPECT_TRUE(path.starts_with("frozen_1_0.sum") && path.ends_with("on copies")) << path;
    expect_sum(self, send.data(), send.data(), 100);
    EXPECT_TRUE(expect_sum(self, send.data(), receive.data(), 2052).starts_with("ar_lsa.auto"));
    EXPECT_EQ(collrun_communicator_close(self.communicator, &self.message), COLLRUN_OK) << self.text();
  });
}

TEST(CLibrary, tells_a_plugin_of_symmetric_memory_as_that_comes_and_goes) {
  on_each_rank("frozen_1_1", "allreduce", [](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    // More than the plugin has room for, unless it hears of each one's end.
    for (int round = 0; round < 70; ++round) {
      void* memory = nullptr;
      ASSERT_EQ(collrun_communicator_allocate(self.communicator, 1 << 16, nullptr, &memory, &self.message), COLLRUN_OK)
          << self.text();
      auto* const numbers = static_cast<std::int32_t*>(memory);
      EXPECT_EQ(expect_sum(self, numbers + 4, numbers + 8000, 5000), "frozen_1_1.sum");
      Numbers ordinary(100);
      EXPECT_EQ(expect_sum(self, numbers, ordinary.data(), 100), "frozen_1_1.sum; on copies");
      ASSERT_EQ(collrun_communicator_free(self.communicator, memory, nullptr, &self.message), COLLRUN_OK)
          << self.text();
    }
  });
}

TEST(CLibrary, serves_a_plugins_own_collective_on_its_own_allocator) {
  on_each_rank("frozen_1_1", "negation", [](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    Numbers input{1, 2, self.rank};
    Numbers output(3);
    void* const operands[] = {input.data(), output.data()};
    collrun_request request{.struct_size = sizeof request,
                            .collective = "negation",
                            .parameters = "added=2000",
                            .type = COLLRUN_TYPE_INT32,
                            .count = 3,
                            .operands = operands};
    EXPECT_EQ(self.launch(request), COLLRUN_OK) << self.text();
    EXPECT_EQ(output, (Numbers{1999, 1998, 2000 - self.rank}));
    request.parameters = "taken=1";
    EXPECT_EQ(self.launch(request), COLLRUN_DECLINED);
    EXPECT_EQ(self.text(), "negation has no parameter 'taken'.");
    EXPECT_EQ(collrun_communicator_close(self.communicator, &self.message), COLLRUN_OK) << self.text();
  });
}

TEST(CLibrary, declines_a_bad_request_and_works_on) {
  on_each_rank("", "allreduce,alltoallv", [](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    Numbers send(64);
    Numbers receive(64);
    using Change = std::function<void(collrun_request&)>;
    const std::vector<std::pair<Change, std::string>> mistakes{
        {[](collrun_request& request) { request.struct_size = 8; }, "struct_size"},
        {[](collrun_request& request) { request.collective = nullptr; }, "names no collective"},
        {[](collrun_request& request) { request.collective = "gather"; }, "It serves allreduce, alltoallv"},
        {[](collrun_request& request) { request.type = 99; }, "is unknown"},
        {[](collrun_request& request) { request.op = COLLRUN_OP_MULSUM; }, "does not take the op mulsum"},
        {[](collrun_request& request) { request.count = UINT64_MAX; }, "beyond any memory"},
        {[](collrun_request& request) { request.receive = nullptr; }, "not null"},
        {[&](collrun_request& request) { request.send = send.data() + 1; }, "multiple of 16"},
        {[&](collrun_request& request) { request.receive = send.data() + 4; }, "overlap"},
        {[](collrun_request& request) { request.collective = COLLRUN_ALLTOALLV, request.op = COLLRUN_OP_NONE; },
         "needs its counts"}};
    for (const auto& [change, cause] : mistakes) {
      collrun_request request = sum_of(send.data(), receive.data(), 32);
      change(request);
      EXPECT_EQ(self.launch(request), COLLRUN_DECLINED) << cause;
      EXPECT_NE(self.text().find(cause), std::string::npos) << self.text();
    }
    EXPECT_EQ(collrun_communicator_free(self.communicator, send.data(), nullptr, nullptr), COLLRUN_DECLINED);
    expect_sum(self, send.data(), receive.data(), 32);
  });
}

TEST(CLibrary, fails_on_all_ranks_when_one_makes_another_call) {
  on_each_rank("", "allreduce", [](ApplicationRank& self) {
    ASSERT_EQ(self.created, COLLRUN_OK) << self.text();
    Numbers send(8);
    Numbers receive(8);
    self.meeting->arrive_and_wait();
    EXPECT_EQ(self.launch(sum_of(send.data(), receive.data(), self.rank == 2 ? 4 : 8)), COLLRUN_ERROR_COMMUNICATION);
    EXPECT_NE(self.text().find("made another call"), std::string::npos) << self.text();
    EXPECT_EQ(self.launch(sum_of(send.data(), receive.data(), 8)), COLLRUN_ERROR_COMMUNICATION);
  });
}

TEST(CLibrary, names_a_plugin_that_cannot_be_loaded) {
  on_each_rank("missing", "allreduce", [](ApplicationRank& self) {
    EXPECT_NE(self.created, COLLRUN_OK);
    EXPECT_EQ(self.communicator, nullptr);
    EXPECT_NE(self.text().find("libmissing.so: there is no such file"), std::string::npos) << self.text();
  });
}

}  // namespace
}  // namespace collrun::tests
