base_library = static_library(
  'base',
  'activity.cpp',
  'cancel.cpp',
  'demangle.cpp',
  'files.cpp',
  'html.cpp',
  'json.cpp',
  'markup.cpp',
  'parallel.cpp',
  'process.cpp',
  'program.cpp',
  'temp_dir.cpp',
  'terminal.cpp',
  'text.cpp',
  include_directories: common_include,
  dependencies: [fmt_dep, json_dep, threads_dep],
  override_options: lightly_optimised,
)
base_dep = declare_dependency(
  link_with: base_library,
  include_directories: common_include,
  dependencies: [fmt_dep, threads_dep],
)
