// One row of a call as the verifier has worked it out, and the likely cause where the kernel's differs.
#pragma once

#include <string>
#include <vector>

#include "spec/number_format.hpp"
#include "spec/rmsnorm/rmsnorm.hpp"

namespace collrun::runner::rmsnorm {

struct Row {
  using Values = std::vector<double>;

  Values sum;        ///< Of the ranks' inputs.
  Values magnitude;  ///< The sum of their magnitudes.
  Values residual;
  Values z;        ///< The kernel's own residual out, where this rank has it. Otherwise the exact one.
  Values z_error;  ///< How far from that the value may be which the kernel normed.
  Values weight;   ///< With the bias.
  Values output;   ///< The kernel's. An 8-bit one is multiplied by the scale.
  double mean_square = 0;
};

// Each gives the end of a sentence, from its comma on, or nothing.

/// `actual` is the residual out at `column`, and `bound` what a right one may be off by.
std::string why_residual_differs(const Shape& shape, const Row& row, std::size_t column, double actual, double bound);
std::string why_output_differs(const Shape& shape, const Row& row, double scale);

}  // namespace collrun::runner::rmsnorm
