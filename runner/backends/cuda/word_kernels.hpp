// The launches of word_kernels.cu.
#pragma once

#include <cstdint>

namespace collrun::runner {

/// Loading a kernel at its first launch may wait for running kernels, so do this while none waits.
void load_word_kernels();

/// Copies between `words[i]` and the word at `addresses[i]`: to that address with `writes`, and else from it.
void launch_move_words(const std::uint64_t* addresses, std::uint64_t* words, std::uint64_t count, bool writes,
                       void* stream);

}  // namespace collrun::runner
