#!/usr/bin/env bash
# Times the team reductions against each other.
#
#   bench/team_reductions.sh [COLLRUN [OUTPUT_FOLDER]]      RANKS and DEVICE default to 8 and cuda
set -euo pipefail

collrun=${1:-build/bin/collrun}
output=${2:-.}
device=${DEVICE:-cuda}
flags=(--device "$device" --ranks "${RANKS:-8}" --plugin shmem_reduce --collective allreduce)
if [[ $device == cuda ]]; then flags+=(-G 10); fi
mkdir -p "$output"

"$collrun" "${flags[@]}" --sizes 8,256,2K,8K,64K,512K,4M,32M --set selection=fastest,nvshmem --min-time 0.01 \
  --benchmark_out="$output/team_reductions.json"
