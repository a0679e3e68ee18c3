# shellcheck shell=bash
# Before the first build, says what to read and what to edit, so that the wait is not wasted.

FIRST_EXERCISE=vector-add

# Prints the exercise that a learner's command is about. Fails if only the course program can tell.
exercise_of_command() {
  local workspace=$1
  shift
  [[ ${1:-watch} =~ ^(watch|check)$ && ! "$*" =~ --(json|file|help)|\ -h ]] || return 1
  if [[ ${2:-} =~ ^[a-z0-9][a-z0-9-]*$ ]]; then
    echo "$2"
  else
    (($# <= 1)) && [[ ! -e $workspace/progress.json ]] && echo "$FIRST_EXERCISE"
  fi
}

as_typed() { realpath --no-symlinks --canonicalize-missing --relative-base=. "$1"; }

# welcome ARGUMENT...
welcome() {
  local workspace=${KERNELCRAFT_WORKSPACE:-$ROOT/workspace} id folder answer
  id=$(exercise_of_command "$workspace" "$@") || return 0
  answer=$workspace/$id.cu
  for folder in "$ROOT"/{,private/}chapters/*/"$id"; do
    [[ -f $folder/starter.cu ]] || continue
    # If that fails, the course program will say why.
    [[ -e $answer ]] || { mkdir -p "$workspace" && cat "$folder/starter.cu" >"$answer.part" && mv -n "$answer.part" "$answer"; } 2>/dev/null || true
    say 'The course builds itself first, which takes a minute or two. Meanwhile you can begin:' \
      "  lesson  $(as_typed "${folder%/*}/README.md")" \
      "  task    $(as_typed "$folder/README.md")" \
      "  edit    $(as_typed "$answer")" ''
  done
}
