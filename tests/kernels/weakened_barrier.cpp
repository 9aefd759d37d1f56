// Runs the two-shot with its barrier's release or acquire taken away. ThreadSanitizer must report both, or its silence
// about the real kernels would mean nothing.
#include <string_view>

#include "collrun/kernels/allreduce/two_shot.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels {
namespace {

struct NoRelease : PackedMemory {
  static constexpr bool releases = false;
};

struct NoAcquire : PackedMemory {
  static constexpr bool acquires = false;
};

template <class Memory>
void allreduce() {
  const testing::Shape shape{3, 2, 2};
  constexpr std::uint64_t count = 1024;
  testing::Scratch scratch(shape, line_bytes);
  testing::Symmetric buffers(shape.ranks, count * sizeof(float));
  testing::run_lanes(shape, [&](const testing::Lane& lane) {
    const SlicedArgs args{.slice = allreduce_slice(count, sizeof(float), lane.rank, shape.ranks),
                          .peers = scratch.peers(lane),
                          .send = buffers.table(),
                          .receive = buffers.table()};
    for (int call = 0; call < 10; ++call) {
      lane.between_kernels([&] { std::memset(buffers.of(lane.rank), call, count * sizeof(float)); });
      testing::launch<TwoShot<Sum<float>, VectorLoop<>>, Memory>(lane, shape.blocks, args);
    }
  });
}

}  // namespace
}  // namespace collrun::kernels

int main(int argc, char** argv) {
  using namespace collrun::kernels;
  const std::string_view weakened = argc > 1 ? argv[1] : "";
  (weakened == "release"   ? allreduce<NoRelease>
   : weakened == "acquire" ? allreduce<NoAcquire>
                           : allreduce<PackedMemory>)();
}
