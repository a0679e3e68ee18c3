# shellcheck shell=bash
# Starting the course program, and keeping its build folder right.

test_launcher_hands_over_arguments_folder_and_status() {
  ln -s "$COURSE/course" link
  capture FAKE_STATUS=77 ./link check 'a b' ''
  expect_status 77
  expect_exactly stdout "argument <check>
argument <a b>
argument <>
folder <$SANDBOX>
ninja <$SANDBOX/bin/ninja>
NVCC_PREPEND_FLAGS <>
lock <free>"
  expect_in calls "meson setup $COURSE/.build $COURSE -Dnvcc=$SANDBOX/cuda/bin/nvcc -Dgpu_archs=90"
  expect_not_in calls micromamba
  expect_not_in stderr $'\033'
}

test_launcher_is_silent_and_probes_nothing_the_second_time() {
  course 0
  course 0
  expect_exactly stderr ''
  expect_exactly calls ''
}

test_launcher_says_what_to_read_and_edit_before_it_builds() {
  mkdir -p "$COURSE/chapters/01-first/vector-add"
  echo starter >"$COURSE/chapters/01-first/vector-add/starter.cu"
  touch meson-fails
  capture "$COURSE/course" check vector-add --json
  expect_not_in stderr lesson
  course 2
  expect_in stderr 'lesson  my course/chapters/01-first/README.md'
  expect_in stderr 'edit    my course/workspace/vector-add.cu'
  expect_exactly 'my course/workspace/vector-add.cu' starter
  echo mine >"$COURSE/workspace/vector-add.cu"
  capture "$COURSE/course" check vector-add
  expect_in stderr 'task    my course/chapters/01-first/vector-add/README.md'
  expect_exactly 'my course/workspace/vector-add.cu' mine
}

test_launcher_does_not_call_an_interrupted_build_broken() {
  touch ninja-is-interrupted
  capture env --default-signal=INT "$COURSE/course" list
  expect_status 130
  expect_not_in stderr error
}

test_launcher_keeps_conda_flags_out() {
  course 0 LDFLAGS=-Wl,-O2 CXXFLAGS=-march=nocona NVCC_PREPEND_FLAGS=-ccbin=other
  expect_not_in meson-environment FLAGS
  expect_in meson-environment "CXX='$SANDBOX/bin/g++'"
  expect_in stdout 'NVCC_PREPEND_FLAGS <>'
}

test_launcher_follows_the_build_folder_and_werror_settings() {
  mkdir elsewhere
  touch elsewhere/precious
  course 0 KERNELCRAFT_BUILD_DIR=elsewhere
  course 0 KERNELCRAFT_BUILD_DIR=elsewhere KERNELCRAFT_WERROR=1
  expect_in calls "meson setup $SANDBOX/elsewhere $COURSE --reconfigure"
  expect_in calls -Dwerror=true
  [[ -e elsewhere/precious && ! -e $COURSE/.build ]]
}

test_launcher_notices_a_new_gpu() {
  course 0
  set_gpus 580.65.06 8.6
  course 0
  expect_in calls -Dgpu_archs=86
}

test_launcher_does_not_set_up_again_after_a_mere_reboot() {
  course 0
  set_gpus 580.65.06 9.0
  course 0
  expect_exactly calls nvidia-smi
}

test_launcher_notices_an_older_driver() {
  course 0
  set_gpus 550.54 9.0
  course 0
  expect_in calls "-Dnvcc=$CACHE/cuda-12.9"
}

test_launcher_starts_afresh_after_a_compiler_upgrade() {
  course 0
  echo '# upgraded' >>bin/g++
  course 0
  expect_in calls 'meson setup'
  expect_not_in calls --reconfigure
}

test_launcher_notices_that_the_course_moved() {
  course 0
  mv "$COURSE" moved
  COURSE=$SANDBOX/moved
  course 0
  expect_in calls "meson setup $COURSE/.build $COURSE -D"
}

test_launcher_recovers_from_a_killed_set_up() {
  touch kill-launcher
  course 137
  rm kill-launcher
  course 0
  expect_in calls 'meson setup'
}

test_launchers_started_together_set_up_once() {
  local first
  touch meson-is-slow
  sandboxed "$COURSE/course" &
  first=$!
  sandboxed "$COURSE/course"
  wait "$first"
  expect_count calls 'meson setup' 1
  expect_not_in calls unlocked
}

test_launcher_started_by_the_course_keeps_the_real_tools() {
  course 0
  course 0 "PATH=$COURSE/.build/launcher/kernelcraft-bin:$SANDBOX/bin:$SANDBOX/cuda/bin:$BASIC_TOOLS" CXX=g++
  expect_in stdout "ninja <$SANDBOX/bin/ninja>"
  expect_not_in calls 'meson setup'
}

test_launcher_shows_why_the_set_up_or_build_failed() {
  touch meson-fails ninja-fails
  course 2
  expect_in stderr 'ERROR: the fake failed'
  rm meson-fails
  course 2
  expect_in stderr 'main.cpp:3: error'
  expect_not_in stderr '[1/2]'
  expect_exactly stdout ''
}

test_launcher_mends_accents_in_the_output_of_pkg_config() {
  course 0
  printf '#!/bin/sh\ncat escaped\nexit 3\n' >bin/pkg-config
  printf '%s' $'-I/home/jos\\\xc3\\\xa9\\ m' >escaped
  capture "$COURSE/.build/launcher/kernelcraft-bin/pkg-config"
  expect_status 3
  expect_exactly stdout '-I/home/josé\ m'
}

test_launcher_points_macos_to_the_dev_container() {
  printf '#!/bin/sh\necho Darwin\n' >bin/uname
  chmod +x bin/uname
  course 2
  expect_in stderr 'dev container'
}
