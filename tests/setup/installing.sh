# shellcheck shell=bash
# Getting a conda client, and surviving an installation that fails.

without_libraries_or_client() { rm libraries-installed bin/micromamba; }

test_install_fetches_micromamba_where_there_is_no_client() {
  without_libraries_or_client
  local sum
  sum=$(sha256sum <"$FAKES/micromamba")
  course 0 "KERNELCRAFT_MICROMAMBA_URL=file://$FAKES/micromamba" "KERNELCRAFT_MICROMAMBA_SHA256=${sum%% *}" \
    "KERNELCRAFT_CACHE=other cache"
  expect_in calls "micromamba create --yes --prefix $SANDBOX/other cache/tools-"
}

test_install_goes_through_pip_where_the_download_fails() {
  without_libraries_or_client
  make_tool python3
  course 0
  expect_in calls 'curl https://github.com/mamba-org/micromamba-releases/'
  expect_in calls --require-hashes
  expect_in calls 'rattler_create.py create'
}

test_install_neither_runs_nor_keeps_a_download_with_another_checksum() {
  without_libraries_or_client
  printf '#!/bin/sh\ntouch "%s/ran"\n' "$SANDBOX" >impostor
  course 2 "KERNELCRAFT_MICROMAMBA_URL=file://$SANDBOX/impostor"
  expect_in stderr 'has the SHA-256'
  [[ ! -e ran && -z $(compgen -G "$CACHE/*micromamba-*") ]]
}

test_install_names_the_command_that_mends_it() {
  without_libraries_or_client
  course 2
  expect_in stderr 'Could not resolve host'
  expect_in stderr 'apt-get install python3-pip'
  remove_tool curl
  course 2
  expect_in stderr 'apt-get install curl'
}

test_install_that_failed_is_done_again() {
  rm libraries-installed
  touch offline
  course 2
  expect_in stderr 'Could not resolve host'
  expect_in stderr tools/export-deps
  rm offline
  course 0
  expect_in calls 'micromamba create'
}

test_install_is_done_again_after_the_cache_is_deleted() {
  rm libraries-installed
  course 0
  rm -r "$CACHE"
  course 0
  expect_in calls 'micromamba create'
}

test_install_explains_a_cache_that_cannot_be_written() {
  rm libraries-installed
  touch a-file
  course 2 KERNELCRAFT_CACHE=a-file/cache
  expect_in stderr 'Set KERNELCRAFT_CACHE'
}
