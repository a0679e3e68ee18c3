# shellcheck shell=bash
# tools/gpu-archs

# expect_archs LIST [NAME=VALUE...]
expect_archs() {
  capture "${@:2}" "$COURSE/tools/gpu-archs" nvcc
  expect_status 0
  expect_exactly stdout "$1"
}

test_archs_list_each_usable_gpu_once() {
  set_gpus 580.1 12.0 8.6 6.1 8.6
  expect_archs 86,120
}

test_archs_are_90_without_a_usable_gpu() {
  set_gpus 580.1 6.1
  expect_archs 90
  set_gpus 470.256 7.5
  expect_archs 90
  remove_tool nvidia-smi
  expect_archs 90
}

test_archs_fall_back_to_ptx_for_a_gpu_newer_than_nvcc() {
  make_toolkit "$SANDBOX/cuda" 12.2
  set_gpus 580.1 12.0
  expect_archs 90
}

test_archs_come_from_the_wsl_folder() {
  mkdir -p system/usr/lib/wsl/lib
  mv bin/nvidia-smi system/usr/lib/wsl/lib/
  expect_archs 90
}

test_archs_come_from_the_toolkit_without_nvidia_smi() {
  remove_tool nvidia-smi
  printf '#!/bin/sh\nprintf 89\n' >cuda/bin/__nvcc_device_query
  chmod +x cuda/bin/__nvcc_device_query
  expect_archs 89
}

test_archs_come_from_the_toolkit_behind_a_wrapper_script() {
  remove_tool nvidia-smi
  mv cuda real-cuda
  mkdir -p cuda/bin
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$PWD/real-cuda/bin/nvcc" >cuda/bin/nvcc
  printf '#!/bin/sh\nprintf 89\n' >real-cuda/bin/__nvcc_device_query
  chmod +x cuda/bin/nvcc real-cuda/bin/__nvcc_device_query
  expect_archs 89
}

test_archs_can_be_overridden_but_not_with_nonsense() {
  expect_archs 80,86 KERNELCRAFT_ARCHS=80,86
  course 2 KERNELCRAFT_ARCHS=sm_86
  expect_in stderr "KERNELCRAFT_ARCHS is 'sm_86'"
  course 2 KERNELCRAFT_ARCHS=61
  expect_in stderr 'needs 75 or newer'
}
