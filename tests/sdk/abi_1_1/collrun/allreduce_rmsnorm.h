/* The collective allreduce_rmsnorm, which hosts of ABI 1.1 declare. For each row, or token:
 *
 *   z = the sum of all ranks' input + residual
 *   y = z / sqrt(the mean of z^2 over the row + eps) * (bias + weight), with bias + weight in float
 *
 * The type T is half, bfloat16 or float, the op is sum, and a row is a whole number of 16-byte packs. */
#ifndef COLLRUN_ALLREDUCE_RMSNORM_H
#define COLLRUN_ALLREDUCE_RMSNORM_H

#include <collrun/plugin.h>

#define COLLRUN_ALLREDUCE_RMSNORM "allreduce_rmsnorm"

/* Places in a call's `operands`. */
#define COLLRUN_RMSNORM_INPUT 0        /* `count` elements, which differ by rank. */
#define COLLRUN_RMSNORM_RESIDUAL 1     /* `count` elements, equal on all ranks. If sharded, the rank's own rows. */
#define COLLRUN_RMSNORM_WEIGHT 2       /* One row, equal on all ranks. */
#define COLLRUN_RMSNORM_SCALE 3        /* One float, with the 8-bit output. Read it when the work runs. */
#define COLLRUN_RMSNORM_OUTPUT 4       /* y. In place it is the input, unless it has 8 bits. */
#define COLLRUN_RMSNORM_RESIDUAL_OUT 5 /* z, for the residual's rows. In place it is the residual. */
#define COLLRUN_RMSNORM_OPERANDS 6

/* Places in a shape's `parameters`. */
#define COLLRUN_RMSNORM_EPS 0  /* `real`. */
#define COLLRUN_RMSNORM_BIAS 1 /* `real`: 0, or 1 for Gemma. */
/* `integer` is 1 for output=f8e4m3: y is rounded to T, multiplied by 1 / scale, and saturated. */
#define COLLRUN_RMSNORM_IS_8_BIT 2
/* `integer` is 1 for residual=sharded. With k = rows / ranks, rounded up, rank r owns up to k rows from row r * k. */
#define COLLRUN_RMSNORM_IS_SHARDED 3

#endif /* COLLRUN_ALLREDUCE_RMSNORM_H */
