# It needs no other library, because the simulator takes it into programs that any compiler built.
ptx_sources = files(
  'elf.cpp',
  'fatbin.cpp',
  'lexer.cpp',
  'parser.cpp',
  'statements.cpp',
  'text.cpp',
  'types.cpp',
  'wrappers.cpp',
)
ptx_library = static_library('ptx', ptx_sources, include_directories: common_include, override_options: lightly_optimised)
ptx_dep = declare_dependency(link_with: ptx_library, include_directories: common_include)
