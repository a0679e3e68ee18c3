# shellcheck shell=bash
# What tools/lint gives to clang-tidy, in a small repository and with linters that only keep a log.

ALL_SOURCES='common/a/early.cpp common/b/shape.cpp ex/one/kernel.cu ex/one/test.cpp ex/two/test.cpp'

in_repository() { sandboxed git -C "$COURSE" -c user.name=Test -c user.email=test@example.org "$@"; }
commit_all() { in_repository add --all && in_repository commit --quiet --message Change; }

# write_code FILE [INCLUDED...]
write_code() {
  local name
  mkdir -p "$(dirname "$COURSE/$1")"
  for name in "${@:2}"; do echo "#include \"$name\""; done >>"$COURSE/$1"
  echo "// $1" >>"$COURSE/$1"
}

install_linters() {
  local prefix tool
  # shellcheck disable=SC2016
  prefix=$(sandboxed bash -c 'source "$1" && part_prefix lint' - "$COURSE/tools/toolchain/packages.sh")
  mkdir -p "$prefix/bin"
  touch "$prefix/.complete"
  for tool in clang-format clang-tidy shellcheck ruff mypy; do cp "$FAKES/linter" "$prefix/bin/$tool"; done
}

make_clean_repository() {
  local tool
  type -P git >/dev/null || skip 'needs git'
  for tool in git head nproc tr; do ln -s "$(type -P "$tool")" "$SANDBOX/bin/"; done
  install_linters
  mkdir -p "$COURSE"/{.build/lint,.ci}
  touch "$COURSE"/{.build/lint/compile_commands.json,.clang-tidy}
  echo /.build/ >"$COURSE/.gitignore"
  write_code common/a/early.cpp b/shape.hpp
  write_code common/b/shape.cpp b/shape.hpp
  write_code common/b/shape.hpp b/deep.hpp
  write_code common/b/deep.hpp b/shape.hpp
  write_code ex/one/api.hpp
  write_code ex/one/kernel.cu api.hpp
  write_code ex/one/test.cpp api.hpp helpers.hpp
  write_code ex/two/api.hpp
  write_code ex/two/test.cpp api.hpp ../support/oracle.hpp
  write_code ex/support/oracle.hpp
  write_code tests/unit/helpers.hpp
  write_code tests/wrong/one/race.cu
  rm "$COURSE"/tools/toolchain/*_probe.*
  in_repository init --quiet
  commit_all
  in_repository rev-parse HEAD >"$COURSE/.ci/tidy-mark"
  commit_all
}

# expect_tidied 'SOURCE...' [ARGUMENT...]: the arguments default to --changed.
expect_tidied() {
  local expected=$1 tidied
  shift
  capture "$COURSE/tools/lint" "${@---changed}"
  expect_status 0
  tidied=$(sed -n 's/^clang-tidy //p' "$SANDBOX/calls" | LC_ALL=C sort | paste -sd' ')
  [[ $tidied == "$expected" ]] || fail "expected clang-tidy on '$expected', got '$tidied'"
}

# expect_for_header HEADER 'SOURCE...'
expect_for_header() {
  write_code "$1"
  expect_tidied "$2"
  expect_in stderr "$1, through ${2%% *}"
  in_repository checkout --quiet .
}

test_lint_tidies_what_differs_from_the_mark_and_formats_all() {
  make_clean_repository
  expect_tidied ''
  expect_in calls 'clang-format common/a/early.cpp'

  write_code ex/one/kernel.cu
  write_code tests/wrong/one/race.cu
  in_repository mv common/a/{early,moved}.cpp
  commit_all
  write_code ex/two/test.cpp
  write_code 'ex/not added.cpp'
  rm "$COURSE"/ex/one/{test.cpp,api.hpp}
  expect_tidied 'common/a/moved.cpp ex/not added.cpp ex/one/kernel.cu ex/two/test.cpp'
  expect_in stderr 'That is 4 of 5 sources.'

  echo '// flaw' >>"$COURSE/ex/two/test.cpp"
  capture "$COURSE/tools/lint" --changed
  expect_status 1
  expect_in stderr 'clang-tidy (C++) found problems.'
}

test_lint_tidies_a_changed_header_through_a_source() {
  make_clean_repository
  expect_for_header common/b/shape.hpp common/b/shape.cpp
  expect_for_header common/b/deep.hpp common/a/early.cpp
  expect_for_header ex/two/api.hpp ex/two/test.cpp
  expect_for_header ex/support/oracle.hpp ex/two/test.cpp
  expect_for_header tests/unit/helpers.hpp ex/one/test.cpp

  write_code ex/one/api.hpp
  write_code common/b/shape.hpp
  write_code common/a/early.cpp
  write_code common/unused.hpp
  expect_tidied 'common/a/early.cpp ex/one/kernel.cu ex/one/test.cpp'
  expect_in stderr 'common/unused.hpp, through nothing'
}

test_lint_tidies_all_when_the_checks_or_the_version_change() {
  make_clean_repository
  touch "$COURSE/ex/.clang-tidy"
  expect_tidied "$ALL_SOURCES"
  expect_in stderr 'because ex/.clang-tidy has changed'
  rm "$COURSE/ex/.clang-tidy"

  sed -i 's/shellcheck=[0-9.]*/shellcheck=99/' "$COURSE/tools/toolchain/packages.sh"
  install_linters
  expect_tidied ''
  sed -i 's/clang-tools==[0-9]*/clang-tools==99/' "$COURSE/tools/toolchain/packages.sh"
  install_linters
  expect_tidied "$ALL_SOURCES"
  expect_in stderr 'pinned version'

  in_repository checkout --quiet .
  sed -i 's/^CUDA_CHECKS=/&misc-*,/' "$COURSE/tools/lint"
  expect_tidied "$ALL_SOURCES"
}

test_lint_tidies_all_without_a_known_mark() {
  make_clean_repository
  in_repository clone --quiet --depth 1 "file://$COURSE" "$SANDBOX/shallow"
  cp -R "$COURSE/.build" "$SANDBOX/shallow/"
  COURSE=$SANDBOX/shallow expect_tidied "$ALL_SOURCES"
  expect_in stderr 'this clone lacks the commit'

  echo HEAD >"$COURSE/.ci/tidy-mark"
  expect_tidied "$ALL_SOURCES"
  expect_in stderr "does not hold a commit's full hash"
}

test_lint_offers_to_move_the_mark_only_after_checking_a_whole_commit() {
  make_clean_repository
  capture "$COURSE/tools/lint"
  expect_status 0
  expect_count calls ^clang-tidy 5
  expect_in stderr "echo $(in_repository rev-parse HEAD) >.ci/tidy-mark"

  expect_tidied ''
  expect_not_in stderr 'All is clean'
  expect_tidied ex/two/test.cpp "$COURSE/ex/two/test.cpp"
  expect_not_in stderr 'All is clean'

  write_code ex/two/test.cpp
  capture "$COURSE/tools/lint"
  expect_status 0
  expect_not_in stderr 'All is clean'

  echo '// flaw' >>"$COURSE/ex/two/test.cpp"
  commit_all
  capture "$COURSE/tools/lint"
  expect_status 1
  expect_not_in stderr 'All is clean'
}
