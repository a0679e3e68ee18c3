# The simulator: a stand-in for libcudart and libcuda that executes PTX on the CPU. See docs/simulator.md.

sim_cuda_major = cuda_version.split('.')[0]

sim_error_table = custom_target(
  output: 'error_table.inc',
  command: executable(
    'make-error-table',
    'runtime/make_error_table.cpp',
    dependencies: cudart_dep,
    build_rpath: cuda_library_dir,
  ),
  capture: true,
)

sim_exports = custom_target(
  output: ['unimplemented.cpp', 'exports.ld'],
  command: [
    find_program('runtime/make-exports'),
    find_program('nm'),
    cuda_library_dir / 'libcudart.so',
    cuda_include_dir,
    sim_cuda_major,
    '@OUTPUT0@',
    '@OUTPUT1@',
  ],
)

sim_driver_tables = custom_target(
  output: ['driver_errors.inc', 'driver_versions.inc'],
  command: [find_program('runtime/make-driver-tables'), cuda_include_dir, '@OUTPUT0@', '@OUTPUT1@'],
)

# Contracting a * b + c would change the results of instructions.
sim_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math', '-DSIM_CUDA_INCLUDE_DIR="@0@"'.format(cuda_include_dir)]
foreach tool : ['addr2line', 'objdump']
  sim_args += '-DSIM_@0@="@1@"'.format(tool.to_upper(), find_program(tool).full_path())
endforeach

# A warp's 32 lanes run several times faster with AVX2, so it is used if this processor has it.
# AVX-512 gains nothing more.
sim_vector_args = []
if host_machine.cpu_family() == 'x86_64' and cpp.get_define('__AVX2__', args: '-march=native') != ''
  sim_vector_args = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt']
  sim_args += '-DSIM_NEEDS_AVX2'
  # g++ would otherwise clear small structs with `rep stos`, which is slow to start.
  sim_vector_args += cpp.get_supported_arguments('-mtune=znver2')
endif

# What runs for each instruction.
sim_hot_sources = files(
  'decode/special_registers.cpp',
  'instructions/async_copy.cpp',
  'instructions/atomic.cpp',
  'instructions/bits.cpp',
  'instructions/builtins.cpp',
  'instructions/bulk_copy.cpp',
  'instructions/bulk_transfer.cpp',
  'instructions/cluster.cpp',
  'instructions/dependent_launch.cpp',
  'instructions/compare.cpp',
  'instructions/control.cpp',
  'instructions/convert.cpp',
  'instructions/device_runtime.cpp',
  'instructions/families.cpp',
  'instructions/half.cpp',
  'instructions/integer.cpp',
  'instructions/matrix.cpp',
  'instructions/matrix_descriptor.cpp',
  'instructions/matrix_fragment.cpp',
  'instructions/matrix_memory.cpp',
  'instructions/matrix_product.cpp',
  'instructions/matrix_registers.cpp',
  'instructions/mbarrier.cpp',
  'instructions/memory.cpp',
  'instructions/move.cpp',
  'instructions/printf.cpp',
  'instructions/real.cpp',
  'instructions/surface.cpp',
  'instructions/tensor_box.cpp',
  'instructions/texture.cpp',
  'instructions/texture_sampling.cpp',
  'instructions/video.cpp',
  'instructions/warp_level.cpp',
  'instructions/wgmma.cpp',
  'machine/block.cpp',
  'machine/block_barriers.cpp',
  'machine/claims.cpp',
  'machine/cluster.cpp',
  'machine/collective.cpp',
  'machine/delayed_writes.cpp',
  'machine/device.cpp',
  'machine/exploration.cpp',
  'machine/grid.cpp',
  'machine/ration.cpp',
  'machine/request.cpp',
  'machine/scheduler.cpp',
  'machine/timeline.cpp',
  'machine/turns.cpp',
  'machine/undefined.cpp',
  'machine/value_notes.cpp',
  'machine/warp.cpp',
  'machine/warp_calls.cpp',
  'machine/warpgroup.cpp',
  'machine/watchdog.cpp',
  'machine/wgmma_registers.cpp',
  'machine/worker.cpp',
  'memory/clock.cpp',
  'memory/global_memory.cpp',
  'memory/history.cpp',
  'memory/region.cpp',
  'observers/block_lifetime.cpp',
  'observers/exact_writes.cpp',
  'observers/far_end.cpp',
  'observers/grid_survey.cpp',
  'observers/guesser.cpp',
  'observers/idle_pass.cpp',
  'observers/input_sweeps.cpp',
  'observers/host_race_checker.cpp',
  'observers/last_arrival.cpp',
  'observers/open_barrier.cpp',
  'observers/ordering.cpp',
  'observers/proxy_fences.cpp',
  'observers/race_checker.cpp',
  'observers/races.cpp',
  'observers/sample_log.cpp',
  'observers/short_pass.cpp',
  'observers/slot_leaper.cpp',
  'observers/ticket_leaper.cpp',
  'observers/stream_checker.cpp',
  'observers/transfer_races.cpp',
  'observers/work_counter.cpp',
  'program/float_formats.cpp',
  'program/updates.cpp',
  'report/traffic.cpp',
)

