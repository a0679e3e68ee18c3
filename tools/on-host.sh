# shellcheck shell=bash
# The far end of `--on HOST`. It is sent to bash through ssh, followed by a call of `serve`, and so
# needs nothing of the course to be there. common/learner/remote/connection.cpp reads its marks.

mark() { printf '\036%s %s\n' "$token" "$1"; }

# receive FOLDER: unpacks the archive that comes next, after a line with its size.
receive() {
  local size
  read -r size && mkdir -p "$1" && head -c "$size" | tar -xzmf - --no-same-owner --no-same-permissions -C "$1"
}

# Only files that differ are touched, so that only what depends on them is built again.
replace_course() {
  local new=$1 path
  rm -f "$course/.version"
  while IFS= read -r -d '' path; do
    [[ -f $new/$path ]] || rm -f "$course/$path" || return
  done < <(cd "$course" && find . -path ./.build -prune -o -type f -print0)
  while IFS= read -r -d '' path; do
    cmp -s "$new/$path" "$course/$path" && continue
    [[ -d $course/${path%/*} ]] || mkdir -p "$course/${path%/*}" || return
    mv -f "$new/$path" "$course/$path" || return
  done < <(cd "$new" && find . -type f -print0)
}

ensure_course() {
  local version=$1
  flock 9 || true # Some network file systems have no locks.
  [[ $(cat "$course/.version" 2>/dev/null) != "$version" ]] || return 0
  if [[ -d $course ]]; then
    mark other-version
    receive "$job/course" && replace_course "$job/course" || return
  else
    mark lacks-course
    receive "$job/course" && mv "$job/course" "$course" || return
  fi
  echo "$version" >"$course/.version"
}

# serve TOKEN NAME VERSION [PREFIX...]
serve() {
  token=$1
  local home=${KERNELCRAFT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kernelcraft}/remote/$2 worker watcher status
  course=$home/course
  mark connected
  # Answers and private exercises are not for the machine's other users.
  mkdir -p "$home" && chmod 700 "$home" || return
  # A job's files are not in /tmp, which the nodes of a cluster do not share.
  job=$(mktemp -d "$home/job.XXXXXX") || return
  trap 'rm -rf "$job"' EXIT
  trap 'exit 1' HUP PIPE TERM
  ensure_course "$3" 9>"$home/lock" || return
  mark ready
  receive "$job" || return

  mark queued
  unset KERNELCRAFT_BUILD_DIR # It would be that of the user's own copy here.
  # shellcheck disable=SC2016 # The inner shell expands these.
  setsid "${@:4}" bash -c 'printf "\036%s started\n" "$3" && exec "$1" serve "$2" "$3"' \
    - "$course/course" "$job" "$token" </dev/null &
  worker=$!
  # Without a terminal, only the end of its input tells that the connection has gone.
  { read -r || kill -TERM -- "-$worker"; } <&0 >/dev/null 2>&1 &
  watcher=$!
  wait "$worker"
  status=$?
  kill "$watcher" 2>/dev/null
  # 255 is how ssh reports a failure of its own.
  return $((status == 255 ? 1 : status))
}
