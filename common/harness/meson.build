# Shared, and ahead of the CUDA runtime on the link line, so that runtime_watch.cpp sees an
# answer's calls first.
harness_library = shared_library(
  'harness',
  'allocation.cpp',
  'buffer.cpp',
  'calls.cpp',
  'catch_cases.cpp',
  'ceilings.cpp',
  'cuda_errors.cpp',
  'efficiency.cpp',
  'gate.cpp',
  'gif.cpp',
  'given.cpp',
  'gpu.cpp',
  'implementation.cpp',
  'input.cpp',
  'leaks.cpp',
  'ledger.cpp',
  'mismatches.cpp',
  'nvrtc_watch.cpp',
  'output.cpp',
  'pretended_gpu.cpp',
  'problem.cpp',
  'race.cpp',
  'runtime_watch.cpp',
  'sampling.cpp',
  'schedule.cpp',
  'session.cpp',
  'simulator.cpp',
  'sizes.cpp',
  'speed_trial.cpp',
  'stopwatch.cpp',
  'trials.cpp',
  'wrong_cells.cpp',
  nvcc_object.process('kernels.cu'),
  link_whole: support_library,
  include_directories: common_include,
  dependencies: [catch2_dep, cudart_dep, dl_dep, fmt_dep, threads_dep],
)
harness_dep = declare_dependency(
  link_with: harness_library,
  include_directories: common_include,
  dependencies: [catch2_dep, cudart_dep, fmt_dep, threads_dep],
)

harness_main = static_library('harness-main', 'main.cpp', include_directories: common_include)
demo_main = static_library('demo-main', 'demo_main.cpp', dependencies: harness_dep)
