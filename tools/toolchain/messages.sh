# shellcheck shell=bash
# Talks to the user. All of it goes to standard error, because standard output may be JSON.

# paint FD SGR_CODE TEXT: prints TEXT, in colour if FD is a terminal that wants it.
paint() {
  if [[ -t $1 && -z ${NO_COLOR:-} && ${TERM:-dumb} != dumb ]]; then
    printf '\033[%sm%s\033[0m' "$2" "$3"
  else
    printf '%s' "$3"
  fi
}

say() { printf '%s\n' "$@" >&2; }

# die CAUSE [LINE...]: reports a broken set-up. Further lines give the cure.
die() {
  paint 2 '1;31' 'error: ' >&2
  say "$1"
  shift
  if (($#)); then printf '  %s\n' "$@" >&2; fi
  exit 2
}

# Copies its input to the end of LOG while keeping one line of progress on the terminal.
draw_progress() {
  local label=$1 log=$2 line steps='' started=$SECONDS status
  while true; do
    status=0
    IFS= read -r -t 1 line || status=$?
    # A read that timed out or met the end may hold part of a line.
    if ((status == 0)); then printf '%s\n' "$line"; else printf '%s' "$line"; fi >>"$log"
    ((status == 0 || status > 128)) || break
    if [[ $line =~ ^\[[0-9]+/[0-9]+\] ]]; then steps=" ${BASH_REMATCH[0]}"; fi
    printf '\r\033[K%s%s %ds' "$label" "$steps" $((SECONDS - started)) >&2
  done
  printf '\r\033[K' >&2
}

# run_logged LABEL LOG COMMAND...: runs a long command with its output in LOG, and returns its status.
run_logged() {
  local label=$1 log=$2
  shift 2
  : >"$log"
  # Ninja and Meson answer Ctrl-C with an exit status, which would read as a failure of theirs.
  trap 'trap - INT; say "" Stopped.; kill -INT "$BASHPID"' INT
  if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then
    "$@" </dev/null 2>&1 | draw_progress "$label" "$log"
    return "${PIPESTATUS[0]}"
  fi
  say "$label..."
  "$@" </dev/null >>"$log" 2>&1
}

show_log() {
  grep -vE '^\[[0-9]+/[0-9]+\] ' "$1" | tail -n 40 >&2 || true
  say "(The whole log is $1)"
}
