common_include = include_directories('.')

subdir('cuda')

# Both the runner and the test processes use these.
support_library = static_library(
  'support',
  'protocol/capability.cpp',
  'protocol/check.cpp',
  'protocol/messages.cpp',
  'protocol/sim_report.cpp',
  'support/cancel.cpp',
  'support/elf_symbols.cpp',
  'support/files.cpp',
  'support/parallel.cpp',
  'support/process.cpp',
  'support/ptx_text.cpp',
  'support/text.cpp',
  include_directories: common_include,
  dependencies: [fmt_dep, json_dep, threads_dep],
)
support_dep = declare_dependency(
  link_with: support_library,
  include_directories: common_include,
  dependencies: [fmt_dep, threads_dep],
)

subdir('sim')
alias_target('simulator', sim_library)

# For tests that look into an answer's fatbinaries.
fatbin_library = static_library(
  'fatbin',
  'sim/ptx/fatbin.cpp',
  'sim/support/text.cpp',
  include_directories: common_include,
)

subdir('harness')

# Kept apart from the rest, because every module is rebuilt when this changes.
compiler_library = static_library(
  'compiler',
  'catalog/catalog.cpp',
  'catalog/manifest.cpp',
  'catalog/nvcc_options.cpp',
  'runner/course.cpp',
  'runner/nvcc.cpp',
  'runner/nvcc_calls.cpp',
  'runner/vendor.cpp',
  dependencies: [support_dep, json_dep, toml_dep],
  override_options: unoptimised,
)

course_library = static_library(
  'course',
  'catalog/published.cpp',
  'catalog/scaffold.cpp',
  'report/activity.cpp',
  'report/counts.cpp',
  'report/html.cpp',
  'report/json.cpp',
  'report/markup.cpp',
  'report/program.cpp',
  'report/style.cpp',
  'report/tables.cpp',
  'report/verdict.cpp',
  'runner/answer.cpp',
  'runner/backends.cpp',
  'runner/bench.cpp',
  'runner/calibration.cpp',
  'runner/demo.cpp',
  'runner/demo_picture.cpp',
  'runner/inspection.cpp',
  'runner/judge.cpp',
  'runner/newer_features.cpp',
  'runner/ninja.cpp',
  'runner/own_files.cpp',
  'runner/referee.cpp',
  'runner/result.cpp',
  'runner/rules.cpp',
  'runner/simulator.cpp',
  'runner/stored_checks.cpp',
  'runner/tools.cpp',
  'runner/transcript.cpp',
  'selftest/code.cpp',
  'selftest/code_digest.cpp',
  'selftest/counter_suite.cpp',
  'selftest/demo_suite.cpp',
  'selftest/exercise_suite.cpp',
  'selftest/expectation.cpp',
  'selftest/indexing_operators.cpp',
  'selftest/mistakes.cpp',
  'selftest/mutant_judge.cpp',
  'selftest/mutant_report.cpp',
  'selftest/mutant_suite.cpp',
  'selftest/mutants.cpp',
  'selftest/ordering_operators.cpp',
  'selftest/program_suite.cpp',
  'selftest/slow_suites.cpp',
  'selftest/tally.cpp',
  'workspace/attempts.cpp',
  'workspace/progress.cpp',
  'workspace/starters.cpp',
  'workspace/stored_file.cpp',
  'workspace/workspace.cpp',
  dependencies: [support_dep, json_dep, toml_dep],
  override_options: unoptimised,
)
course_dep = declare_dependency(
  link_with: [course_library, compiler_library],
  dependencies: support_dep,
)

subdir('page')
subdir('grading')
subdir('similarity')
subdir('returns')
subdir('packing')
class_deps = [grading_dep, similarity_dep, returns_dep, packing_dep]
teach_sources = files('teach/grade.cpp', 'teach/main.cpp', 'teach/term.cpp')

cli_sources = files(
  'cli/author.cpp',
  'cli/inspect.cpp',
  'cli/learn.cpp',
  'cli/main.cpp',
  'cli/measure.cpp',
  'cli/profile.cpp',
  'cli/report.cpp',
  'cli/run.cpp',
  'cli/selftest.cpp',
  'cli/watch.cpp',
)
module_builder_sources = files('cli/build_module.cpp')
gpu_probe_sources = files('harness/probe.cpp')
