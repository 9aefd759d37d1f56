// Sets up teams for matmul.hpp and checks its result. The ranks share one GPU, each with a stream. With a GPU for each,
// only the source of the peer pointers changes: peer access, CUDA IPC or NCCL windows.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "matmul.hpp"
#include "matrices.hpp"

namespace example {
namespace {

constexpr int blocks = 4;

__global__ void multiply_kernel(const __grid_constant__ team::Teams<1> teams, Product product, team::Status* failure) {
  const team::Block block;
  const team::Status status = multiply(block, teams[block.index()], product);
  if (status != team::Status::ok) *failure = status;
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Owns device memory.
class Memory {
 public:
  void* zeroed(std::size_t bytes) {
    void* address = nullptr;
    check(cudaMalloc(&address, bytes));
    owners_.emplace_back(address, cudaFree);
    check(cudaMemset(address, 0, bytes));
    return address;
  }

  const float* copy_of(const std::vector<float>& values) {
    void* const address = zeroed(values.size() * sizeof(float));
    check(cudaMemcpy(address, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    return static_cast<const float*>(address);
  }

  team::Region symmetric(std::size_t bytes) {
    std::vector<void*> peers;
    for (int rank = 0; rank < ranks; ++rank) peers.push_back(zeroed(bytes));
    return team::make_region(peers, bytes);
  }

 private:
  std::vector<std::shared_ptr<void>> owners_;
};

/// What the host and the kernels tell each other while they run.
struct Mailbox {
  std::uint32_t abort;
  team::Status failure;
};

team::TeamPlan plan_for(int rank) {
  return {.world = team::World(rank, ranks), .settings = {.scratch_bytes = team::min_scratch_bytes}, .count = blocks};
}

void run() {
  Mailbox* mailbox = nullptr;
  check(cudaHostAlloc(&mailbox, sizeof(Mailbox), cudaHostAllocMapped));
  const std::shared_ptr<void> mailbox_owner(mailbox, cudaFreeHost);
  *mailbox = {};

  // Everything is allocated and zeroed before the first launch, because that kernel waits for the others.
  Memory memory;
  const team::Region state = memory.symmetric(team::state_bytes(plan_for(0)));
  const team::Region c = memory.symmetric(sizeof(float) * rows * columns);
  std::vector<Product> products;
  std::vector<std::shared_ptr<CUstream_st>> streams;
  for (int rank = 0; rank < ranks; ++rank) {
    products.push_back({memory.copy_of(a_of(rank)), memory.copy_of(b_of(rank)),
                        reinterpret_cast<float*>(c.peers.of[rank]), rows, columns, depth});
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    streams.emplace_back(stream, cudaStreamDestroy);
  }
  check(cudaDeviceSynchronize());

  for (int rank = 0; rank < ranks; ++rank) {
    const auto teams = team::make_teams(plan_for(rank), state, {.abort = &mailbox->abort}, c);
    multiply_kernel<<<blocks, 128, 0, streams[rank].get()>>>(teams, products[rank], &mailbox->failure);
    check(cudaGetLastError());
  }

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  for (const auto& stream : streams) {
    while (cudaStreamQuery(stream.get()) == cudaErrorNotReady) {
      if (std::chrono::steady_clock::now() > deadline) *static_cast<volatile std::uint32_t*>(&mailbox->abort) = 1;
    }
  }
  if (mailbox->failure != team::Status::ok) throw std::runtime_error(std::string(team::describe(mailbox->failure)));

  std::vector<float> result(rows * columns);
  for (const Product& product : products) {
    check(cudaMemcpy(result.data(), product.c, c.bytes, cudaMemcpyDeviceToHost));
    if (result != expected_product()) throw std::runtime_error("a rank has the wrong product");
  }
}

}  // namespace
}  // namespace example

int main() try {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  example::run();
  std::puts("all ranks have the product");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
