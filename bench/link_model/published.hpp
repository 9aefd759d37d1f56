// What others have measured on 8 H100 GPUs behind NVSwitch, and the model's constants, which come from it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "link_model/protocols.hpp"

namespace collrun::link_model {

struct Cost {
  Waits waits;
  std::string_view name;
  double base_microseconds;
  double gigabytes_per_second;  ///< In each direction.
  std::string_view origin;
};

inline constexpr std::array<Cost, 8> cost_table{{
    {Waits::one_hop, "one hop of flagged words", 3.2, 370, "as for the sentinel wire"},
    {Waits::two_hops, "two hops of flagged words", 6.1, 370, "fitted to MSCCL++ at 48 KiB"},
    {Waits::sentinel_hop, "one hop of the sentinel wire", 3.2, 250, "fitted to the engines' best at 1 KiB"},
    {Waits::sentinel_hops, "two hops of the sentinel wire", 6.1, 250,
     "as for flagged words; the rate is fitted at 1 MiB"},
    {Waits::pull_then_push, "an entry, a load and a hop", 6.8, 250, "as for barriers without a fence"},
    {Waits::unfenced_barriers, "barriers without a fence", 6.8, 370, "fitted to vLLM at 2 KiB"},
    {Waits::barriers, "barriers", 7.8, 370, "NCCL's own model for Hopper, `src/sym_kernels.cc`"},
    {Waits::multicast_barriers, "barriers around multicast", 6.4, 310, "fitted to MSCCL++'s plots at 1 to 16 MiB"},
}};

constexpr const Cost& cost_of(Waits waits) { return *std::ranges::find(cost_table, waits, &Cost::waits); }

/// An allreduce of somebody else's, beside the kernel of ours that moves the same bytes.
struct Published {
  std::string_view subject;
  std::string_view kernel;
  std::uint64_t kibibytes;
  double microseconds;
  std::string_view source;
  bool fitted = false;      ///< A constant was taken from it, so its error proves nothing.
  double own_overhead = 0;  ///< Microseconds that their call takes beyond ours at any size.
};

inline constexpr int published_ranks = 8;

inline constexpr std::string_view vllm_source = "vllm-project/vllm, PR 33839";
inline constexpr std::string_view mscclpp_plots = "microsoft/mscclpp, a plot in `docs/dsl/results.md`";
inline constexpr std::string_view mscclpp_records = "microsoft/mscclpp, `test/deploy/perf_ndmv5.jsonl`";

inline constexpr std::string_view engines_source = "NVIDIA's aiconfigurator data for TensorRT-LLM, SGLang and vLLM";
inline constexpr std::string_view tokenweave_source = "TokenWeave";

/// NCCL's small kernels take so much longer than ours on one GPU too.
inline constexpr double nccl_overhead = 1.5;
/// Fitted at 1 MiB, so that its larger sizes test the rate.
inline constexpr double tokenweave_overhead = 6.3;

inline constexpr std::array<Published, 28> published_table{{
    {"the engines' best", "sentinel one-shot", 1, 3.2, engines_source, true},
    {"the engines' best", "sentinel one-shot", 16, 3.6, engines_source},
    {"the engines' best", "sentinel one-shot", 64, 4.6, engines_source},
    {"the engines' best", "sentinel two-shot", 256, 9.4, engines_source},
    {"the engines' best", "sentinel two-shot", 1024, 13.5, engines_source, true},
    {"the engines' best", "two-shot", 4096, 30.8, engines_source},
    {"the engines' best", "two-shot", 16384, 92.4, engines_source},
    {"the engines' best", "multicast", 262144, 1090, engines_source},
    {"TokenWeave multimem", "multicast", 1024, 16.5, tokenweave_source, true, tokenweave_overhead},
    {"TokenWeave multimem", "multicast", 4096, 28.1, tokenweave_source, false, tokenweave_overhead},
    {"TokenWeave multimem", "multicast", 16384, 74.8, tokenweave_source, false, tokenweave_overhead},
    {"TokenWeave multimem", "multicast", 262144, 986, tokenweave_source, false, tokenweave_overhead},
    {"NCCL symmetric", "flagged one-shot", 2, 4.6, vllm_source, false, nccl_overhead},
    {"NCCL symmetric", "flagged one-shot", 16, 5.3, vllm_source, false, nccl_overhead},
    {"NCCL symmetric", "two-shot", 32, 8.1, vllm_source},
    {"NCCL symmetric", "two-shot", 64, 9.4, vllm_source},
    {"vLLM one-shot pull", "pulled one-shot", 2, 6.8, vllm_source, true},
    {"vLLM one-shot pull", "pulled one-shot", 16, 7.2, vllm_source},
    {"vLLM one-shot pull", "pulled one-shot", 32, 7.5, vllm_source},
    {"vLLM one-shot pull", "pulled one-shot", 64, 8.2, vllm_source},
    {"MSCCL++ LL two-shot", "flagged two-shot", 24, 6.2, mscclpp_records},
    {"MSCCL++ LL two-shot", "flagged two-shot", 48, 6.6, mscclpp_records, true},
    {"MSCCL++ LL two-shot", "flagged two-shot", 72, 6.9, mscclpp_records},
    {"MSCCL++ multimem", "multicast", 2, 6.4, mscclpp_plots},
    {"MSCCL++ multimem", "multicast", 16, 6.5, mscclpp_plots},
    {"MSCCL++ multimem", "multicast", 32, 6.5, mscclpp_plots},
    {"MSCCL++ multimem", "multicast", 64, 6.6, mscclpp_plots},
    {"MSCCL++ multimem", "multicast", 1024, 10.3, mscclpp_plots, true},
}};

}  // namespace collrun::link_model
