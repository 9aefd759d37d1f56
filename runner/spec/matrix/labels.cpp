#include "spec/matrix/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <numeric>
#include <set>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

using Keys = std::vector<std::string>;

/// 7 for 07, 7.0 and 7.000e+00.
std::string canonical_label(std::string_view label) {
  const std::optional<double> number = whole_number<double>(label);
  return number ? fmt::format("{}", *number) : lower_case(label);
}

Keys canonical_labels(const Labels& labels) {
  Keys keys(labels.size());
  std::ranges::transform(labels, keys.begin(), canonical_label);
  return keys;
}

/// Cuts off the start that all keys share, short of a number that they differ in.
void drop_common_start(Keys& keys) {
  std::size_t length = keys.front().size();
  for (const std::string& key : keys) {
    length = std::min(length, static_cast<std::size_t>(std::ranges::mismatch(key, keys.front()).in1 - key.begin()));
  }
  while (length > 0 && std::isdigit(static_cast<unsigned char>(keys.front()[length - 1])) != 0) --length;
  for (std::string& key : keys) key.erase(0, length);
}

/// What tells the labels apart: 0 and 1 for "to GPU 0 (bytes)" and "to GPU 1 (bytes)".
Keys distinguishing_keys(const Labels& labels) {
  Keys keys = canonical_labels(labels);
  for (int end = 0; end < 2 && !keys.empty(); ++end) {
    drop_common_start(keys);
    for (std::string& key : keys) std::ranges::reverse(key);
  }
  for (std::string& key : keys) key = canonical_label(key);
  return keys;
}

/// With gpu2 before gpu10.
bool is_naturally_before(const std::string& one, const std::string& other) {
  return strverscmp(one.c_str(), other.c_str()) < 0;
}

std::vector<std::size_t> file_order(std::size_t size) {
  std::vector<std::size_t> places(size);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::vector<std::size_t> natural_order(const Keys& keys) {
  std::vector<std::size_t> places = file_order(keys.size());
  std::ranges::sort(places, is_naturally_before, [&](std::size_t place) -> const std::string& { return keys[place]; });
  return places;
}

bool count_from(Keys keys, int first) {
  std::ranges::sort(keys, is_naturally_before);
  for (const std::string& key : keys) {
    if (key != std::to_string(first++)) return false;
  }
  return !keys.empty();
}

/// The labels of the rows, or of the columns.
struct LabelList {
  explicit LabelList(const Labels& given)
      : labels(given), keys(distinguishing_keys(given)), distinct(keys.begin(), keys.end()) {}

  [[nodiscard]] bool says_nothing() const { return distinct.size() < 2; }
  [[nodiscard]] bool has_twins() const { return distinct.size() < keys.size(); }
  [[nodiscard]] bool is_numbered() const { return count_from(keys, 0) || count_from(keys, 1); }
  [[nodiscard]] bool ascends() const { return std::ranges::is_sorted(keys, is_naturally_before); }
  [[nodiscard]] bool has_numbers() const {
    return std::ranges::all_of(keys, [](const std::string& key) { return whole_number<double>(key).has_value(); });
  }
  /// As pandas numbers what has no labels. Such an index tells places in the file, and not ranks.
  [[nodiscard]] bool is_default_index() const { return are_rank_numbers(labels) && ascends(); }
  /// Whether the labels put the ranks in another order than the file's. A tool that sorts text puts gpu10 before gpu2.
  [[nodiscard]] bool is_out_of_order() const {
    const auto has_other_length = [&](const std::string& key) { return key.size() != keys.front().size(); };
    const bool is_sorted_as_text = std::ranges::is_sorted(labels) && std::ranges::any_of(keys, has_other_length);
    return !has_twins() && !ascends() && (is_numbered() || is_sorted_as_text);
  }

  Labels labels;
  Keys keys;
  std::set<std::string> distinct;
};

LabelFault fault_at(const LabelList& side, bool is_header, std::size_t place, std::string_view cause) {
  return {is_header, place, fmt::format("'{}' {}", printable(side.labels[place].substr(0, 40)), cause)};
}

/// With labels on one side only, the other side may follow their order or that of the ranks.
std::optional<LabelFault> lone_side_fault(const LabelList& side, bool is_header) {
  if (!side.is_out_of_order()) return std::nullopt;
  const auto place = std::ranges::is_sorted_until(side.keys, is_naturally_before) - side.keys.begin();
  return fault_at(side, is_header, static_cast<std::size_t>(place),
                  fmt::format("is out of rank order, and the order of the {0} is not told. Label the {0} with the same "
                              "names, or put both in rank order.",
                              is_header ? "rows" : "columns"));
}

LabelFault mismatch_fault(const LabelList& rows, const LabelList& columns) {
  const Keys names = canonical_labels(rows.labels);
  const Keys header = canonical_labels(columns.labels);
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (std::ranges::count(header, names[place]) == 0 && !columns.distinct.contains(rows.keys[place])) {
      return fault_at(rows, false, place, "is not in the header. Give the rows and the columns the same labels.");
    }
  }
  const LabelList& side = rows.has_twins() || !columns.has_twins() ? rows : columns;
  std::set<std::string> seen;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (!seen.insert(side.keys[place]).second) {
      return fault_at(side, &side == &columns, place, "comes twice. Give each rank one row and one column.");
    }
  }
  const auto place = std::ranges::mismatch(rows.keys, columns.keys).in1 - rows.keys.begin();
  return fault_at(rows, false, static_cast<std::size_t>(place),
                  "is at another place in the header, and neither order is plainly that of the ranks. Put the rows and "
                  "the columns in rank order.");
}

