#include <bit>
#include <mutex>

#include "backends/cuda/fault_kernels.hpp"
#include "backends/cuda/parts.hpp"
#include "backends/cuda/word_kernels.hpp"
#include "base/text.hpp"
#include "peer_group/cuda/driver.hpp"
#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {
namespace {

/// Machine code for the current GPU.
std::string assemble(std::string ptx, std::uintptr_t max_registers) {
  std::array<char, 2048> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
  std::array<void*, 3> values{log.data(), std::bit_cast<void*>(log.size() - 1), std::bit_cast<void*>(max_registers)};
  CUlinkState link = nullptr;
  check_driver(
      COLLRUN_DRIVER(cuLinkCreate, static_cast<unsigned>(options.size()), options.data(), values.data(), &link),
      "starting the driver's assembler");
  void* code = nullptr;
  std::size_t bytes = 0;
  CUresult result =
      COLLRUN_DRIVER(cuLinkAddData, link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "twin", 0U, nullptr, nullptr);
  if (result == CUDA_SUCCESS) result = COLLRUN_DRIVER(cuLinkComplete, link, &code, &bytes);
  std::string cubin(static_cast<const char*>(code), bytes);
  COLLRUN_DRIVER(cuLinkDestroy, link);
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw NoTwin("its PTX is newer than the driver. Upgrade the driver, or build it with an older CUDA");
  }
  if (result == CUDA_SUCCESS) return cubin;
  const std::string_view said(log.data());
  throw NoTwin(fmt::format("a twin does not assemble ({}: {})", DriverError{result, {"the driver"}}.text(),
                           printable(said.substr(0, said.find('\n')))),
               true);
}

/// Once for all ranks and rank counts of a process.
const std::string& assembled(const std::string& ptx, std::uint32_t max_registers, int compute_capability) {
  static std::mutex mutex;
  static std::map<std::pair<std::size_t, int>, std::string> cubins;
  const std::pair key(std::hash<std::string>()(ptx), compute_capability);
  const std::lock_guard lock(mutex);
  const auto known = cubins.find(key);
  return known != cubins.end() ? known->second : cubins.emplace(key, assemble(ptx, max_registers)).first->second;
}

/// Otherwise the kernel's first launch would enlarge every thread's stack, which waits for the whole GPU to be idle.
void make_room_on_stacks(CUfunction function) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto needed = static_cast<std::size_t>(attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)) + 256;
  std::size_t present = 0;
  check_driver(COLLRUN_DRIVER(cuCtxGetLimit, &present, CU_LIMIT_STACK_SIZE), "reading the size of a thread's stack");
  if (needed > present)
    check_driver(COLLRUN_DRIVER(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, needed), "enlarging the threads' stacks");
}

class CudaKernelDriver final : public KernelDriver {
 public:
  explicit CudaKernelDriver(Device& device) : device_(device) {
    load_fault_kernels();
    load_word_kernels();
    check_cuda(cudaGetLastError(), "loading the runner's kernels");
  }

  std::vector<CapturedStep> capture(const std::function<void()>& queue) override {
    return capture_steps(device_.stream(), queue);
  }

  [[nodiscard]] ModuleHandle module_of(KernelHandle kernel) const override {
    CUmodule module = nullptr;
    check_driver(COLLRUN_DRIVER(cuFuncGetModule, &module, std::bit_cast<CUfunction>(kernel)),
                 "finding a kernel's module");
    return std::bit_cast<ModuleHandle>(module);
  }

  [[nodiscard]] std::optional<memory_order::Range> find_variable(ModuleHandle module,
                                                                 const std::string& name) const override {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    const CUresult result =
        COLLRUN_DRIVER(cuModuleGetGlobal, &address, &bytes, std::bit_cast<CUmodule>(module), name.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
    check_driver(result, "finding a module's variable");
    return memory_order::Range{address, bytes};
  }

  void launch_alone(KernelHandle kernel) override {
    const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, static_cast<CUstream>(device_.stream())};
    check_driver(COLLRUN_DRIVER(cuLaunchKernelEx, &config, std::bit_cast<CUfunction>(kernel), nullptr, nullptr),
                 "launching a twin");
  }

  [[nodiscard]] bool has_atomics_on(const DeviceFacts& device) const override {
    if (device.identity == facts_.identity) return true;
    CUdevice other = 0;
    int has_them = 0;
    return COLLRUN_DRIVER(cuDeviceGetByPCIBusId, &other, fmt::format("{}.0", device.pci_id.data()).c_str()) ==
               CUDA_SUCCESS &&
           COLLRUN_DRIVER(cuDeviceGetP2PAttribute, &has_them, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
                          facts_.index, other) == CUDA_SUCCESS &&
           has_them != 0;
  }

  ModuleHandle load(const std::string& ptx, std::uint32_t max_registers) override {
    CUmodule module = nullptr;
    check_driver(
        COLLRUN_DRIVER(cuModuleLoadData, &module, assembled(ptx, max_registers, facts_.compute_capability).data()),
        "loading a twin");
    modules_.emplace_back(module);
    return std::bit_cast<ModuleHandle>(module);
  }

  KernelHandle find_kernel(ModuleHandle module, const std::string& name,
                           std::optional<KernelHandle> original) override {
    CUfunction function = nullptr;
    check_driver(COLLRUN_DRIVER(cuModuleGetFunction, &function, std::bit_cast<CUmodule>(module), name.c_str()),
                 "loading a twin");
    make_room_on_stacks(function);
    for (const CUfunction_attribute attribute :
         {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED}) {
      const int wanted = original ? attribute_of(std::bit_cast<CUfunction>(*original), attribute) : 0;
      if (wanted <= attribute_of(function, attribute)) continue;
      check_driver(COLLRUN_DRIVER(cuFuncSetAttribute, function, attribute, wanted), "setting a twin's attributes");
    }
    return std::bit_cast<KernelHandle>(function);
  }

  std::vector<std::uint64_t> read_words(const std::vector<std::uint64_t>& addresses) override {
    return move_words(addresses, std::vector<std::uint64_t>(addresses.size()), false);
  }

  void write_words(const std::vector<std::uint64_t>& addresses, const std::vector<std::uint64_t>& words) override {
    move_words(addresses, words, true);
  }

 private:
  static void unload(CUmodule module) { COLLRUN_DRIVER(cuModuleUnload, module); }

  std::vector<std::uint64_t> move_words(const std::vector<std::uint64_t>& addresses, std::vector<std::uint64_t> words,
                                        bool writes) {
    if (addresses.empty()) return words;
    const std::uint64_t bytes = addresses.size() * sizeof(std::uint64_t);
    const Memory memory = device_.allocate(2 * bytes, COLLRUN_MEMORY_PLAIN);
    auto* const addresses_there = static_cast<std::uint64_t*>(memory.get());
    std::uint64_t* const words_there = addresses_there + addresses.size();
    device_.transfer(addresses_there, addresses.data(), bytes);
    device_.transfer(words_there, words.data(), bytes);
    launch_move_words(addresses_there, words_there, addresses.size(), writes, device_.stream());
    check_cuda(cudaGetLastError(), "launching the runner's kernel");
    device_.transfer(words.data(), words_there, bytes);
    return words;
  }

  Device& device_;
  DeviceFacts facts_ = device_.facts();
  std::vector<Owned<CUmodule, unload>> modules_;
};

}  // namespace

std::unique_ptr<KernelDriver> make_cuda_kernel_driver(Device& device) {
  return std::make_unique<CudaKernelDriver>(device);
}

}  // namespace collrun::runner
