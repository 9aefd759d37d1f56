#include "verify/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "verify/expectation.hpp"

namespace collrun::runner {
namespace {

std::uint64_t random_float(const NumberFormat& format, int exponent, std::uint64_t noise) {
  return format.compose((noise & 1U) != 0, exponent, noise >> (65 - format.precision));
}

std::uint64_t ordinary_input(const Reduction& reduction, std::uint64_t key, std::size_t entry, std::uint64_t rank) {
  const NumberFormat& format = reduction.format;
  const std::uint64_t entry_key = mix(key, entry);
  const std::uint64_t noise = mix(entry_key, rank);
  if (!format.is_float()) return (noise | (reduction.op == COLLRUN_OP_PROD ? 1U : 0U)) & format.mask();
  if (reduction.op == COLLRUN_OP_PROD || entry % 3 == 0) {
    return random_float(format, -static_cast<int>(noise >> 1U & 1U), noise);
  }

  const int reach = std::min(format.bias() - 4, 14);
  if (entry % 3 == 1) {
    return random_float(format, static_cast<int>((noise >> 1U & 0xFFU) % (2 * reach + 1)) - reach, noise);
  }
  // Two ranks cancel, so that what is left depends on the order and the accumulator.
  const auto ranks = static_cast<std::uint64_t>(reduction.ranks);
  const std::uint64_t first = entry_key % ranks;
  const std::uint64_t second = (first + 1 + (entry_key >> 32U) % std::max<std::uint64_t>(ranks - 1, 1)) % ranks;
  if (rank != first && rank != second) return random_float(format, static_cast<int>(noise >> 1U & 3U) - reach, noise);
  return random_float(format, reach, mix(entry_key, ranks)) ^ (rank == first ? format.sign_bit() : 0);
}

Values random_values(const CallSpec& call, std::uint64_t key, std::size_t entries) {
  Values values{{NumberFormat::of(call.type), call.op, call.ranks}, {}};
  const NumberFormat& format = values.reduction.format;
  std::vector<Term> terms(static_cast<std::size_t>(call.ranks));
  for (std::size_t rank = 0; call.op == COLLRUN_OP_MULSUM && rank < terms.size(); ++rank) {
    const std::uint64_t noise = mix(~key, rank);
    terms[rank].scalar =
        format.is_float() ? format.decode(random_float(format, -1, noise)) : static_cast<double>(noise % 100);
  }
  for (std::size_t entry = 0; entry < entries; ++entry) {
    for (std::size_t rank = 0; rank < terms.size(); ++rank) {
      terms[rank].bits = ordinary_input(values.reduction, key, entry, rank);
    }
    values.entries.push_back(terms);
  }
  return values;
}

std::vector<std::uint64_t> special_bits(const NumberFormat& format) {
  const std::uint64_t sign = format.sign_bit();
  if (!format.is_float()) return {0, 1, format.mask(), format.mask() - 1, sign, sign + 1, sign - 1, sign >> 1U};
  const std::uint64_t normal = smallest_normal_bits(format);
  const std::uint64_t largest = largest_bits(format);
  std::vector<std::uint64_t> bits;
  // The last three are an infinity, a signalling NaN and a quiet one, or in a type without infinity all its NaN.
  for (const std::uint64_t magnitude : {std::uint64_t{0}, std::uint64_t{1}, normal - 1, normal, largest, largest + 1,
                                        std::min(largest + 2, sign - 1), sign - 1}) {
    bits.insert(bits.end(), {magnitude, magnitude | sign});
  }
  return bits;
}

/// What protocols take for "not yet arrived", and the first epochs.
constexpr std::array<std::uint32_t, 12> flag_words{0x80000000, 0x80008000, 0xFFFFFFFF, 0x7FC00000, 0xDEADBEEF, 0,
                                                   1,          2,          3,          4,          5,          6};

}  // namespace

Values Values::ordinary(const CallSpec& call, std::uint64_t key) { return random_values(call, key, ordinary_entries); }

std::optional<Values> Values::large(const CallSpec& call, std::uint64_t key, int exponent) {
  Values values = ordinary(call, key);
  const NumberFormat& format = values.reduction.format;
  if (!format.is_float() || call.op == COLLRUN_OP_PROD) return std::nullopt;
  exponent =
      std::min(exponent, format.bias() - 2 - static_cast<int>(std::bit_width(static_cast<unsigned>(call.ranks))));
  if (exponent < 1) return std::nullopt;
  for (std::vector<Term>& terms : values.entries) {
    for (Term& term : terms) term.bits = random_float(format, exponent, key = mix(key, 0));
  }
  return values;
}

Values Values::special(const CallSpec& call, std::uint64_t key, bool finite) {
  Values values = random_values(call, key, special_entries);
  const NumberFormat& format = values.reduction.format;
  const std::uint64_t neutral = call.op != COLLRUN_OP_PROD ? 0 : format.is_float() ? format.encode(1) : 1;
  const auto put = [&](Term& term, std::uint64_t bits) {
    if (!finite || !format.is_float() || std::fabs(format.decode(bits)) <= 4) term.bits = bits;
  };
  auto next = values.entries.begin();
  const auto any_rank = [&](std::vector<Term>& terms) -> Term& { return terms[(key = mix(key, 0)) % terms.size()]; };

  const std::vector<std::uint64_t> specials = special_bits(format);
  for (const std::uint64_t bits : specials) {
    // On all ranks, for as long as a pack; on one rank among ordinary values; on one rank among neutral ones.
    for (const auto end = next + 16; next != end; ++next) {
      for (Term& term : *next) put(term, bits);
    }
    for (int turn = 0; turn < 4; ++turn, next += 4) {
      put(any_rank(next[1]), bits);
      for (Term& term : next[3]) term.bits = neutral;
      put(any_rank(next[3]), bits);
    }
  }
  const std::uint32_t per_word = std::max(32U / format.bits, 1U);
  for (const std::uint32_t word : flag_words) {
    const std::uint64_t twice = std::uint64_t{word} << 32U | word;
    for (std::uint32_t place = 0; place < 8 * per_word; ++place, ++next) {
      for (Term& term : *next) put(term, twice >> (place % per_word * format.bits) & format.mask());
    }
    ++next;
  }
  // Every other entry of the rest is a mixture.
  for (; values.entries.end() - next >= 2; next += 2) {
    for (Term& term : next[1]) put(term, specials[(key = mix(key, 0)) % specials.size()]);
  }
  return values;
}

}  // namespace collrun::runner
