# shellcheck shell=bash
# Chooses what clang-tidy must see again, given a commit at which the whole tree was clean.

TIDY_MARK=.ci/tidy-mark

declare -A is_chosen=() is_source=() includers=()

# The pinned version and the checks for CUDA, at a commit or else in the working tree.
tidy_settings() {
  git grep -hoE 'clang-tools=+[0-9][0-9.]*|^CUDA_CHECKS.*' "$@" -- tools/lint tools/toolchain/packages.sh
}

# Prints why old findings say nothing about today's, if that is so.
reason_to_tidy_all() {
  local mark=$1 file
  for file in "${@:2}"; do
    if [[ /$file == */.clang-tidy || $file == */clang_cuda_gaps.cuh ]]; then
      echo "$file has changed"
      return
    fi
  done
  if [[ $(tidy_settings "$mark") != "$(tidy_settings)" ]]; then
    echo 'its pinned version or its checks have changed'
  fi
}

# map_includes FILE...: fills `includers`, one to a line. A name is looked for beside the file, then
# in common/, and then anywhere, so long as only one path ends in it.
map_includes() {
  local -A exists=() namesakes=()
  local file line name path candidate
  for file; do exists[$file]=1 namesakes[${file##*/}]+=$file$'\n'; done
  while IFS= read -r -d '' file && IFS= read -r line; do
    name=${line#*\"} path=/$file
    path=${path%/*}/$name
    while [[ $path =~ /[^/.][^/]*/\.\./ ]]; do path=${path/"${BASH_REMATCH[0]}"//}; done
    path=${path#/}
    [[ -n ${exists[$path]:-} ]] || path=common/$name
    if [[ -z ${exists[$path]:-} ]]; then
      path=
      while IFS= read -r candidate; do
        if [[ $candidate == */"$name" ]]; then path+=${path:+$'\n'}$candidate; fi
      done <<<"${namesakes[${name##*/}]:-}"
    fi
    if [[ -n $path && $path != *$'\n'* ]]; then includers[$path]+=$file$'\n'; fi
  done < <(grep -sHZoE '^\s*#\s*include\s*"[^"]*[^"/]' -- "$@")
}

# Prints the sources that include a header, directly or not, the nearest first.
sources_including() {
  local -A seen=()
  local queue=("$1") i file
  for ((i = 0; i < ${#queue[@]}; ++i)); do
    while IFS= read -r file; do
      [[ -n $file && -z ${seen[$file]:-} ]] || continue
      seen[$file]=1 queue+=("$file")
      if [[ -n ${is_source[$file]:-} ]]; then echo "$file"; fi
    done <<<"${includers[${queue[i]}]:-}"
  done
}

# One source of each language, because a header may have parts that only CUDA sees.
choose_for_header() {
  local header=$1 sources extension file best through=()
  mapfile -t sources < <(sources_including "$header")
  for extension in cpp cu; do
    best=
    for file in "${sources[@]}"; do
      [[ $file == *.$extension ]] || continue
      if [[ -n ${is_chosen[$file]:-} ]]; then
        best=$file
        break
      fi
      if [[ -z $best || ${file%.*} == "${header%.*}" ]]; then best=$file; fi
    done
    if [[ -n $best ]]; then is_chosen[$best]=1 through+=("$best"); fi
  done
  say "  $header, through ${through[*]:-nothing: no checked source includes it}"
}

# choose_for_tidy SOURCE...: fills `is_chosen`, and says why. Returns 1 if all must be checked.
choose_for_tidy() {
  local mark='' changed code file reason
  [[ ! -f $TIDY_MARK ]] || mark=$(<"$TIDY_MARK")
  if [[ ! $mark =~ ^[0-9a-f]{40,}$ ]]; then
    reason="$TIDY_MARK does not hold a commit's full hash"
  elif ! git cat-file -e "$mark^{tree}" 2>/dev/null; then
    reason="this clone lacks the commit in $TIDY_MARK, as a shallow one does"
  else
    mapfile -d '' changed < <(
      git diff -z --name-only --no-renames "$mark" -- && git ls-files -z --others --exclude-standard
    )
    wait $! || die "git could not compare the tree with $mark."
    reason=$(reason_to_tidy_all "$mark" "${changed[@]}")
  fi
  if [[ -n $reason ]]; then
    say "clang-tidy checks every source, because $reason."
    return 1
  fi

  say "clang-tidy checks what differs from ${mark:0:7}, where all was clean ($TIDY_MARK):"
  for file; do is_source[$file]=1; done
  for file in "${changed[@]}"; do
    [[ -n ${is_source[$file]:-} ]] || continue
    is_chosen[$file]=1
    say "  $file"
  done
  mapfile -d '' code < <(git ls-files -z --cached --others --exclude-standard -- \
    '*.cpp' '*.cu' '*.hpp' '*.h' '*.cuh' '*.inc')
  map_includes "${code[@]}"
  for file in "${changed[@]}"; do
    if [[ -f $file && $file =~ \.(hpp|h|cuh|inc)$ ]]; then choose_for_header "$file"; fi
  done
  say "That is ${#is_chosen[@]} of $# sources."
}

# keep_chosen ARRAY_NAME
keep_chosen() {
  local -n list=$1
  local i
  for i in "${!list[@]}"; do
    [[ -n ${is_chosen[${list[i]}]:-} ]] || unset 'list[i]'
  done
}

# After a check of everything that found nothing.
offer_to_move_mark() {
  local head
  head=$(git rev-parse --quiet --verify HEAD) || return 0
  [[ -f $TIDY_MARK && -z $(git status --porcelain --untracked-files=no) ]] || return 0
  say 'All is clean. So that CI tidies only what changes from here on, commit this:' \
    "  echo $head >$TIDY_MARK"
}
