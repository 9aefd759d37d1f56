#!/usr/bin/env bash
# Measures what `collrun check` catches, and that it accuses nothing sound. It exits with 1 if either fails.
# usage: bench/faulty_plugins.sh cpu|cuda [PART...]
#   faults    each faulty plugin in its trial; those that depend on timing with 20 seeds
#   huge      the 32-bit count, which takes --thorough and 5 GiB
#   quiet     what one quiet checked call catches: 1 MiB of float sum on 2 ranks
#   sound     the sound plugins of tests/faulty
#   ar_lsa    that plugin, with no flags
#   bundled   the other plugins that need no library
#   nccl      the plugins that use NCCL (cuda)
#   mpi       the plugins that use MPI, on 3 processes (cpu)
#   spin      a kernel that ignores the abort word, under `run`
#   memcheck  the bundled kernels under compute-sanitizer (cuda)
# Variables: BUILD, the build folder; RUNS, how often to run the sound parts, each with its own seed; LIMIT, the seconds
# after which one command is interrupted; FLAGS, more flags for sound, bundled, nccl and mpi; LOGS, a folder for reports.
# shellcheck disable=SC2317  # The parts are called by name.
set -euo pipefail

if [[ ${1:-} != cpu && ${1:-} != cuda ]]; then
  sed -n '2,15s/^# //p' "$0" >&2
  exit 6
fi
device=$1
shift
root=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD:-$root/build}
collrun=$build/bin/collrun
logs=${LOGS:-$(mktemp -d)}
read -ra more_flags <<<"${FLAGS:-}"
mkdir -p "$logs"
failed=0
launcher=()
# CUDA has ten times as long to start.
hang_seconds=2

# check LOG FLAG...: leaves the report in $logs/LOG.txt and the exit code in $status.
check() {
  local log=$logs/$1
  shift
  status=0
  timeout -s INT -k 5 "${LIMIT:-3600}" "${launcher[@]}" "$collrun" check --device "$device" "$@" \
    >"$log.txt" 2>"$log.err" || status=$?
}

# catalogue AWK_CONDITION: those lines of the catalogue that this device can show.
catalogue() {
  awk -v device="$device" '/^fault_/ && $4 != (device == "cuda" ? "cpu" : "gpu") && ('"$1"')' "$root/tests/faulty/catalogue.txt"
}

# Sets $plugins to the flags that load the test plugins named at the start of each line of input.
read_plugins() {
  plugins=()
  while read -r name _; do plugins+=(--plugin "$build/tests/plugins/lib$name.so"); done
}

# line_of LOG PLUGIN: the line of that plugin's first trial, without the trial's name.
line_of() { grep -A1 "/$2\\." "$logs/$1.txt" | sed -n '2s/^ *[^ ]* *//p' || true; }

# judge LOG: holds the report against each line of the catalogue on the input.
judge() {
  local name trial verdict race line repeats
  while read -r name trial verdict _ race; do
    line=$(line_of "$1" "$name")
    repeats=$(grep -o '[0-9]\+ of [0-9]\+' <<<"$line" | head -1 || true)
    if [[ $line == "FAILED: $verdict"* && ($race == no || $repeats == '20 of 20') ]]; then
      printf '%-37s%-16s%-9s%s\n' "$name" "$trial" "$verdict" "$repeats"
    else
      printf '%-37s%-16sMISSED: %s\n' "$name" "$trial" "$line"
      failed=1
    fi
  done
}

part_faults() {
  local trial lines repeats
  # The plugins of one trial share a process, since each start of CUDA takes a second or more.
  for trial in $(catalogue 1 | awk '{print $2}' | sort -u); do
    lines=$(catalogue "\$2 == \"$trial\" && \$4 != \"thorough\"")
    read_plugins <<<"$lines"
    repeats=1
    if grep -q 'yes$' <<<"$lines"; then repeats=20; fi
    check "faults_$trial" "${plugins[@]}" --trial "$trial" --repeat "$repeats" --rank-counts 2,3,6 -T "$hang_seconds"
    judge "faults_$trial" <<<"$lines"
  done
}

part_huge() {
  local lines
  lines=$(catalogue "\$4 == \"thorough\"")
  read_plugins <<<"$lines"
  check huge "${plugins[@]}" --thorough --trial sizes --ranks 2 -d int8 -o sum
  judge huge <<<"$lines"
}

