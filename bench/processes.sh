#!/usr/bin/env bash
# Times ar_lsa.auto with its ranks as threads, and as processes that share the GPU under MPS.
# Exits with 8 if, at some size, the processes take more than 1.1 times as long.
#
#   bench/processes.sh [COLLRUN [OUTPUT_FOLDER]]      RANKS defaults to 4
set -euo pipefail

collrun=${1:-build/bin/collrun}
output=${2:-.}
mkdir -p "$output"

# medians NAME FLAG...: prints "bytes,microseconds" for each size.
medians() {
  "$collrun" --device cuda --plugin ar_lsa --algo auto -G 10 --sizes 1K,16K,256K,1M,16M,256M --min-time 0.02 \
    --benchmark_repetitions=9 --benchmark_report_aggregates_only --benchmark_format=csv \
    --benchmark_out="$output/$1.json" "${@:2}" |
    sed -En 's/.*bytes:([0-9]+).*_median",[^,]*,([^,]+),.*/\1,\2/p'
}
threads=$(medians threads --ranks "${RANKS:-4}")
processes=$(medians mps_processes --processes "${RANKS:-4}" --mps)

paste -d, <(echo "$threads") <(echo "$processes") | awk -F, -v bound=1.1 -v sizes=6 '
  $1 != "" && $1 == $3 {
    ratio = $4 / $2
    printf "%9d B  threads %7.2f us  processes %7.2f us  ratio %.3f  %s\n", $1, $2, $4, ratio, (ratio <= bound ? "ok" : "MISS")
    if (ratio > bound) missed = 1
    sizes--
  }
  END {
    if (sizes != 0) { print "no time for " sizes " of the sizes"; exit 5 }
    exit missed ? 8 : 0
  }'
