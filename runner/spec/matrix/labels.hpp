// What the header and the label column of a traffic matrix say: which rank each row and each column is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner {

using Labels = std::vector<std::string_view>;

/// Whether the labels are the numbers from `first` up, in any order.
bool are_rank_numbers(const Labels& labels, int first);
/// From 0 or from 1.
bool are_rank_numbers(const Labels& labels);
/// Whether both name the same ranks once each, as gpu1, gpu0 and 0, 1 do.
bool name_same_ranks(const Labels& some, const Labels& others);

bool is_total_label(std::string_view label);
/// A unit larger than a byte, as in "Traffic in MiB" or "to GPU 0 (KB)".
std::optional<std::string> unit_named_in(std::string_view title);
/// Whether the header is like "src,dst,bytes". `may_be_title` says that the line may be a sentence.
bool heads_edge_list(const Labels& header, bool may_be_title);
/// Whether the corner cell, as in "dst\src", or the labels, as in "to_0" beside "from_0", make the rows receivers.
bool has_receivers_as_rows(std::string_view corner, const Labels& rows, const Labels& columns);

struct LabelFault {
  bool is_in_header = false;
  std::size_t place = 0;  ///< Among the labels.
  std::string cause;
};

struct RankOrder {
  std::vector<std::size_t> rows;  ///< For each rank, the place of its row.
  std::vector<std::size_t> columns;
  std::optional<LabelFault> fault;
};

/// Either list may be empty. `may_be_title` says that the line with `columns` need not be a header.
RankOrder order_by_labels(std::size_t size, const Labels& rows, const Labels& columns, bool may_be_title);

}  // namespace collrun::runner
