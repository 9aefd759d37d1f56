// What `dispatch` means: each rank holds one expert, and every token goes to the expert that its routing names.
//
// An expert has room for all tokens of each sender. It fills the first counts[sender] of those slots, in any order.
#pragma once

#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <vector>

namespace dispatch {

/// Places in a call's `operands`.
enum Operand : std::uint8_t {
  tokens,    ///< [token][hidden]
  routing,   ///< [token]: its expert.
  received,  ///< [sender][slot][hidden]
  origins,   ///< [sender][slot]: which of the sender's tokens that is.
  counts,    ///< [sender]
};

struct Dispatch {
  static collrun::CollectiveDescription description() {
    using collrun::input_operand, collrun::output_operand;
    return {.name = "dispatch",
            .summary = "tokens go to their experts",
            .operands = {input_operand("tokens"), input_operand("routing"), output_operand("received"),
                         output_operand("origins"), output_operand("counts")},
            .row_lengths = "7168,2048,16"};
  }

  static std::vector<collrun_extent> describe(const collrun_shape& shape, int ranks, int /*rank*/) {
    const std::uint64_t rows = shape.count / shape.row_length;
    const auto senders = static_cast<std::uint64_t>(ranks);
    return {{shape.count, shape.type, 0},
            {rows, COLLRUN_TYPE_INT32, 0},
            {senders * shape.count, shape.type, COLLRUN_EXTENT_PARTLY_USED},
            {senders * rows, COLLRUN_TYPE_UINT64, COLLRUN_EXTENT_PARTLY_USED},
            {senders, COLLRUN_TYPE_UINT64, 0}};
  }

  /// Tokens are any bits. Special data sends them all to one expert.
  static void generate(const collrun_input& input) {
    std::mt19937_64 random(input.key + (std::uint64_t{input.operand} << 32U) + static_cast<std::uint64_t>(input.rank));
    if (input.operand == routing) {
      for (std::int32_t& expert : std::span(static_cast<std::int32_t*>(input.data), input.extent.count)) {
        const std::uint64_t choice = input.data_kind == COLLRUN_DATA_SPECIAL ? input.key : random();
        expert = static_cast<std::int32_t>(choice % static_cast<std::uint64_t>(input.ranks));
      }
      return;
    }
    for (std::uint64_t at = 0, bytes = collrun::bytes_of(input.extent); at < bytes; at += 8) {
      const std::uint64_t bits = random();
      std::memcpy(static_cast<std::byte*>(input.data) + at, &bits, std::min<std::uint64_t>(8, bytes - at));
    }
  }

  static void verify(const collrun::Evidence& evidence) {
    for (int sender = 0; sender < evidence.ranks; ++sender) verify_sender(evidence, sender);
  }

 private:
  static void verify_sender(const collrun::Evidence& evidence, int sender) {
    const auto object = [&](const std::string& what) {
      throw collrun::Error(COLLRUN_WRONG, "from rank " + std::to_string(sender) + ", " + what + ".");
    };
    const std::span experts = evidence.input<std::int32_t>(sender, routing);
    const auto routed = static_cast<std::uint64_t>(std::ranges::count(experts, evidence.rank));
    const std::uint64_t count = evidence.output<std::uint64_t>(counts)[sender];
    if (count != routed)
      object(std::to_string(routed) + " tokens are routed here, and the count is " + std::to_string(count));

    const std::uint64_t row_bytes = evidence.shape->row_length * evidence.shape->element_bytes;
    std::vector<bool> has_arrived(experts.size());
    for (std::uint64_t slot = sender * experts.size(); slot < sender * experts.size() + count; ++slot) {
      const std::uint64_t token = evidence.output<std::uint64_t>(origins)[slot];
      const std::string name = "token " + std::to_string(token);
      if (token >= experts.size() || experts[token] != evidence.rank) object(name + " is not routed here");
      if (has_arrived[token]) object(name + " arrived twice");
      has_arrived[token] = true;
      if (std::memcmp(&evidence.output(received)[slot * row_bytes], &evidence.input(sender, tokens)[token * row_bytes],
                      row_bytes) != 0) {
        object(name + " arrived changed");
      }
    }
  }
};

}  // namespace dispatch
