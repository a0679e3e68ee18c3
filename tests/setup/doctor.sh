# shellcheck shell=bash
# ./course doctor

test_doctor_describes_a_healthy_machine() {
  course 0 doctor
  expect_in stdout 580.65.06
  expect_in stdout 'Pretend GPU, compute capability 9.0'
  expect_in stdout 'g++ 13.3.0'
  expect_in stdout 'the probe says 0'
  expect_not_in stdout problem
}

test_doctor_takes_no_gpu_as_a_note() {
  remove_tool nvidia-smi
  course 0 FAKE_STATUS=77 doctor
  expect_in stdout 'No NVIDIA driver'
  expect_in stdout 'The course can run.'
}

test_doctor_fails_when_the_test_kernel_does() {
  course 2 FAKE_STATUS=2 doctor
  expect_in stdout 'the probe says 2'
}

test_doctor_lists_all_that_is_missing_and_installs_nothing() {
  rm -r cuda bin/{meson,ninja}
  course 2 doctor
  expect_in stdout 'No CUDA compiler'
  expect_in stdout 'meson was not found'
  expect_in stdout 'ninja was not found'
  expect_not_in calls micromamba
  [[ ! -e $CACHE ]]
}

test_doctor_explains_a_toolkit_newer_than_the_driver() {
  set_gpus 550.54 8.9
  course 2 doctor
  expect_in stdout 'needs driver 580 or newer, and this driver is 550.54'
  expect_in stdout 'installs the CUDA 12.9'
}

test_doctor_explains_a_compiler_newer_than_the_toolkit() {
  make_tool g++ 16.1.0
  course 2 doctor
  expect_in stdout 'CUDA 13.0 accepts nothing newer than g++ 15'
  expect_in stdout 'installs g++ 14'
}

test_doctor_explains_an_architecture_that_the_gpu_cannot_run() {
  course 2 KERNELCRAFT_ARCHS=120 doctor
  expect_in stdout 'cannot run on this sm_90 GPU'
}

# What the probe itself makes of such a driver is tested in tests/learner/commands/machines.cpp.
test_doctor_explains_an_old_gpu_and_driver() {
  set_gpus 470.256 6.1
  course 0 doctor
  expect_in stdout 'too old for CUDA 12'
  expect_in stdout 'compute capability 6.1, is too old'
  expect_in stdout 'building for sm_90'
}

test_doctor_asks_for_a_reboot_after_a_driver_update() {
  echo 'Failed to initialize NVML: Driver/library version mismatch' >gpus
  course 0 FAKE_STATUS=77 doctor
  expect_in stdout 'Cure: reboot.'
}

test_doctor_refuses_arguments() {
  course 2 doctor --fix
  expect_in stderr 'takes no arguments'
}
