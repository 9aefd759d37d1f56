#include "twins/page_names.hpp"

#include "base/lists.hpp"

namespace collrun::runner {
namespace {

/// A tag is a page's name with these bits flipped, so that zeros and small numbers are no tags.
constexpr std::uint64_t tag_bits = 0x6C8E'9CF5'70B2'DA53;

}  // namespace

std::vector<std::uint64_t> name_pages(Rank& rank, KernelDriver& driver, const memory_order::Pages& pages,
                                      const std::vector<std::uint64_t>& owned) {
  const std::uint64_t prefix = address_prefix(rank.team, rank.team.rank);
  std::vector<std::uint64_t> tagged = pages.written;
  append(tagged, owned);
  const std::vector<std::uint64_t> saved = driver.read_words(tagged);
  rank.barrier();
  // Of several tags the last stays, and any will do.
  for (const std::vector<std::uint64_t>* mine : {&pages.written, &owned}) {
    std::vector<std::uint64_t> tags = *mine;
    for (std::uint64_t& tag : tags) tag = (prefix + tag) ^ tag_bits;
    driver.write_words(*mine, tags);
    rank.barrier();
  }
  std::vector<std::uint64_t> names = driver.read_words(pages.touched);
  rank.barrier();
  driver.write_words(tagged, saved);
  rank.barrier();

  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::uint64_t name = names[place] ^ tag_bits;
    const bool is_tag = name % memory_order::page_bytes == 0 && (name & memory_order::shared_memory_bit) == 0;
    names[place] = is_tag ? name : prefix + pages.touched[place];
  }
  return names;
}

}  // namespace collrun::runner