part_quiet() {
  local name answer
  read_plugins < <(catalogue 1)
  # The offset keeps the input from ending at an unmapped page, and the hidden size divides the count.
  check quiet "${plugins[@]}" --trial sizes --ranks 2 -d float -o sum --sizes 1M --offset 4 --set hidden=4096 \
    -T "$hang_seconds"
  while read -r name _; do
    case $(line_of quiet "$name") in
      passed*) answer=no ;;
      *'the result is wrong'* | 'FAILED: hung'* | 'FAILED: crashed'*) answer=yes ;;
      FAILED*) answer='only outside the result' ;;
      *) answer='NOT RUN' failed=1 ;;
    esac
    printf '%-37s%s\n' "$name" "$answer"
  done < <(catalogue 1)
}

# pass LOG FLAG...: the check must accuse nothing, in each of $RUNS runs.
pass() {
  local log=$1 seed start
  shift
  for seed in $(seq "${RUNS:-1}"); do
    start=$SECONDS
    check "${log}_$seed" "$@" --seed "$seed"
    echo "$log, seed $seed: exit code $status after $((SECONDS - start)) s. $(tail -1 "$logs/${log}_$seed.txt")"
    if ((status != 0)); then
      head -40 "$logs/${log}_$seed.err"
      failed=1
    fi
  done
}

own_plugins=(--plugin ar_multimem --plugin reduce --plugin alltoallv --plugin allgather --plugin reducescatter
  --plugin shmem_reduce --plugin ar_rmsnorm)

part_sound() {
  local names=(sound_plain sound_picky sound_quantising)
  [[ $device == cpu ]] || names+=(sound_flags sound_multimem)
  read_plugins < <(printf '%s\n' "${names[@]}")
  pass sound "${plugins[@]}" "${more_flags[@]}"
}

part_ar_lsa() { pass ar_lsa --plugin libar_lsa.so; }

part_bundled() { pass bundled "${own_plugins[@]}" "${more_flags[@]}"; }

part_nccl() {
  [[ $device == cuda ]] || return 0
  pass nccl --plugin nccl_baseline --plugin ar_devapi --plugin ar_hier --collective allreduce,reduce,alltoallv \
    "${more_flags[@]}"
}

part_mpi() {
  [[ $device == cpu ]] || return 0
  launcher=(mpirun --allow-run-as-root --oversubscribe --bind-to none -np 3)
  pass mpi --plugin mpi_baseline --plugin ar_hier --collective allreduce,reduce,alltoallv "${more_flags[@]}"
  launcher=()
}

part_spin() {
  status=0
  "$collrun" --device "$device" --plugin "$build/tests/plugins/libfault_26_never_returns.so" --sizes 1K \
    -T "$hang_seconds" >/dev/null || status=$?
  echo "exit code $status"
  ((status == 4)) || failed=1
  [[ $device == cuda ]] || return 0
  if nvidia-smi --query-compute-apps=process_name --format=csv,noheader | grep collrun; then failed=1; fi
  nvidia-smi --query-gpu=memory.used --format=csv
}

part_memcheck() {
  [[ $device == cuda ]] || return 0
  local ranks
  # Ranks that share a GPU need their kernels to run at once, which the sanitizer does not promise.
  for ranks in 4 1; do
    status=0
    timeout -s KILL "${LIMIT:-60}" compute-sanitizer --tool memcheck --report-api-errors no --error-exitcode 9 \
      "$collrun" check --in-process --device cuda --plugin ar_lsa "${own_plugins[@]}" --ranks "$ranks" \
      --trial alignment,placement -d float,int8,bfloat16,double -o sum,mulsum,maxloc >"$logs/memcheck_$ranks.txt" 2>&1 ||
      status=$?
    echo "--ranks $ranks: exit code $status"
    tail -2 "$logs/memcheck_$ranks.txt"
    ((status == 137)) || break
  done
  ((status == 0)) || failed=1
}

(($# > 0)) || set -- faults huge quiet sound ar_lsa bundled nccl mpi spin memcheck
for part in "$@"; do
  if ! declare -F "part_$part" >/dev/null; then
    echo "there is no part '$part'. Run $0 without arguments for a list." >&2
    exit 6
  fi
done
for part in "$@"; do
  echo "== $part"
  part_start=$SECONDS
  "part_$part"
  echo "== $part took $((SECONDS - part_start)) s"
done
echo "The reports are in $logs."
exit "$failed"
