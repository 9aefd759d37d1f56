# shellcheck shell=bash
# One job at a time, which gets the processors only while they would idle: tests spend much of their time waiting.

# start_in_background COMMAND...
start_in_background() {
  background_log=$(mktemp)
  set -m # A process group of its own, so that it can be ended whole.
  (
    chrt --idle --pid 0 "$BASHPID" || renice -n 19 -p "$BASHPID" || true
    "$@"
  ) </dev/null >"$background_log" 2>&1 &
  background_job=$!
  set +m
  trap 'kill -- "-$background_job" 2>/dev/null || true; rm -f "$background_log"' EXIT
}

# Waits for the job, prints its output, and returns its status.
finish_background() {
  local status=0
  wait "$background_job" || status=$?
  trap - EXIT
  cat "$background_log"
  rm "$background_log"
  return "$status"
}
