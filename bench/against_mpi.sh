#!/usr/bin/env bash
# Races each bundled `auto` against Open MPI at its best, with two processes on the CPU, and judges the targets.
# usage: [COLLRUN=FILE] bench/against_mpi.sh OUTPUT_PREFIX [COLLRUN_FLAG...]
set -euo pipefail

if (($# == 0)) || [[ $1 == -* ]]; then
  sed -n '2,3s/^# //p' "$0" >&2
  exit 6
fi
prefix=$1
shift
flags=("$@")
bench=$(dirname "$0")
collrun=${COLLRUN:-$bench/../build/bin/collrun}

if [[ ! -x $collrun ]]; then
  echo "against_mpi.sh: $collrun is no program. Build it, or set COLLRUN." >&2
  exit 6
fi
if ! version=$(ompi_info --version 2>/dev/null | head -n 1) || [[ $version != "Open MPI"* ]]; then
  echo "against_mpi.sh: it needs Open MPI's mpirun and ompi_info. Install Open MPI, or add it to PATH." >&2
  exit 5
fi

# Open MPI allocates a temporary buffer in each reduction. These spare it the page faults of a new one.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000

# run NAME 'MCA_KEY=VALUE...' COLLRUN_FLAG...
run() {
  local file=${prefix}_$1.json settings=$2 setting variables=()
  shift 2
  for setting in plm=isolated pml=ob1 btl=self,vader osc=sm $settings; do variables+=("OMPI_MCA_$setting"); done
  echo "measuring $file" >&2
  env "${variables[@]}" mpirun --allow-run-as-root -np 2 --bind-to core \
    "$collrun" --device cpu --rewrite --plugin ar_lsa --plugin reduce --plugin alltoallv --plugin allgather \
    --plugin reducescatter --algo auto --benchmark_repetitions=11 --benchmark_report_aggregates_only=true \
    --min-time 0.0003 --benchmark_out="$file" "$@" "${flags[@]}" >/dev/null
  python3 -B "$bench/suite/cpu_race.py" --annotate "$file" "$version" "$settings"
}

# Rivals take turns at each size, because a virtual machine's cores can move apart within a second.
race=(--plugin mpi_baseline --algo default -b 8 -e 64M --interleave-rivals)
run mpi_single_copy 'btl_vader_single_copy_mechanism=cma' "${race[@]}"
run mpi_two_copies 'btl_vader_single_copy_mechanism=none btl_vader_eager_limit=32768 btl_vader_fbox_size=65536' \
  "${race[@]}"
run mpi_coll_sm 'coll_sm_priority=100' "${race[@]}" --collective allreduce,reduce
run growth '' --sizes 32M,320M --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true

python3 -B "$bench/suite/cpu_race.py" "$prefix"
