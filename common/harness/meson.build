# Shared, and ahead of the CUDA runtime on the link line, so that runtime_watch.cpp sees an
# answer's calls first.
harness_library = shared_library(
  'harness',
  'buffers/allocation.cpp',
  'buffers/buffer.cpp',
  'buffers/buffer_stock.cpp',
  'buffers/computed.cpp',
  'buffers/given.cpp',
  'buffers/host_memory.cpp',
  'buffers/input.cpp',
  'buffers/mismatches.cpp',
  'buffers/output.cpp',
  'buffers/wrong_cells.cpp',
  'checks/calls.cpp',
  'checks/catch_cases.cpp',
  'checks/choice.cpp',
  'checks/efficiency.cpp',
  'checks/exhibits.cpp',
  'checks/implementation.cpp',
  'checks/large_trial.cpp',
  'checks/narration.cpp',
  'checks/problem.cpp',
  'checks/rationed_call.cpp',
  'checks/run_cases.cpp',
  'checks/session.cpp',
  'checks/simulator.cpp',
  'checks/trials.cpp',
  'demo/gif.cpp',
  'device/cuda_errors.cpp',
  'device/gpu.cpp',
  'device/handles.cpp',
  'device/leaks.cpp',
  'device/ledger.cpp',
  'device/lifetime.cpp',
  'device/nvrtc_watch.cpp',
  'device/pretended_gpu.cpp',
  'device/runtime_watch.cpp',
  'device/stale_memory.cpp',
  'timing/ceilings.cpp',
  'timing/disturbance.cpp',
  'timing/estimate_trial.cpp',
  'timing/sampling.cpp',
  'timing/sizes.cpp',
  'timing/speed_trial.cpp',
  'timing/stopwatch.cpp',
  'timing/timing_loop.cpp',
  nvcc_object.process('buffers/kernels.cu'),
  link_whole: [base_library, model_library, ptx_library],
  include_directories: common_include,
  dependencies: [catch2_dep, cudart_dep, dl_dep, fmt_dep, threads_dep],
  override_options: ['optimization=1'],  # its loops over buffers gain nothing from more
)
harness_dep = declare_dependency(
  link_with: harness_library,
  include_directories: [common_include, 'include'],
  dependencies: [catch2_dep, cudart_dep, fmt_dep, threads_dep],
)

harness_main = static_library('harness-main', 'checks/main.cpp', include_directories: common_include)
demo_main = static_library('demo-main', 'demo/demo_main.cpp', dependencies: harness_dep)
gpu_probe_sources = files('device/probe.cpp')

# The microbenchmarks that `calibrate` runs.
gpu_rates = executable(
  'gpu-rates',
  'rates/main.cpp',
  nvcc_object.process('rates/arithmetic.cu', 'rates/global_memory.cu', 'rates/launches.cu', 'rates/storage.cu'),
  nvcc_hopper_object.process('rates/warpgroups.cu'),
  dependencies: harness_dep,
  override_options: unoptimised,
)
