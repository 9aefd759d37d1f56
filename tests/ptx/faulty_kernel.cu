// One of each fault that the inspection must find.
#include <cstdint>

__global__ void faulty_kernel(const std::uint32_t* input, std::uint32_t* flag, int index) {
  std::uint32_t on_the_stack[1024];
  for (int i = 0; i < index; ++i) on_the_stack[i] = __ldg(input + i);
  __threadfence();
  atomicAdd(flag, on_the_stack[*input]);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.release.gpu.global.u32 [%0], 1; }" ::"l"(flag), "r"(index));
  *static_cast<volatile std::uint32_t*>(flag + 1) = 1;
}
