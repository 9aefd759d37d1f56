// A call's type and op in NCCL's terms.
#pragma once

#include <collrun/plugin.h>

#include <nccl.h>

#include <optional>

#include "support/nccl_calls.hpp"

namespace collrun::nccl_baseline {

constexpr std::optional<ncclDataType_t> nccl_type(collrun_type type) {
  switch (type) {
    case COLLRUN_TYPE_INT8: return ncclInt8;
    case COLLRUN_TYPE_UINT8: return ncclUint8;
    case COLLRUN_TYPE_INT32: return ncclInt32;
    case COLLRUN_TYPE_UINT32: return ncclUint32;
    case COLLRUN_TYPE_INT64: return ncclInt64;
    case COLLRUN_TYPE_UINT64: return ncclUint64;
    case COLLRUN_TYPE_HALF: return ncclFloat16;
    case COLLRUN_TYPE_FLOAT: return ncclFloat32;
    case COLLRUN_TYPE_DOUBLE: return ncclFloat64;
    case COLLRUN_TYPE_BFLOAT16: return ncclBfloat16;
    // ncclFloat8e4m3 and ncclFloat8e5m2, which headers before 2.24 lack.
    case COLLRUN_TYPE_F8E4M3: return static_cast<ncclDataType_t>(10);
    case COLLRUN_TYPE_F8E5M2: return static_cast<ncclDataType_t>(11);
    default: return std::nullopt;
  }
}

/// Mulsum is not among these: it is made for each call.
constexpr std::optional<ncclRedOp_t> built_in_op(collrun_op op) {
  switch (op) {
    case COLLRUN_OP_SUM: return ncclSum;
    case COLLRUN_OP_PROD: return ncclProd;
    case COLLRUN_OP_MAX: return ncclMax;
    case COLLRUN_OP_MIN: return ncclMin;
    case COLLRUN_OP_AVG: return ncclAvg;
    default: return std::nullopt;
  }
}

/// Lives for one NCCL call. That call copies the scalar, or its device address, into the work that it queues, so the
/// op may go before the work runs, even inside a group or a capture.
class Reduction {
 public:
  Reduction(const collrun_call& call, ncclComm_t communicator) : type_(nccl_type(call.shape->type).value()) {
    if (call.shape->op != COLLRUN_OP_MULSUM) {
      op_ = built_in_op(call.shape->op).value();
      return;
    }
    const bool on_device = call.shape->scalar_place == COLLRUN_SCALAR_DEVICE;
    support::check_nccl(ncclRedOpCreatePreMulSum(&op_, const_cast<void*>(call.scalar), type_,
                                                 on_device ? ncclScalarDevice : ncclScalarHostImmediate, communicator),
                        "ncclRedOpCreatePreMulSum");
    creator_ = communicator;
  }
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  ~Reduction() {
    if (creator_ != nullptr) ncclRedOpDestroy(op_, creator_);
  }

  [[nodiscard]] ncclDataType_t type() const { return type_; }
  [[nodiscard]] ncclRedOp_t op() const { return op_; }

 private:
  ncclDataType_t type_;
  ncclRedOp_t op_ = ncclSum;
  ncclComm_t creator_ = nullptr;
};

}  // namespace collrun::nccl_baseline
