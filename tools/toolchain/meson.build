# Finds the CUDA toolkit and chooses the options of every nvcc call.
#
# nvcc is driven directly, not through Meson's CUDA language, because the runner compiles a
# learner's file with the very same options outside Meson.

nvcc = find_program(get_option('nvcc'))

nvcc_banner = run_command(nvcc, '--version', check: true).stdout()
cuda_version = nvcc_banner.split('release ')[1].split(',')[0]
if cuda_version.version_compare('<12.0')
  error('CUDA 12.0 or newer is needed, but nvcc is @0@.'.format(cuda_version))
endif

# nvcc may be a link or a wrapper script, so ask it where its toolkit is.
nvcc_plan = run_command(nvcc, '--dryrun', '-ccbin', cpp.cmd_array()[-1], '-x', 'cu', '-E', '/dev/null', check: true)
cuda_prefixes = []
cuda_bin_dir = fs.parent(nvcc.full_path())
foreach line : nvcc_plan.stderr().split('\n')
  if line.startswith('#$ _HERE_=')
    cuda_bin_dir = line.split('_HERE_=')[1]
  endif
  if line.startswith('#$ INCLUDES="-I')
    cuda_prefixes += fs.parent(line.split('"')[1].substring(2))
  endif
endforeach
cuda_prefix = ''
foreach prefix : cuda_prefixes + ['/usr']
  if cuda_prefix == '' and fs.is_file(prefix / 'include/cuda_runtime_api.h')
    cuda_prefix = prefix
  endif
endforeach
if cuda_prefix == ''
  error('nvcc was found, but not the CUDA runtime headers. Run ./course doctor.')
endif

cuda_include_dir = cuda_prefix / 'include'
cuda_library_dir = ''
foreach dir : ['lib64', 'lib', 'lib' / host_machine.cpu_family() + '-linux-gnu']
  if cuda_library_dir == '' and fs.exists(cuda_prefix / dir / 'libcudart.so')
    cuda_library_dir = cuda_prefix / dir
  endif
endforeach
if cuda_library_dir == ''
  error('libcudart.so is missing from @0@. Run ./course doctor.'.format(cuda_prefix))
endif

cuda_headers_dep = declare_dependency(compile_args: ['-isystem', cuda_include_dir])
cudart_dep = declare_dependency(
  dependencies: [cuda_headers_dep, cpp.find_library('cudart', dirs: cuda_library_dir, static: false)],
)

gpu_archs = get_option('gpu_archs')
if gpu_archs == ['native']
  gpu_archs = run_command(files('../gpu-archs'), nvcc.full_path(), check: true).stdout().strip().split(',')
endif

# Native code for each GPU, and PTX for those that come later.
nvcc_arch_flags = []
has_code_for_hopper = false
foreach arch : gpu_archs
  nvcc_arch_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  nvcc_arch_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)
  has_code_for_hopper = has_code_for_hopper or arch.to_int() <= 90
endforeach
# For an exercise that needs Hopper alone, the simulator presents one, and loads the test's kernels too.
if not has_code_for_hopper
  nvcc_arch_flags += '-gencode=arch=compute_90,code=compute_90'
endif

nvcc_flags = [
  '-ccbin', cpp.cmd_array()[-1],
  '-std=c++20',
  '--extended-lambda',
  '--expt-relaxed-constexpr',
  '-O3',
  '-lineinfo',
  '--no-compress',
  '-cudart=shared',
  '-Xcompiler=-fPIC,-Wall',
  # These let the simulator name the host's line. A call that became a jump would have none.
  # addr2line 2.40 takes some lines of DWARF 5 for those of another file.
  '-Xcompiler=-gdwarf-4,-g1,-fno-optimize-sibling-calls',
  '-Xlinker=--enable-new-dtags',
]
nvcc_werror_flags = get_option('werror') ? ['-Werror=all-warnings', '-Xcompiler=-Werror'] : []

# Each compiles a .cu file of the project itself into an object for a C++ target.
nvcc_object_flags = nvcc_flags + nvcc_werror_flags + [
  '-I@SOURCE_DIR@/common',
  '-MD', '-MF', '@DEPFILE@',
  '-c', '@INPUT@',
  '-o', '@OUTPUT@',
]
nvcc_object = generator(nvcc, output: '@BASENAME@.o', depfile: '@BASENAME@.d', arguments: nvcc_object_flags + nvcc_arch_flags)
nvcc_hopper_object = generator(
  nvcc,
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  arguments: nvcc_object_flags + ['-gencode=arch=compute_90a,code=[sm_90a,compute_90a]'],
)

# Where tools/fetch links the parts that the toolkit lacks.
vendor_prefix = meson.project_build_root() / 'vendor-' + cuda_version

fetched_libraries = []
foreach line : fs.read('libraries.txt').strip().split('\n')
  if not line.startswith('#')
    fetched_libraries += '"@0@"'.format(line.split('|')[0])
  endif
endforeach
