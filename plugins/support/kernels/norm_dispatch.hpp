#pragma once

#include "collrun/support/dispatch.hpp"

namespace collrun::support {
inline namespace COLLRUN_TARGET {

/// make(Tag<element>), for the types of allreduce_rmsnorm.
template <class Result, class Make>
Result with_norm_type(collrun_type type, const Make& make) {
  if (type == COLLRUN_TYPE_HALF) return make(Tag<kernels::Half>{});
  return type == COLLRUN_TYPE_BFLOAT16 ? make(Tag<kernels::BFloat16>{}) : make(Tag<float>{});
}

/// make(Tag<element>, KnownRanks). On a GPU the 16-bit types get code of their own for the commonest numbers of ranks.
template <class Result, class Make>
Result with_norm_type_and_ranks(collrun_type type, int ranks, const Make& make) {
  return with_norm_type<Result>(type, [&]<class T>(Tag<T> element) -> Result {
    if constexpr (kernels::on_gpu && sizeof(T) == 2 && COLLRUN_SHORT_TYPE_LIST == 0) {
      if (ranks == 2) return make(element, KnownRanks<2>{});
      if (ranks == 4) return make(element, KnownRanks<4>{});
      if (ranks == 8) return make(element, KnownRanks<8>{});
    }
    return make(element, KnownRanks<0>{});
  });
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::support
