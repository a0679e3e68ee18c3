# shellcheck shell=bash
# Which installed tools are good enough, and what is fetched in place of the others.

expect_only_install() {
  expect_count calls '^micromamba create' 1
  expect_in calls "$1"
}

test_cuda_13_is_fetched_where_there_is_no_nvcc() {
  rm -r cuda
  course 0
  expect_only_install cuda-version=13.0
  expect_in stderr 'MB on disk'
}

test_cuda_12_is_fetched_for_an_older_driver() {
  set_gpus 535.104 8.6
  course 0
  expect_only_install cuda-version=12.9
  expect_in stderr 'needs driver 580'
}

test_cuda_11_is_passed_over_for_a_toolkit_off_the_path() {
  make_toolkit "$SANDBOX/cuda" 11.8
  make_toolkit "$SANDBOX/system/usr/local/cuda-12.8" 12.8
  course 0
  expect_in calls "-Dnvcc=$SANDBOX/system/usr/local/cuda-12.8/bin/nvcc"
  expect_not_in calls micromamba
}

test_cuda_that_does_not_know_the_gpu_is_passed_over() {
  make_toolkit "$SANDBOX/cuda" 12.2
  set_gpus 570.1 12.0
  course 0
  expect_in stderr 'cannot build for compute capability 12.0'
  expect_in calls -Dgpu_archs=120
}

test_cuda_without_cccl_is_passed_over() {
  rm -r cuda/include/cub
  course 0
  expect_in stderr 'lacks the CCCL headers'
  expect_only_install cuda-version=13.0
}

test_cuda_can_be_named_and_is_then_never_replaced() {
  course 0 KERNELCRAFT_CUDA=12.9
  expect_only_install cuda-version=12.9
  course 2 KERNELCRAFT_NVCC=/no/such/nvcc
  expect_in stderr '/no/such/nvcc does not run'
  course 2 KERNELCRAFT_CUDA=11
  expect_in stderr '12.9 and 13.0'
}

test_compiler_too_new_for_nvcc_gives_way_to_the_newest_accepted() {
  make_toolkit "$SANDBOX/cuda" 12.2
  course 0
  expect_in stderr 'accepts nothing newer than g++ 12'
  expect_only_install '=12.4.0 sysroot'
  expect_in meson-environment "CXX='$CACHE/gcc-12"
  grep -qF 'a\ machine' "$CACHE"/gcc-12*/lib/gcc/*/*/specs
}

test_compiler_too_old_gives_way_to_a_versioned_one() {
  make_tool g++ 9.4.0
  make_tool g++ 12.3.0 bin/g++-12
  course 0
  expect_in meson-environment "CXX='$SANDBOX/bin/g++-12'"
  expect_not_in calls micromamba
}

test_compiler_that_fails_a_real_kernel_is_passed_over() {
  touch c-library-too-new
  course 0
  expect_in stderr 'exception specification'
  expect_only_install '=14.4.0 sysroot'
}

test_meson_too_old_is_replaced() {
  make_tool meson 1.0.1
  course 0
  expect_in stderr 'is version 1.0.1'
  expect_only_install meson=
}

test_libraries_that_do_not_link_are_replaced() {
  touch installed-libraries-do-not-link
  course 0
  expect_in stderr CXXABI_1.3.15
  expect_only_install catch2=
  expect_in 'my course/.build/launcher/pkgconfig/catch2.pc' 'a\ machine/home/.cache/kernelcraft/tools-'
}

test_libraries_and_tools_come_from_deps_when_offline() {
  rm libraries-installed bin/{meson,ninja,pkg-config,micromamba}
  make_bundle "$COURSE/deps"
  course 0
  expect_in stdout "ninja <$COURSE/deps/bin/ninja>"
  mv "$COURSE/deps" stick
  course 0 KERNELCRAFT_DEPS=stick
  expect_in stdout "ninja <$SANDBOX/stick/bin/ninja>"
  [[ ! -e $CACHE ]]
  course 2 KERNELCRAFT_DEPS=typo
  expect_in stderr 'no such folder'
}

test_a_vendor_library_is_fetched_only_on_request() {
  course 0 bench
  expect_not_in calls micromamba
  capture "$COURSE/tools/fetch" cublas 13.0 "$SANDBOX/vendor folder"
  expect_status 0
  expect_only_install 'cuda-version=13.0 libcublas-dev'
  [[ -f 'vendor folder/include/cublas.h' && -f 'vendor folder/lib/libcublas.so' ]]
}

test_a_vendor_library_that_cannot_be_fetched_leaves_no_header() {
  touch offline
  capture "$COURSE/tools/fetch" cublas 13.0 vendor
  expect_status 2
  expect_in stderr 'Could not install cuBLAS'
  [[ ! -e vendor/include/cublas.h ]]
}
