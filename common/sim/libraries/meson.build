# Stand-ins for the toolkit's closed libraries. Each is built when a program first needs it, by which
# time its headers have been fetched.

computed_on_host = {
  'cublas': files('blas_calls.cpp', 'blas_functions.cpp', 'blas_helpers.cpp', 'blas_product.cpp'),
  'curand': files('random.cpp'),
}

make_stand_in = find_program('make-stand-in')
stand_in_tools = [find_program('nm'), cpp.cmd_array(), cpp.get_supported_link_arguments('-static-libstdc++')]

foreach name : [
  'cublas', 'cublasLt', 'cudnn', 'cufft', 'cufftw', 'cufile', 'cupti', 'curand', 'cusolver', 'cusparse', 'nccl',
  'npp', 'nvjpeg',
]
  inputs = [sim_library]
  if name in computed_on_host
    inputs += static_library(
      name + '-on-host',
      computed_on_host[name],
      cpp_args: ['-idirafter', vendor_prefix / 'include', '-ftree-vectorize'],
      dependencies: cuda_headers_dep,
      include_directories: common_include,
      build_by_default: false,
    )
  endif
  alias_target(
    'simulator-' + name,
    custom_target(
      output: name + '.stamp',
      command: [
        make_stand_in,
        [name, cuda_library_dir, vendor_prefix / 'lib', fs.parent(sim_library.full_path()), '@OUTPUT@'],
        stand_in_tools,
        '--',
        inputs,
      ],
      build_by_default: false,
    ),
  )
endforeach
