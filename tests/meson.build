# The folders mirror those of common/. Beside them, chapters/ tests what the chapters supply, docs/
# the pages and the layout, and setup/ the launcher. right/ and wrong/ hold answers.

# Meson would fill every allocation, which is slow for huge buffers and would be timed on a GPU.
add_test_setup('plain', env: {'MALLOC_PERTURB_': '0'}, is_default: true)

# Meson puts a library that a test depends on in its search path, where this one would hide the GPU.
simulator_built = custom_target(output: 'simulator-built', command: ['touch', '@OUTPUT@'], depends: sim_library)

# Each uses every core, and the GPU for timing if there is one, so they take turns.
foreach id : exercise_ids
  test(
    id,
    selftest,
    args: ['selftest', id],
    depends: [exercise_tests[id + '-test'], module_builder, gpu_probe, simulator_built],
    suite: 'exercises',
    is_parallel: false,
    timeout: 900,
  )
endforeach

as_tap = find_program('as-tap')
test_helpers_dep = declare_dependency(
  include_directories: '.',
  compile_args: [
    '-DKERNELCRAFT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
    '-DKERNELCRAFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  ],
  dependencies: [catch2_main_dep, json_dep],
)

# What the tests that run whole commands need.
commands = [cli, module_builder, gpu_probe, simulator_built, exercise_tests['vector-add-test']]
video_dep = declare_dependency(
  include_directories: '../chapters/06-video-codec',
  dependencies: chapter_deps['06-video-codec'],
)

# By folder. They run side by side, and the slow ones start first.
catch2_programs = {
  'base': {'uses': base_dep},
  'ptx': {'uses': [base_dep, ptx_dep], 'needs': module_builder},
  'harness': {'uses': harness_dep},
  'judge': {'uses': judge_dep, 'needs': commands},
  'learner': {'uses': selftest_dep, 'needs': commands},
  'learner/commands': {'uses': base_dep, 'needs': commands, 'priority': 3},
  'learner/report': {'uses': learner_dep},
  'chapters': {'uses': video_dep, 'needs': commands},
  'docs': {'uses': selftest_dep, 'needs': commands, 'priority': 1},
}
if archive_dep.found()
  catch2_programs += {'classroom': {'uses': classroom_dep, 'needs': commands + teach, 'priority': 2}}
else
  no_class = {'args': '1..1\nok 1 - a class # SKIP needs libarchive', 'protocol': 'tap'}
  test('classroom', find_program('echo'), suite: ['programs', 'classroom'], kwargs: no_class)
  benchmark('class', find_program('echo'), suite: 'class', kwargs: no_class)
endif

# What `selftest` builds before it has Meson run the suite "programs".
test_program_targets = []

foreach folder, program : catch2_programs
  name = folder.replace('/', '-')
  test_program = executable(
    name + '-tests',
    run_command('find', folder, '-maxdepth', '1', '-name', '*.cpp', check: true).stdout().split(),
    dependencies: [program['uses'], test_helpers_dep],
    override_options: unoptimised,
  )
  test_program_targets += [test_program, program.get('needs', [])]
  test(
    name,
    as_tap,
    args: test_program,
    depends: program.get('needs', []),
    protocol: 'tap',
    suite: ['programs', folder.split('/')[0]],
    priority: program.get('priority', 0),
    timeout: 1800,
  )
  if name == 'learner-commands'
    benchmark('editors', as_tap, args: [test_program, '[.slow]'], depends: program['needs'], protocol: 'tap', suite: 'editors', timeout: 3600)
  endif
  if name == 'classroom'
    benchmark('class', as_tap, args: [test_program, '[.slow]'], depends: program['needs'], protocol: 'tap', suite: 'class', timeout: 14400)
  endif
endforeach

estimate_tests = executable(
  'estimate-tests',
  'harness/estimates/estimates.cpp',
  nvcc_object.process('harness/estimates/workloads.cu'),
  dependencies: [harness_dep, test_helpers_dep],
  override_options: unoptimised,
)
test_program_targets += [estimate_tests, gpu_rates]
test(
  'estimates',
  as_tap,
  args: estimate_tests,
  depends: [sim_library, gpu_rates],
  env: {'KERNELCRAFT_SIM_CC': '90'},
  protocol: 'tap',
  suite: ['programs', 'harness'],
  timeout: 1800,
)

subdir('sim')

test('setup', find_program('setup/run'), protocol: 'tap', suite: ['programs', 'setup'], timeout: 300)

alias_target('test-programs', test_program_targets)
