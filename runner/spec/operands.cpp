#include "spec/operands.hpp"

#include "base/text.hpp"
#include "spec/abi_shape.hpp"
#include "spec/abi_table.hpp"

namespace collrun::runner {
namespace {

constexpr collrun_extent empty_extent{.type = COLLRUN_TYPE_UINT8};

bool have_one_size(const collrun_extent& left, const collrun_extent& right) {
  return left.count == right.count && left.type == right.type;
}

}  // namespace

CallOperands::CallOperands(const CallSpec& call)
    : declaration_(call.collective->declaration),
      ranks_(call.ranks),
      slots_(declaration_->operands.size()),
      extents_(slots_.size() * static_cast<std::size_t>(call.ranks)) {
  describe(call);
  if (!refusal_.empty()) std::ranges::fill(extents_, empty_extent);
  place(call);
}

void CallOperands::describe(const CallSpec& call) {
  if (call.op == COLLRUN_OP_MULSUM || call.op == COLLRUN_OP_MAXLOC) {
    refusal_ = fmt::format("{} has no {}", declaration_->name, op_name(call.op));
    return;
  }
  const AbiShape shape(call);
  for (int rank = 0; rank < ranks_; ++rank) {
    collrun_message message{};
    const collrun_status status = declaration_->table.describe(
        declaration_->original, &shape, ranks_, rank, &extents_[static_cast<std::size_t>(rank) * size()], &message);
    if (status == COLLRUN_DECLINED) {
      refusal_ = text_of(message).empty() ? "the collective has no such shape" : printable(text_of(message));
      return;
    }
    if (status != COLLRUN_OK) {
      fail(Exit::error, "the collective {} failed in describe: {}", declaration_->name, printable(text_of(message)));
    }
    for (std::size_t operand = 0; operand < size(); ++operand) check_extent(call, rank, operand);
  }
}

void CallOperands::check_extent(const CallSpec& call, int rank, std::size_t operand) const {
  constexpr std::uint64_t max_count = std::uint64_t{1} << 52U;
  const collrun_extent& given = extent(rank, operand);
  const auto require = [&](bool holds, const char* otherwise) {
    if (holds) return;
    fail(Exit::error, "the collective {} describes its operand {} badly, for rank {} and the count {}: {}.",
         declaration_->name, (*this)[operand].name, rank, call.count, otherwise);
  };
  require(find_type(given.type) != nullptr, "it has no type");
  require(given.count <= max_count || call.count > max_count / 1024, "its count is beyond any memory");
  require(given.type == extent(0, operand).type && given.flags == extent(0, operand).flags,
          "its type or its flags differ from rank 0's");
  require((given.flags & COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS) == 0 || have_one_size(given, extent(0, operand)),
          "it is equal on all ranks, and its count differs from rank 0's");
  const std::uint64_t rows = call.hidden != 0 ? call.count / call.hidden : 0;
  require((given.flags & COLLRUN_EXTENT_BY_ROW) == 0 || (rows != 0 ? given.count % rows : given.count) == 0,
          "it goes by row, and its count is no multiple of the call's rows");
}

void CallOperands::place(const CallSpec& call) {
  const auto shares_input = [&](std::size_t output) {
    const std::optional<std::size_t> input = (*this)[output].may_alias;
    bool shares = call.in_place && input;
    for (int rank = 0; shares && rank < ranks_; ++rank)
      shares = have_one_size(extent(rank, *input), extent(rank, output));
    return shares;
  };
  std::array<std::uint64_t, 2> ends{};
  for (std::size_t operand = 0; operand < size(); ++operand) {
    if (shares_input(operand)) continue;
    Slot& slot = slots_[operand];
    for (int rank = 0; rank < ranks_; ++rank) slot.room = std::max(slot.room, bytes_of(extent(rank, operand)));
    slot.is_in_receive = (*this)[operand].is_output && !call.in_place;
    std::uint64_t& end = ends[slot.is_in_receive ? 1 : 0];
    slot.start = end;
    end += in_whole_pages(slot.room) + 2 * allocation_alignment;
  }
  for (std::size_t operand = 0; operand < size(); ++operand) {
    if (!shares_input(operand)) continue;
    Slot& input = slots_[(*this)[operand].may_alias.value_or(0)];
    input.is_shared = true;
    slots_[operand] = input;
  }
}

std::uint64_t CallOperands::largest_bytes() const { return std::ranges::max(slots_, {}, &Slot::room).room; }

std::uint64_t CallOperands::footprint_bytes() const {
  std::uint64_t end = 0;
  // An operand starts up to an element later than its slot.
  for (const Slot& slot : slots_) end = std::max(end, slot.start + slot.room + sizeof(std::uint64_t));
  return end;
}

std::uint64_t CallOperands::packed_bytes(bool of_outputs) const {
  std::uint64_t bytes = 0;
  for (std::size_t operand = 0; operand < size(); ++operand) {
    if ((*this)[operand].is_output == of_outputs) bytes += in_whole_pages(slots_[operand].room);
  }
  return bytes;
}

std::uint64_t CallOperands::least_traffic_bytes() const {
  std::uint64_t bytes = 0;
  for (int rank = 0; rank < ranks_; ++rank) {
    for (std::size_t operand = 0; operand < size(); ++operand) {
      const collrun_extent& one = extent(rank, operand);
      const bool is_repeat =
          rank > 0 && !(*this)[operand].is_output && (one.flags & COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS) != 0;
      if (!is_repeat && (one.flags & COLLRUN_EXTENT_PARTLY_USED) == 0) bytes += bytes_of(one);
    }
  }
  return bytes;
}

}  // namespace collrun::runner
