#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "backends/cpu/parts.hpp"

namespace collrun::runner {
namespace {

static_assert(std::endian::native == std::endian::little, "a value is the low bytes of its 64 bits");

/// The values of one content and source, by position. Each is computed when it is first asked for.
class ValueTable {
 public:
  [[nodiscard]] bool holds(const Span& span) const {
    return span.content == span_.content && span.source == span_.source && span.bits == span_.bits;
  }

  void reset(const Span& span) {
    span_ = {.bits = span.bits, .source = span.source, .content = span.content};
    known_.reset();
  }

  const std::byte* values(const Pattern& pattern, std::uint32_t position, std::uint64_t count) {
    for (std::uint32_t chunk = position / chunk_length; chunk <= (position + count - 1) / chunk_length; ++chunk) {
      if (known_[chunk]) continue;
      known_[chunk] = true;
      switch (pattern.format.bits) {
        case 8: compute<std::uint8_t>(pattern, chunk); break;
        case 16: compute<std::uint16_t>(pattern, chunk); break;
        case 32: compute<std::uint32_t>(pattern, chunk); break;
        default: compute<std::uint64_t>(pattern, chunk);
      }
    }
    return bytes_.data() + std::size_t{position} * pattern.format.bits / 8;
  }

 private:
  static constexpr std::uint32_t chunk_length = 16;

  template <class Word>
  void compute(const Pattern& pattern, std::uint32_t chunk) {
    std::array<Word, chunk_length> words;
    const std::uint32_t first = chunk * chunk_length;
    if (span_.content == Content::noise) {
      for (std::uint32_t at = 0; at < chunk_length; ++at) {
        words[at] = static_cast<Word>(span_.noise(pattern, first + at));
      }
    } else {
      for (std::uint32_t at = 0; at < chunk_length; ++at) {
        words[at] = static_cast<Word>(span_.value(pattern, first + at));
      }
    }
    std::memcpy(bytes_.data() + first * sizeof(Word), words.data(), sizeof words);
  }

  Span span_;
  std::bitset<position_count / chunk_length> known_;
  std::vector<std::byte> bytes_ = std::vector<std::byte>(position_count * sizeof(std::uint64_t));
};

class CpuChecker final : public BufferChecker {
 public:
  void fill(const Pattern& pattern, std::span<const Span> spans) override {
    for (const Span& span : spans) {
      for_each_tile(pattern, span, [&](const Tile& tile) { std::memcpy(tile.data, tile.expected, tile.bytes); });
    }
  }

  void compare(const Pattern& pattern, std::span<const Span> spans, std::uint64_t call_number) override {
    for (const Span& span : spans) {
      for_each_tile(pattern, span, [&](const Tile& tile) {
        if (std::memcmp(tile.data, tile.expected, tile.bytes) == 0) return;
        tally_.add(call_number, span.role, find_differences(pattern, span, tile));
      });
    }
  }

  Tally take_tally() override { return std::exchange(tally_, Tally{}); }

 private:
  struct Tile {
    std::byte* data;
    const std::byte* expected;
    std::size_t bytes;
    std::uint64_t first;
    std::uint32_t position;
  };

  /// A call is checked with the pattern that filled it, so the tables of the latest pattern are kept.
  ValueTable& table_for(const Pattern& pattern, const Span& span) {
    if (pattern != pattern_) used_ = 0;
    pattern_ = pattern;
    for (std::size_t next = 0; next < used_; ++next) {
      if (tables_[next].holds(span)) return tables_[next];
    }
    used_ = std::min(used_ + 1, max_tables);
    tables_.resize(std::max(tables_.size(), used_));
    tables_[used_ - 1].reset(span);
    return tables_[used_ - 1];
  }

  template <class Visit>
  void for_each_tile(const Pattern& pattern, const Span& span, const Visit& visit) {
    const std::size_t size = pattern.format.bits / 8;
    ValueTable* const table = span.content != Content::copy ? &table_for(pattern, span) : nullptr;
    for (std::uint64_t done = 0; done < span.count;) {
      const std::uint64_t count = std::min(span.count - done, tile_length - (span.index + done) % tile_length);
      const std::uint32_t position = pattern.position(span.index + done);
      const std::byte* expected = table != nullptr ? table->values(pattern, position, count) : span.original() + done;
      if (span.inverted) {
        std::transform(expected, expected + count * size, inverted_.data(), std::bit_not());
        expected = inverted_.data();
      }
      visit(Tile{span.data + done * size, expected, count * size, span.first + done, position});
      done += count;
    }
  }

  static Differences find_differences(const Pattern& pattern, const Span& span, const Tile& tile) {
    switch (pattern.format.bits) {
      case 8: return find_differences<1>(pattern, span, tile);
      case 16: return find_differences<2>(pattern, span, tile);
      case 32: return find_differences<4>(pattern, span, tile);
      default: return find_differences<8>(pattern, span, tile);
    }
  }

  template <std::size_t size>
  static Differences find_differences(const Pattern& pattern, const Span& span, const Tile& tile) {
    const auto count = static_cast<std::uint32_t>(tile.bytes / size);
    const auto difference_at = [&](std::uint32_t at) {
      Difference one{.at = tile.first + at};
      std::memcpy(&one.expected, tile.expected + at * size, size);
      std::memcpy(&one.actual, tile.data + at * size, size);
      return one;
    };
    if (size == 1 && !pattern.format.is_float() && pattern.tolerance == 0) {
      // Counts above 2^31 are tried on bytes, and all may be wrong. This loop vectorises.
      std::uint32_t wrong = 0;
      for (std::uint32_t at = 0; at < count; ++at) wrong += tile.data[at] != tile.expected[at] ? 1 : 0;
      std::uint32_t first = 0;
      std::uint32_t last = count - 1;
      while (first < last && tile.data[first] == tile.expected[first]) ++first;
      while (last > first && tile.data[last] == tile.expected[last]) --last;
      return {wrong, difference_at(first), difference_at(last)};
    }
    Differences found;
    for (std::uint32_t at = 0; at < count; ++at) {
      const Difference one = difference_at(at);
      if (!span.accepts(pattern, tile.position + at, one.expected, one.actual)) found.add({1, one, one});
    }
    return found;
  }

  static constexpr std::size_t max_tables = 12;

  Pattern pattern_;
  std::vector<ValueTable> tables_;
  std::size_t used_ = 0;
  std::array<std::byte, tile_length * sizeof(std::uint64_t)> inverted_{};
  Tally tally_;
};

}  // namespace

std::unique_ptr<BufferChecker> make_cpu_checker() { return std::make_unique<CpuChecker>(); }

}  // namespace collrun::runner
