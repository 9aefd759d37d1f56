#include "verify/data_set.hpp"

#include "base/text.hpp"
#include "spec/abi_table.hpp"
#include "spec/number_format.hpp"
#include "spec/parameters.hpp"

namespace collrun::runner {
namespace {

CallSpec bare_call(const CallSpec& call) {
  return {.collective = call.collective,
          .ranks = call.ranks,
          .type = call.type,
          .op = call.op,
          .count = call.count,
          .hidden = call.hidden,
          .parameters = call.parameters};
}

/// From 1 to 4, with a sign where the type has one.
void write_small_numbers(const collrun_input& input) {
  const NumberFormat format = NumberFormat::of(input.extent.type);
  const std::uint64_t key = mix(mix(input.key, input.operand), static_cast<std::uint64_t>(input.rank));
  const std::uint64_t row_length = input.data_kind == COLLRUN_DATA_REPEATING ? input.shape->row_length : 0;
  for (std::uint64_t at = 0; at < input.extent.count; ++at) {
    const std::uint64_t noise = mix(key, row_length != 0 ? at % (COLLRUN_ROW_PERIOD * row_length) : at);
    const auto magnitude = static_cast<std::int64_t>(1 + noise % 4);
    const std::uint64_t bits = format.from_integer(format.is_signed && (noise & 4U) != 0 ? -magnitude : magnitude);
    std::memcpy(static_cast<std::byte*>(input.data) + at * format.bits / 8, &bits, format.bits / 8);
  }
}

}  // namespace

std::shared_ptr<DataSet> DataSet::of(const CallSpec& call, std::uint32_t kind, std::uint64_t key) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<DataSet>> known;
  const std::string name = fmt::format("{} {} {} {} {} {} {} {} {}", call.collective->name, call.ranks, call.type,
                                       call.op, call.count, call.hidden, parameters_text(call.parameters), kind, key);
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<DataSet> alive = known[name].lock()) return alive;
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<DataSet>(call, kind, key);
  known[name] = made;
  return made;
}

DataSet::DataSet(const CallSpec& any_call, std::uint32_t data_kind, std::uint64_t key)
    : call(bare_call(any_call)), kind(data_kind), key_(key), inputs_(operands.extents().size()) {}

std::span<const std::byte> DataSet::input(int rank, std::size_t operand) {
  if (operands[operand].is_output) return {};
  if ((operands.extent(rank, operand).flags & COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS) != 0) rank = 0;
  Input& input = inputs_[static_cast<std::size_t>(rank) * operands.size() + operand];
  const std::lock_guard lock(input.mutex);
  if (const std::uint64_t bytes = bytes_of(operands.extent(rank, operand)); input.bytes.size() != bytes) {
    input.bytes.resize(bytes);
    generate(rank, operand, input.bytes);
  }
  return input.bytes;
}

void DataSet::generate(int rank, std::size_t operand, std::span<std::byte> bytes) const {
  const Declaration& declaration = *call.collective->declaration;
  const collrun_input input{.struct_size = sizeof input,
                            .shape = &shape,
                            .ranks = call.ranks,
                            .rank = rank,
                            .operand = static_cast<std::uint32_t>(operand),
                            .data_kind = kind,
                            .key = key_,
                            .extent = operands.extent(rank, operand),
                            .data = bytes.data()};
  if (declaration.table.generate == nullptr) return write_small_numbers(input);
  collrun_message message{};
  if (declaration.table.generate(declaration.original, &input, &message) != COLLRUN_OK) {
    fail(Exit::error, "the collective {} failed to generate its {}: {}", declaration.name, operands[operand].name,
         printable(text_of(message)));
  }
}

bool DataSet::has_passed(std::uint64_t digest) {
  const std::lock_guard lock(passes_mutex_);
  return passes_.contains(digest);
}

void DataSet::note_pass(std::uint64_t digest) {
  // Outputs that differ from run to run never come back.
  constexpr std::size_t most_for_each_rank = 64;
  const std::lock_guard lock(passes_mutex_);
  if (passes_.size() < most_for_each_rank * static_cast<std::size_t>(call.ranks)) passes_.insert(digest);
}

}  // namespace collrun::runner
