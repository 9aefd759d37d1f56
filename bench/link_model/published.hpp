// What others have measured on 8 H100 GPUs behind NVSwitch, and the model's constants, which come from it.
#pragma once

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

inline constexpr std::array<Cost, 4> cost_table{{
    {Waits::one_hop, "one hop of flagged words", 4.5, 370, "NCCL's own model for Hopper, `src/sym_kernels.cc`"},
    {Waits::two_hops, "two hops of flagged words", 6.1, 370, "fitted to MSCCL++ at 48 KiB"},
    {Waits::barriers, "barriers", 7.8, 370, "NCCL's own model for Hopper"},
    {Waits::multicast_barriers, "barriers around multicast", 6.4, 310, "fitted to MSCCL++'s plots at 1 to 16 MiB"},
}};

constexpr const Cost& cost_of(Waits waits) { return cost_table.at(static_cast<std::size_t>(waits)); }
static_assert(cost_of(Waits::one_hop).waits == Waits::one_hop && cost_of(Waits::two_hops).waits == Waits::two_hops &&
              cost_of(Waits::barriers).waits == Waits::barriers &&
              cost_of(Waits::multicast_barriers).waits == Waits::multicast_barriers);

/// An allreduce of somebody else's, beside the kernel of ours that moves the same bytes.
struct Published {
  std::string_view subject;
  std::string_view kernel;
  std::uint64_t kibibytes;
  double microseconds;
  std::string_view source;
  bool fitted = false;  ///< A constant was taken from it, so its error proves nothing.
};

inline constexpr int published_ranks = 8;

inline constexpr std::string_view vllm_source = "vllm-project/vllm, PR 33839";
inline constexpr std::string_view mscclpp_plots = "microsoft/mscclpp, a plot in `docs/dsl/results.md`";
inline constexpr std::string_view mscclpp_records = "microsoft/mscclpp, `test/deploy/perf_ndmv5.jsonl`";

inline constexpr std::array<Published, 16> published_table{{
    {"NCCL symmetric", "flagged one-shot", 2, 4.6, vllm_source},
    {"NCCL symmetric", "flagged one-shot", 16, 5.3, vllm_source},
    {"NCCL symmetric", "two-shot", 32, 8.1, vllm_source},
    {"NCCL symmetric", "two-shot", 64, 9.4, vllm_source},
    {"vLLM one-shot pull", "one-shot", 2, 6.8, vllm_source},
    {"vLLM one-shot pull", "one-shot", 16, 7.2, vllm_source},
    {"vLLM one-shot pull", "one-shot", 32, 7.5, vllm_source},
    {"vLLM one-shot pull", "one-shot", 64, 8.2, vllm_source},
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
