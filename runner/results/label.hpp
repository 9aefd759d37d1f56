// What a case's label says about the worth of its result and its time.
#pragma once

#include <array>
#include <string_view>

namespace collrun::runner {

/// Under --every-algorithm. The cases of one algorithm then form one series, whatever their options.
inline constexpr std::string_view own_best_mark = "at its own best";

struct LabelMarks {
  double error_bound = 0;  ///< 0 for an exact algorithm; huge for a lossy one whose bound cannot be read.
  bool is_weakly_checked = false;
  bool is_emulated = false;
  bool is_tuned = false;
  bool is_own_best = false;
};

/// Of several bounds the largest counts, so that a plugin's own words in the label cannot hide the runner's.
LabelMarks marks_in(std::string_view label);

struct Weakening {
  const char* condition;                ///< For --allow.
  const char* mark;                     ///< In the table and in messages.
  double (*degree)(const LabelMarks&);  ///< 0 without the mark. A case is weaker if its degree is higher.
};

inline constexpr std::array<Weakening, 3> weakenings{{
    {"emulated", "emulated", [](const LabelMarks& marks) { return marks.is_emulated ? 1.0 : 0.0; }},
    {"lossy", "lossy", [](const LabelMarks& marks) { return marks.error_bound; }},
    {"weak-check", "weakly checked", [](const LabelMarks& marks) { return marks.is_weakly_checked ? 1.0 : 0.0; }},
}};

}  // namespace collrun::runner
