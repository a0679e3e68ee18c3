// Registration of device code, and kernel launches.
#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

namespace sim {

Work make_launch(Runtime& runtime, const void* function, dim3 grid, dim3 block, void** arguments,
                 std::size_t shared_bytes, bool cooperative, std::optional<Dim3> cluster) {
  const Kernel& kernel = runtime.registry.kernel(function);
  Launch launch{&kernel,
                {grid.x, grid.y, grid.z},
                {block.x, block.y, block.z},
                shared_bytes,
                cooperative,
                std::vector<u8>(kernel.parameter_bytes),
                cluster};
  if (auto refusal = runtime.device.model.refusal_of(launch)) {
    // CUDA 13 changed this code for launches from the host only.
    if (CUDART_VERSION >= 13000 && refusal->code == cudaErrorInvalidConfiguration)
      refusal->code = cudaErrorInvalidValue;
    throw ApiError{refusal->code, refusal->reason};
  }
  require(arguments || kernel.parameters.empty());
  for (const Extent& parameter : kernel.parameters) {
    std::memcpy(launch.parameters.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  watch_for_host_access();
  runtime.unreviewed_kernels.insert(kernel.name);
  return {.launch = std::move(launch), .function = function};
}

std::optional<Dim3> cluster_in(const cudaLaunchConfig_t& config) {
  for (unsigned index = 0; index < config.numAttrs; ++index) {
    if (config.attrs[index].id != cudaLaunchAttributeClusterDimension) continue;
    const auto& cluster = config.attrs[index].val.clusterDim;
    if ((cluster.x | cluster.y | cluster.z) != 0) return Dim3{cluster.x, cluster.y, cluster.z};
  }
  return std::nullopt;
}

namespace {

/// What stands between <<< and >>>. The arguments may launch kernels themselves, hence a stack.
struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  const void* return_address = nullptr;
};
constexpr std::size_t kMaxNesting = 16;
thread_local std::array<Configuration, kMaxNesting> configurations;
thread_local std::size_t nesting = 0;
/// Of the configuration that a kernel's stub has taken, and is about to launch with.
thread_local const void* launching_from = nullptr;

/// `make` gives the work.
template <class Make>
cudaError_t queue_launch(const void* function, cudaStream_t handle, Make make) {
  const void* const from = std::exchange(launching_from, nullptr);
  return api([&](Runtime& runtime) {
    try {
      runtime.enqueue(handle, make(runtime));
    } catch (ApiError& error) {
      const std::string kernel = runtime.registry.name_at(address_of(function));
      if (from) error.subject = kernel.empty() ? "A launch" : "The launch of " + kernel;
      error.launched_from = from;
      throw;
    }
    runtime.missing_waits.launched(runtime.streams.at(handle), from);
  });
}

cudaError_t queue_launch(const void* function, dim3 grid, dim3 block, void** arguments,
                         size_t shared_bytes, cudaStream_t stream, bool cooperative = false) {
  return queue_launch(function, stream, [&](Runtime& runtime) {
    return make_launch(runtime, function, grid, block, arguments, shared_bytes, cooperative);
  });
}

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

}  // namespace
}  // namespace sim

using namespace sim;

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's generated code calls these names.
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  Binary* binary = nullptr;
  api_despite_fault([&](Runtime& runtime) { binary = &runtime.registry.add_binary(wrapper); });
  return reinterpret_cast<void**>(binary);
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void** handle) {
  api_despite_fault([&](Runtime& runtime) {
    runtime.missing_waits.note_unfinished();
    runtime.finish(nullptr);
    runtime.registry.remove_binary(binary_of(handle));
  });
}

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  api_despite_fault(
      [&](Runtime& runtime) { runtime.registry.add_name(binary_of(handle), stub, name); });
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, size_t, int,
                       int) {
  api_despite_fault(
      [&](Runtime& runtime) { runtime.registry.add_name(binary_of(handle), shadow, name); });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* name, int, size_t,
                              int, int) {
  api_despite_fault(
      [&](Runtime&) { binary_of(handle).managed_variables.emplace_back(pointer, name); });
}

char __cudaInitModule(void** handle) {
  const cudaError_t error =
      api_despite_fault([&](Runtime& runtime) { runtime.registry.load(binary_of(handle)); });
  return error == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     CUstream_st* stream) {
  configurations[nesting++ % kMaxNesting] = {grid, block, shared_bytes, stream,
                                             __builtin_return_address(0)};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (nesting == 0) return last_error() = cudaErrorMissingConfiguration;
  const Configuration& top = configurations[--nesting % kMaxNesting];
  launching_from = top.return_address;
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

// A kernel's handle is simply the address of its host stub.
cudaError_t __cudaGetKernel(const void** handle, const void* stub) {
  *handle = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return queue_launch(handle, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return queue_launch(function, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return queue_launch(function, grid, block, arguments, shared_bytes, stream, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  if (!config) return fail({cudaErrorInvalidValue});
  return queue_launch(function, config->stream, [&](Runtime& runtime) {
    bool cooperative = false, may_start_early = false;
    for (unsigned index = 0; index < config->numAttrs; ++index) {
      const cudaLaunchAttribute& attribute = config->attrs[index];
      if (attribute.id == cudaLaunchAttributeCooperative)
        cooperative = attribute.val.cooperative != 0;
      if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization)
        may_start_early = attribute.val.programmaticStreamSerializationAllowed != 0;
      if (attribute.id == cudaLaunchAttributeProgrammaticEvent) unsupported("programmatic events");
    }
    Work work = make_launch(runtime, function, config->gridDim, config->blockDim, arguments,
                            config->dynamicSmemBytes, cooperative, cluster_in(*config));
    work.launch.may_start_early = may_start_early;
    return work;
  });
}

}  // extern "C"
