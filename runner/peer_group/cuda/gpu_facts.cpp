#include "peer_group/cuda/gpu_facts.hpp"

#include <cstring>

#include "base/environment.hpp"
#include "peer_group/cuda/driver.hpp"
#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {
namespace {

bool is_mps_client(int gpu) {
  return gpu_has(gpu, GpuFeature::mps_client).value_or(!environment_value("CUDA_MPS_PIPE_DIRECTORY").empty());
}

}  // namespace

std::string why_gpu_is_too_old(int index) {
  int major = 0;
  int minor = 0;
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index), "reading the GPU's properties");
  check_cuda(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index), "reading the GPU's properties");
  if (major >= 8) return {};
  return fmt::format("GPU {} is sm_{}{}, and collrun's kernels need sm_80 (A100) or later", index, major, minor);
}

DeviceFacts gpu_facts(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's free memory");
  DeviceFacts facts{.index = index,
                    .compute_capability = properties.major * 10 + properties.minor,
                    .processor_count = properties.multiProcessorCount,
                    .has_multicast = gpu_has(index, GpuFeature::multicast) == true ? 1 : 0,
                    .is_mps_client = is_mps_client(index) ? 1 : 0,
                    .cache_bytes = static_cast<std::uint64_t>(properties.l2CacheSize),
                    .free_bytes = free_bytes,
                    .total_bytes = total_bytes};
  set_text(facts.model, properties.name);
  set_text(facts.pci_id,
           fmt::format("{:04x}:{:02x}:{:02x}", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID));
  std::memcpy(facts.identity.data(), properties.uuid.bytes, facts.identity.size());
  return facts;
}

}  // namespace collrun::runner
