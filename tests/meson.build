# Tests that time a GPU, or that build, must not run side by side.
foreach id : exercise_ids
  test(id, cli, args: ['selftest', id], suite: 'exercises', is_parallel: false, timeout: 900)
endforeach

test_helpers_dep = declare_dependency(
  include_directories: 'unit',
  compile_args: [
    '-DKERNELCRAFT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
    '-DKERNELCRAFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
  ],
  dependencies: catch2_main_dep,
)

catch2_programs = {
  'course': {
    'sources': files('unit/capabilities.cpp', 'unit/mistakes.cpp', 'unit/mutants.cpp', 'unit/options.cpp', 'unit/scaffold.cpp', 'unit/stored_files.cpp', 'unit/support.cpp', 'unit/verdicts.cpp'),
    'dependencies': [course_dep, json_dep],
  },
  'harness': {
    'sources': files('unit/buffers.cpp', 'unit/gif.cpp', 'unit/given.cpp', 'unit/ledger.cpp', 'unit/speed.cpp', 'unit/wrong_cells.cpp'),
    'dependencies': [harness_dep],
  },
  'cli': {
    'sources': files('cli/answers.cpp', 'cli/commands.cpp', 'cli/learner.cpp', 'cli/machines.cpp', 'cli/options.cpp', 'cli/report.cpp', 'cli/terminal.cpp'),
    'dependencies': [support_dep, json_dep],
    'builds': true,
  },
  'report': {
    'sources': files('report/browser.cpp', 'report/history.cpp', 'report/in_browser.cpp'),
    'dependencies': [page_dep, json_dep],
  },
  'pages': {
    'sources': files('pages/markdown.cpp', 'pages/pages.cpp'),
    'dependencies': [course_dep],
    'builds': true,
  },
}

# What `selftest` builds before it runs the suite "programs".
test_program_targets = [cli, module_builder]

foreach name, program : catch2_programs
  test_program = executable(
    name + '-tests',
    program['sources'],
    dependencies: [program['dependencies'], test_helpers_dep],
    override_options: unoptimised,
  )
  test_program_targets += test_program
  test(
    name,
    test_program,
    depends: [cli, module_builder],
    suite: 'programs',
    is_parallel: not program.get('builds', false),
    timeout: 900,
  )
endforeach

subdir('sim')
subdir('video')
subdir('grading')

test('setup', find_program('setup/run'), protocol: 'tap', suite: 'programs', timeout: 300)

alias_target('test-programs', test_program_targets)