bool share_a_label(const LabelList& rows, const LabelList& columns) {
  Keys header = canonical_labels(columns.labels);
  std::ranges::sort(header);
  return std::ranges::any_of(canonical_labels(rows.labels),
                             [&](const std::string& name) { return std::ranges::binary_search(header, name); });
}

/// Whether the labels of `side` are no names for those of `other`, but only count.
bool only_counts(const LabelList& side, const LabelList& other) {
  if (side.is_default_index()) return !are_rank_numbers(other.labels) && !share_a_label(side, other);
  return side.is_numbered() && side.ascends() && !other.has_numbers() && !share_a_label(side, other);
}

enum class Party { sender, receiver };

std::vector<Party> parties_in(std::string_view text) {
  const std::set<std::string> senders{"src", "source", "sources", "from", "sender", "senders", "send", "origin"};
  const std::set<std::string> receivers{"dst",  "dest",     "destination", "destinations", "to",
                                        "recv", "receiver", "receivers",   "target",       "receive"};
  std::string words = lower_case(text);
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  std::vector<Party> parties;
  for (const std::string& word : split(words, ' ')) {
    if (senders.contains(word)) parties.push_back(Party::sender);
    if (receivers.contains(word)) parties.push_back(Party::receiver);
  }
  return parties;
}

}  // namespace

bool are_rank_numbers(const Labels& labels, int first) { return count_from(canonical_labels(labels), first); }

bool are_rank_numbers(const Labels& labels) { return are_rank_numbers(labels, 0) || are_rank_numbers(labels, 1); }

bool name_same_ranks(const Labels& some, const Labels& others) {
  const LabelList side(some);
  return !side.says_nothing() && !side.has_twins() && side.distinct == LabelList(others).distinct;
}

bool is_total_label(std::string_view label) {
  const std::set<std::string> totals{"total", "totals", "sum", "sums", "all", "mean", "average"};
  std::string words = lower_case(label);
  std::ranges::replace_if(
      words, [](char letter) { return letter == '_' || letter == ':' || letter == '-'; }, ' ');
  return words.find_first_of("0123456789") == std::string::npos &&
         std::ranges::any_of(split(words, ' '), [&](const std::string& word) { return totals.contains(word); });
}

std::optional<std::string> unit_named_in(std::string_view title) {
  const std::string text = " " + lower_case(title) + " ";
  for (const char* unit : {"KB", "MB", "GB", "KiB", "MiB", "GiB"}) {
    for (const char* form : {"({})", "[{}]", " in {} ", " in {},", " in {};"}) {
      if (text.find(fmt::format(fmt::runtime(form), lower_case(unit))) != std::string::npos) return unit;
    }
  }
  return std::nullopt;
}

bool heads_edge_list(const Labels& header, bool may_be_title) {
  if (header.size() < 3) return false;
  const auto names = [](Party party) {
    return [party](std::string_view cell) { return parties_in(cell) == std::vector{party}; };
  };
  const auto senders = std::ranges::count_if(header, names(Party::sender));
  const bool names_both = senders > 0 && senders == std::ranges::count_if(header, names(Party::receiver));
  if (may_be_title) {
    return names_both && std::abs(std::ranges::find_if(header, names(Party::sender)) -
                                  std::ranges::find_if(header, names(Party::receiver))) == 1;
  }
  const std::set<std::string> amounts{"bytes", "nbytes", "size", "count", "weight", "value", "volume", "traffic"};
  return names_both || amounts.contains(lower_case(header.back()));
}

bool has_receivers_as_rows(std::string_view corner, const Labels& rows, const Labels& columns) {
  const auto starts_with = [](std::string_view text, Party party) {
    const std::vector<Party> parties = parties_in(text);
    return !parties.empty() && parties.front() == party;
  };
  const auto all_name = [&](const Labels& labels, Party party) {
    return !labels.empty() &&
           std::ranges::all_of(labels, [&](std::string_view one) { return starts_with(one, party); });
  };
  return starts_with(corner, Party::receiver) || all_name(rows, Party::receiver) || all_name(columns, Party::sender);
}

RankOrder order_by_labels(std::size_t size, const Labels& row_labels, const Labels& column_labels, bool may_be_title) {
  const LabelList rows(row_labels);
  const LabelList columns(column_labels);
  const auto in_file_order = [&](std::optional<LabelFault> fault) {
    return RankOrder{file_order(size), file_order(size), std::move(fault)};
  };
  if (columns.says_nothing() || only_counts(columns, rows)) return in_file_order(lone_side_fault(rows, false));
  if (rows.says_nothing() || only_counts(rows, columns)) return in_file_order(lone_side_fault(columns, true));
  if (rows.keys == columns.keys && !rows.is_out_of_order()) return in_file_order({});

  const bool tells_order = rows.is_out_of_order() || rows.ascends() || columns.is_out_of_order() || columns.ascends();
  const bool has_same_ranks = rows.distinct == columns.distinct && !rows.has_twins();
  // R counts its columns from 1, whatever the rows are called.
  const bool counts_apart = rows.is_numbered() && columns.is_numbered() &&
                            (!share_a_label(rows, columns) || (rows.is_default_index() && columns.is_default_index()));
  if ((has_same_ranks && tells_order) || counts_apart) return {natural_order(rows.keys), natural_order(columns.keys)};
  if (may_be_title && !has_same_ranks && !columns.has_numbers() && !share_a_label(rows, columns)) {
    return in_file_order(lone_side_fault(rows, false));
  }
  return in_file_order(mismatch_fault(rows, columns));
}

}  // namespace collrun::runner
