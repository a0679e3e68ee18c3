// Finds the driver's functions by name and CUDA version.
#include <dlfcn.h>

#include <string_view>

#include "sim/runtime/driver.hpp"

using namespace sim;

namespace {

struct Signature {
  const char* name;
  int since;
};

constexpr Signature kSignatures[] = {
#include "driver_versions.inc"
};

/// Asks this library alone, since others may define the same name.
void* own_function(const std::string& name) {
  Dl_info self{};
  dladdr(kSignatures, &self);
  return dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name.c_str());
}

/// The nth signature of a function is exported as NAME_vN.
CUdriverProcAddressQueryResult look_up(std::string_view name, int version, void*& function) {
  int known = 0, old_enough = 0;
  for (const Signature& signature : kSignatures) {
    if (signature.name != name) continue;
    ++known;
    old_enough += signature.since <= version;
  }
  function = old_enough == 0
                 ? nullptr
                 : own_function(std::string(name) +
                                (old_enough > 1 ? "_v" + std::to_string(old_enough) : ""));
  if (function) return CU_GET_PROC_ADDRESS_SUCCESS;
  return known > 0 && old_enough == 0 ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                      : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

template <class Status>
cudaError_t get_entry_point(const char* name, void** function, int version, Status* status) {
  if (!name || !function || version > CUDA_VERSION) return cudaErrorInvalidValue;
  const auto outcome = static_cast<Status>(look_up(name, version, *function));
  if (status) *status = outcome;
  return cudaSuccess;
}

cudaError_t get_for_runtime(const char* name, void** function, int version,
                            cudaDriverEntryPointQueryResult* status) {
  use_some_context();
  const cudaError_t error = get_entry_point(name, function, version, status);
  return error == cudaSuccess ? error : fail({error});
}

}  // namespace

extern "C" {

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t,
                          CUdriverProcAddressQueryResult* status) {
  return driver_error(get_entry_point(name, function, version, status));
}

/// The way into the driver for NVIDIA's own libraries. Its compilers only want a cache, and do
/// without.
CUresult cuGetExportTable(const void**, const CUuuid*) {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  const std::string_view path = caller.dli_fname ? caller.dli_fname : "";
  const std::string name(path.substr(path.rfind('/') + 1));
  if (name.starts_with("libnvrtc") || name.starts_with("libnvJitLink"))
    return CUDA_ERROR_NOT_SUPPORTED;
  return driver_error(refuse("the closed code in " + name + ", which needs the real driver"));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult* status) {
  return get_for_runtime(name, function, CUDART_VERSION, status);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult* status) {
  return get_for_runtime(name, function, static_cast<int>(version), status);
}
#endif

}  // extern "C"
