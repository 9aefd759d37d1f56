// What does not run, each reason once.
#include <cctype>

#include "results/overview.hpp"

namespace collrun::runner {
namespace {

/// More than the default sweep has sizes.
constexpr std::size_t max_reasons_of_one_wording = 32;
constexpr std::size_t max_reasons_of_one_algorithm = 256;

/// Digits that belong to a word, as in int8 or f8e4m3, stay.
std::string without_numbers(const std::string& reason) {
  std::string wording;
  for (const char character : reason) {
    const bool in_word = !wording.empty() && std::isalnum(static_cast<unsigned char>(wording.back())) != 0;
    if (in_word || std::isdigit(static_cast<unsigned char>(character)) == 0) wording += character;
  }
  return wording;
}

}  // namespace

void Skips::add(const std::string& algorithm, std::string reason) {
  while (reason.ends_with('.')) reason.pop_back();
  Listed& listed = listed_by_algorithm_[algorithm];
  if (listed.reasons.size() > max_reasons_of_one_algorithm || listed.reasons.contains(reason)) return;
  const std::size_t earlier = listed.count_by_wording[without_numbers(reason)]++;
  if (earlier > max_reasons_of_one_wording) return;
  if (earlier == max_reasons_of_one_wording) reason += " (others that differ only in their numbers are not listed)";
  if (listed.reasons.size() == max_reasons_of_one_algorithm) reason = "has more reasons, which are not listed";
  listed.reasons.insert(reason);
  const auto [place, is_new] = place_by_reason_.try_emplace(reason, skips_.size());
  if (is_new) skips_.push_back({{}, reason});
  skips_[place->second].algorithms.push_back(algorithm);
}

std::string Skips::text(const std::string& heading) const {
  std::string lines = skips_.empty() ? "" : "\n" + heading + "\n";
  for (const Skip& skip : skips_) lines += "  " + skip.text() + "\n";
  return lines;
}

void Skips::add_all(const std::vector<Skip>& others) {
  for (const Skip& skip : others) {
    for (const std::string& algorithm : skip.algorithms) add(algorithm, skip.reason);
  }
}

}  // namespace collrun::runner
