# The simulator once more, with a debugger attached. See docs/debugger.md. It is built when it is first
# used, by which time tools/fetch has linked libdwarf and libedit into this folder.
debugger_prefix = meson.project_build_root() / 'debugger-libraries'

debugger_code = static_library(
  'debugger',
  'breakpoint_commands.cpp',
  'commands.cpp',
  'console.cpp',
  'constants.cpp',
  'data_commands.cpp',
  'data_type.cpp',
  'debug_info.cpp',
  'debugger.cpp',
  'dwarf.cpp',
  'dwarf_reader.cpp',
  'expression.cpp',
  'expression_parser.cpp',
  'format.cpp',
  'inspector.cpp',
  'motion.cpp',
  'race_replay.cpp',
  'running_commands.cpp',
  'sections.cpp',
  'session.cpp',
  'source.cpp',
  'source_commands.cpp',
  'supervisor.cpp',
  'target.cpp',
  'thread_commands.cpp',
  'value.cpp',
  'view.cpp',
  'watcher.cpp',
  'words.cpp',
  kwargs: sim_options + {'cpp_args': sim_options['cpp_args'] + ['-isystem', debugger_prefix / 'include']},
  override_options: lightly_optimised,
  build_by_default: false,
)

debugger_library = shared_library(
  'cudart',
  objects: sim_library.extract_all_objects(recursive: true),
  kwargs: sim_options + sim_linking + {
    'link_whole': sim_linking['link_whole'] + debugger_code,
    'link_args': sim_linking['link_args'] + [debugger_prefix / 'lib/libdwarf.so', debugger_prefix / 'lib/libedit.so'],
  },
  build_rpath: debugger_prefix / 'lib',
  build_by_default: false,
)
run_command('ln', '-sfn', fs.name(debugger_library.full_path()), meson.current_build_dir() / 'libcuda.so.1', check: true)

alias_target('debugger', debugger_library)