# What runs once for a kernel, a launch or a finding.
sim_cold_sources = [sim_error_table] + files(
  'decode/decoder.cpp',
  'decode/kernel_builder.cpp',
  'decode/module.cpp',
  'decode/routine_builder.cpp',
  'decode/source_map.cpp',
  'machine/deadlock.cpp',
  'machine/error_text.cpp',
  'machine/launch_rules.cpp',
  'machine/model.cpp',
  'machine/request_messages.cpp',
  'machine/request_staging.cpp',
  'machine/speculation.cpp',
  'machine/undefined_messages.cpp',
  'memory/declarations.cpp',
  'memory/local_variables.cpp',
  'observers/partial_results.cpp',
  'observers/progress.cpp',
  'observers/race_messages.cpp',
  'program/address_analysis.cpp',
  'program/communication.cpp',
  'program/control_flow.cpp',
  'program/locks.cpp',
  'program/steering.cpp',
  'program/tested_load.cpp',
  'program/uniform_values.cpp',
  'program/unoptimised.cpp',
  'program/unset_registers.cpp',
  'report/report.cpp',
  'report/report_json.cpp',
)

sim_options = {
  'cpp_args': sim_args,
  'dependencies': [cuda_headers_dep, json_dep, dl_dep, threads_dep],
  'include_directories': common_include,
}
sim_cold = static_library(
  'sim-cold',
  sim_driver_tables,
  sim_cold_sources,
  'runtime/api_array.cpp',
  'runtime/api_attributes.cpp',
  'runtime/api_capture.cpp',
  'runtime/api_copy.cpp',
  'runtime/api_device.cpp',
  'runtime/api_graph.cpp',
  'runtime/api_graph_edges.cpp',
  'runtime/api_graph_nodes.cpp',
  'runtime/api_graph_special.cpp',
  'runtime/api_kernel.cpp',
  'runtime/api_launch.cpp',
  'runtime/api_library.cpp',
  'runtime/api_memory.cpp',
  'runtime/api_one_device.cpp',
  'runtime/api_stream.cpp',
  'runtime/api_texture.cpp',
  'runtime/binutils.cpp',
  'runtime/context.cpp',
  'runtime/control.cpp',
  'runtime/copy_order.cpp',
  'runtime/driver_device.cpp',
  'runtime/driver_memory.cpp',
  'runtime/driver_module.cpp',
  'runtime/driver_stream.cpp',
  'runtime/driver_tensor_map.cpp',
  'runtime/driver_texture.cpp',
  'runtime/entry_points.cpp',
  'runtime/failed_calls.cpp',
  'runtime/file_access.cpp',
  'runtime/graph.cpp',
  'runtime/graph_launch.cpp',
  'runtime/graph_memory.cpp',
  'runtime/host_access.cpp',
  'runtime/large_call.cpp',
  'runtime/library_calls.cpp',
  'runtime/host_stack.cpp',
  'runtime/memory_pools.cpp',
  'runtime/missing_waits.cpp',
  'runtime/nvrtc_cubins.cpp',
  'runtime/page_watch.cpp',
  'runtime/pointer_faults.cpp',
  'runtime/registry.cpp',
  'runtime/runtime.cpp',
  'runtime/settings.cpp',
  'runtime/streams.cpp',
  'runtime/transfers.cpp',
  kwargs: sim_options,
  override_options: lightly_optimised,
)

sim_timing = static_library(
  'sim-timing',
  'timing/block_clock.cpp',
  'timing/call_time.cpp',
  'timing/costs.cpp',
  'timing/estimator.cpp',
  'timing/global_traffic.cpp',
  'timing/hooks.cpp',
  'timing/launch_time.cpp',
  kwargs: sim_options,
  override_options: ['optimization=1'],
)

# Weak stand-ins for every function, which the real ones replace. They cannot share a file.
sim_stubs = static_library('sim-stubs', sim_exports[0], override_options: unoptimised)

# The optimised code comes first, so that the linker takes its copies of inline functions.
# -Bsymbolic keeps calls between API functions away from anything that interposes them. With its
# own copy of libstdc++, the library loads into programs that another compiler built.
sim_linking = {
  'gnu_symbol_visibility': 'hidden',
  'link_whole': [sim_cold, sim_timing, sim_stubs],
  'link_with': ptx_library,
  'link_args': [sim_exports[1].full_path(), '-Wl,-Bsymbolic,-z,nodelete', cpp.get_supported_link_arguments('-static-libstdc++')],
  'link_depends': sim_exports[1],
  'soversion': sim_cuda_major,
}
sim_hot_options = sim_options + {'cpp_args': sim_args + sim_vector_args}
sim_library = shared_library('cudart', sim_hot_sources, kwargs: sim_hot_options + sim_linking)

# The same library is the driver. The loader sees that both names are one file, and loads it once.
run_command('ln', '-sfn', fs.name(sim_library.full_path()), meson.current_build_dir() / 'libcuda.so.1', check: true)

alias_target('simulator', sim_library)

subdir('libraries')
