// Device code that a program loads while it runs. The driver's modules are the same thing.
#include <fstream>
#include <sstream>

#include "sim/runtime/driver.hpp"
#include "sim/runtime/runtime.hpp"

namespace sim {

cudaError_t load_library(void** library, const void* image) {
  return api([&](Runtime& runtime) {
    require(library != nullptr);
    *library = &runtime.registry.load_image(image);
  });
}

cudaError_t load_library_file(void** library, const char* path) {
  if (!path) return fail({cudaErrorInvalidValue});
  const std::ifstream file(path, std::ios::binary);
  if (!file) return fail({cudaErrorFileNotFound, text("It cannot open ", path, ".")});
  std::ostringstream contents;
  contents << file.rdbuf();
  return load_library(library, contents.str().c_str());
}

cudaError_t unload_library(const void* library) {
  return api([&](Runtime& runtime) {
    runtime.finish(nullptr);
    runtime.registry.remove_binary(runtime.registry.loaded_image(library));
  });
}

cudaError_t find_kernel(void** kernel, const void* library, const char* name) {
  return api([&](Runtime& runtime) {
    Registry& registry = runtime.registry;
    give(kernel, const_cast<void*>(registry.kernel_handle(registry.loaded_image(library), name)));
  });
}

cudaError_t find_variable(void** address, std::size_t* bytes, const void* library,
                          const char* name) {
  return api([&](Runtime& runtime) {
    require(name != nullptr);
    const Symbol* symbol = runtime.registry.loaded_image(library).module->find(name);
    require(symbol && symbol->variable && symbol->address != 0, cudaErrorSymbolNotFound);
    if (address) *address = pointer_to(symbol->address);
    if (bytes) *bytes = symbol->variable->bytes;
  });
}

cudaError_t launch_packed(const cudaLaunchConfig_t& config, const void* handle, void* buffer,
                          std::size_t bytes) {
  std::vector<void*> arguments;
  const cudaError_t error = api([&](Runtime& runtime) {
    const Kernel& kernel = runtime.registry.kernel(handle);
    require(bytes >= kernel.parameter_bytes, cudaErrorLaunchOutOfResources);
    for (const Extent& parameter : kernel.parameters)
      arguments.push_back(static_cast<u8*>(buffer) + parameter.offset);
  });
  return error != cudaSuccess ? error : cudaLaunchKernelExC(&config, handle, arguments.data());
}

}  // namespace sim

#if CUDART_VERSION >= 12080
using namespace sim;

extern "C" {

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  return load_library(reinterpret_cast<void**>(library), image);
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*,
                                    void**, unsigned, cudaLibraryOption*, void**, unsigned) {
  return load_library_file(reinterpret_cast<void**>(library), path);
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return unload_library(library); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return find_kernel(reinterpret_cast<void**>(kernel), library, name);
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return find_variable(address, bytes, library, name);
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return find_variable(address, bytes, library, name);
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int) {
  return cudaFuncSetAttribute(kernel, attribute, value);
}

}  // extern "C"
#endif
