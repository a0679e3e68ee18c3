project(
  'kernelcraft',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.4.1',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'b_ndebug=true',
    'warning_level=2',
    'optimization=2',
    # Most of a file's time goes into its headers, so each target is compiled as one file.
    'unity=on',
    'unity_size=1000',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

# g++ collects its garbage from 256 MB on. Waiting until 768 MB saves a tenth of the first build.
if cpp.get_id() == 'gcc'
  add_project_arguments('--param=ggc-min-heapsize=393216', language: 'cpp')
endif

# LD_LIBRARY_PATH selects the simulator, and only a run path of the newer kind gives way to it.
add_project_link_arguments('-Wl,--enable-new-dtags', language: 'cpp')

catch2_dep = dependency('catch2', version: '>=3.3', include_type: 'system')
catch2_main_dep = dependency('catch2-with-main', version: '>=3.3', include_type: 'system')
cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system')
fmt_dep = dependency('fmt', version: '>=9', include_type: 'system')
json_dep = dependency('nlohmann_json', version: '>=3.10', include_type: 'system')
codec_dep = dependency('ffnvcodec', version: '>=12.1', include_type: 'system')
threads_dep = dependency('threads')
dl_dep = dependency('dl')

# Only the commands for a class need libarchive and ICU. Without them those are left out.
archive_prefix = get_option('libarchive')
archive_libraries = []
foreach library, header : {'archive': 'archive.h', 'icui18n': 'unicode/utrans.h', 'icuuc': 'unicode/ustring.h'}
  archive_libraries += cpp.find_library(
    library,
    dirs: archive_prefix == '' ? [] : archive_prefix / 'lib',
    has_headers: archive_prefix == '' ? header : [],
    required: false,
    disabler: true,
  )
endforeach
# ICU's functions carry its version in their names, so the system's headers must not come first.
archive_dep = declare_dependency(
  compile_args: archive_prefix == '' ? [] : ['-isystem', archive_prefix / 'include'],
  dependencies: archive_libraries,
)

# Some packages of toml++ have no pkg-config file, and keep it beside the other libraries.
toml_dep = dependency('tomlplusplus', method: 'pkg-config', required: false, include_type: 'system')
if not toml_dep.found()
  toml_dep = cli11_dep.partial_dependency(compile_args: true)
  cpp.has_header('toml++/toml.h', dependencies: toml_dep, required: true)
endif
# With its default of 256, values that each have a long dotted key could overflow the stack.
toml_dep = declare_dependency(dependencies: toml_dep, compile_args: '-DTOML_MAX_NESTED_VALUES=16')

# For code that takes far longer to optimise than it ever runs.
unoptimised = ['optimization=0']
# For code that runs for each call or launch. Inlining leaves less to compile, so it costs little more.
lightly_optimised = ['optimization=g']

subdir('tools/toolchain')
subdir('common')

# The programs stand at the top of the build folder, beside the description that they read.
cli = executable('kernelcraft', cli_sources, dependencies: [learner_dep, cli11_dep], override_options: unoptimised)
teach = executable('kernelcraft-teach', teach_sources, dependencies: [classroom_dep, cli11_dep], override_options: unoptimised)
selftest = executable('kernelcraft-selftest', selftest_sources, dependencies: [selftest_dep, cli11_dep], override_options: unoptimised)
module_builder = executable('build-module', module_builder_sources, dependencies: judge_dep, override_options: unoptimised)
gpu_probe = executable('gpu-probe', gpu_probe_sources, dependencies: harness_dep, override_options: unoptimised)

# What every verdict needs, so that the launcher can build it in one go.
alias_target('verdicts', cli, module_builder, gpu_probe, harness_library, harness_main, sim_library)

# Lists are joined by newlines, because this data cannot hold arrays.
course_description = configure_file(
  output: 'course.json',
  output_format: 'json',
  configuration: {
    'root': meson.project_source_root(),
    'version': meson.project_version(),
    'meson': find_program('meson').full_path(),
    'ninja': find_program('ninja', 'ninja-build').full_path(),
    'nvcc': nvcc.full_path(),
    'nvcc_flags': '\n'.join(nvcc_flags),
    'cuda_version': cuda_version,
    'architectures': '\n'.join(gpu_archs),
    'werror_flags': '\n'.join(nvcc_werror_flags),
    'cuda_bin_dir': cuda_bin_dir,
    'cuda_include_dir': cuda_include_dir,
    'cuda_library_dir': cuda_library_dir,
    'vendor_prefix': vendor_prefix,
    'codec_include_dir': codec_dep.get_variable('prefix').replace('\\', '') / 'include',
  },
)

subdir('chapters')
subdir('tests')

meson.add_dist_script('tools/keep-starters')
