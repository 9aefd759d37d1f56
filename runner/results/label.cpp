#include "results/label.hpp"

#include <algorithm>
#include <limits>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {

LabelMarks marks_in(std::string_view label) {
  constexpr std::string_view lossy = "lossy, within ";
  LabelMarks marks;
  for (const std::string& part : split(label, ';')) {
    if (part == "lossy" || part.starts_with(lossy)) {
      const double bound = whole_number<double>(part.substr(std::min(lossy.size(), part.size()))).value_or(0);
      marks.error_bound = std::max(marks.error_bound, bound > 0 ? bound : std::numeric_limits<double>::max());
    }
    marks.is_weakly_checked = marks.is_weakly_checked || part.starts_with("weakly checked");
    marks.is_emulated = marks.is_emulated || part == "emulated";
    marks.is_tuned = marks.is_tuned || part == "tuned";
    marks.is_own_best = marks.is_own_best || part == own_best_mark;
  }
  return marks;
}

}  // namespace collrun::runner
