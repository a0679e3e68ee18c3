# The simulator's own tests. None needs a GPU.

sim_test_nvcc = [
  nvcc,
  ['-ccbin', cpp.cmd_array()[-1], '-std=c++20', '-lineinfo', '--no-compress', '-cudart', 'shared'],
  ['-I', meson.project_source_root() / 'common', '-L', cuda_library_dir, '-lpthread', '-ldl'],
  ['-Xlinker=--enable-new-dtags'],
  ['-Xnvlink', '--suppress-stack-size-warning', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
]

# Output, source, compute capability, further options.
sim_test_builds = [
  ['features-90', 'programs/features.cu', '90', []],
  ['graphs-90', 'programs/graphs.cu', '90', []],
  ['resources-90', 'programs/resources.cu', '90', []],
  ['groups-90', 'programs/groups.cu', '90', []],
  ['libraries-90', 'programs/libraries.cu', '90', []],
  ['wgmma-90a', 'programs/wgmma.cu', '90a', []],
  ['wgmma_forms-90', 'programs/wgmma_forms.cu', '90', []],
  ['ordering-90', 'programs/ordering.cu', '90', ['--keep', '--keep-dir', meson.current_build_dir()]],
  ['nested', 'programs/nested.cu', '75', ['-rdc=true']],
  ['host_mistakes-90', 'programs/host_mistakes.cu', '90', ['-O3', '-Xcompiler=-gdwarf-4,-g1,-fno-optimize-sibling-calls']],
  ['kernel_mistakes-90', 'programs/kernel_mistakes.cu', '90', ['--diag-suppress=181,224,549', '--keep', '--keep-dir', meson.current_build_dir()]],
  ['module-1.so', 'programs/module.cu', '75', ['-DSTEP=1', '-shared', '-Xcompiler', '-fPIC']],
  ['module-2.so', 'programs/module.cu', '75', ['-DSTEP=2', '-shared', '-Xcompiler', '-fPIC', '-rdc=true']],
  ['hopper-90', 'differential/hopper.cu', '90', ['-Xptxas', '--disable-warnings']],
  ['language-90', 'differential/language.cu', '90', ['-rdc=true']],
]
foreach name : ['bad_memory', 'bad_sync', 'cores', 'correct', 'counts', 'groups', 'host_api', 'host_races', 'loader']
  sim_test_builds += [[name, 'programs' / name + '.cu', '75', []]]
endforeach
foreach name : [
  'approximate', 'bits', 'convert', 'driver', 'half', 'integer', 'matrix', 'memory', 'packed', 'real', 'runtime',
  'texture', 'warp',
]
  sim_test_builds += [[name + '-90', 'differential' / name + '.cu', '90', []]]
endforeach

sim_test_programs = []
foreach build : sim_test_builds
  sim_test_programs += custom_target(
    input: build[1],
    output: build[0],
    depfile: build[0] + '.d',
    command: [sim_test_nvcc, '-gencode', 'arch=compute_@0@,code=[sm_@0@,compute_@0@]'.format(build[2]), build[3]],
  )
endforeach

sim_sample_fatbin = custom_target(
  input: 'differential/language.cu',
  output: 'sample.fatbin',
  depfile: 'sample.d',
  command: [sim_test_nvcc, '-arch=sm_90', '-rdc=true', '-fatbin'],
)

sim_program_tests = executable(
  'sim-program-tests',
  ['cores_test.cpp', 'counts_test.cpp', 'differential_test.cpp', 'features_test.cpp', 'findings_test.cpp', 'interface_test.cpp', 'mistakes_test.cpp', 'simulated.cpp'],
  cpp_args: [
    '-DPROGRAM_DIR="@0@"'.format(meson.current_build_dir()),
    '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir()),
    '-DSIMULATOR_DIR="@0@"'.format(fs.parent(sim_library.full_path())),
  ],
  dependencies: [catch2_main_dep, json_dep],
  override_options: unoptimised,
  build_by_default: false,
)

# The readers and the decoder get damaged input here, so they are built again with sanitizers.
sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
if not cpp.has_multi_link_arguments(sanitizers)
  sanitizers = []
  test('sim-sanitizers', find_program('echo'), args: '1..1\nok 1 - fuzzing under ASan and UBSan # SKIP g++ lacks them', protocol: 'tap', suite: ['programs', 'sim'])
endif
sim_sanitized = static_library(
  'sim-sanitized',
  sim_hot_sources,
  cpp_args: sim_args + sanitizers,
  dependencies: cuda_headers_dep,
  include_directories: common_include,
  override_options: unoptimised,
  build_by_default: false,
)
sim_unit_tests = executable(
  'sim-unit-tests',
  ['fuzz_test.cpp', 'units_test.cpp', ptx_sources, sim_cold_sources],
  cpp_args: sim_args + sanitizers + '-DSAMPLE_FATBIN="@0@"'.format(sim_sample_fatbin.full_path()),
  link_args: sanitizers,
  dependencies: [catch2_main_dep, cuda_headers_dep, json_dep],
  include_directories: common_include,
  link_with: sim_sanitized,
  override_options: unoptimised,
  build_by_default: false,
)

sim_test_inputs = [simulator_built] + sim_test_programs
test_program_targets += sim_test_inputs + [sim_sample_fatbin, sim_program_tests, sim_unit_tests]

sim_test_options = {'protocol': 'tap', 'suite': ['programs', 'sim'], 'timeout': 900}
test('sim', as_tap, args: sim_program_tests, depends: sim_test_inputs, priority: 1, kwargs: sim_test_options)
test('sim-units', as_tap, args: [sim_unit_tests, '--rng-seed', '1'], depends: sim_sample_fatbin, kwargs: sim_test_options)
benchmark('sim-speed', find_program(meson.project_source_root() / 'tools/time_simulator.py'), args: [nvcc.full_path(), fs.parent(sim_library.full_path())], depends: simulator_built, suite: 'sim', timeout: 900)
