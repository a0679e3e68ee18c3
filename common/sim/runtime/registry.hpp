// What programs register when they are loaded: their device code, kernels and variables.
#pragma once

#include <list>
#include <optional>
#include <set>

#include "sim/decode/module.hpp"
#include "sim/machine/device.hpp"

namespace sim {

/// The device code of one executable, shared library or loaded module. It is parsed when first
/// needed.
struct Binary {
  std::vector<const void*> fatbins;  ///< Of each translation unit.
  const void* linked_fatbin = nullptr;
  std::vector<std::pair<void**, std::string>> managed_variables;
  std::unique_ptr<Module> module;

  // For code that the program loads itself, and may free at once.
  std::string image;
  std::string ptx, cubin;                           ///< If the image is no fatbin.
  std::set<std::string, std::less<>> kernel_names;  ///< Their addresses are the kernels' handles.
};

class Registry {
 public:
  /// With no capability given, the device takes that of the newest PTX that is registered.
  Registry(Device& device, std::optional<int> capability)
      : device_(device), capability_(capability) {}

  Binary& add_binary(const void* wrapper);
  /// No work may be pending.
  void remove_binary(const Binary& binary);
  /// `host_address` is that of a kernel's host stub, or of a variable's host shadow.
  void add_name(Binary& binary, const void* host_address, const char* name);

  // These throw ApiError or Unsupported.
  /// `image` is PTX, a fatbin, or a cubin that NVRTC made in this process.
  Binary& load_image(const void* image);
  Binary& loaded_image(const void* handle);
  const void* kernel_handle(Binary& binary, const char* name);
  Module& load(Binary& binary);
  Kernel& kernel(const void* host_address);
  Region& variable(const void* host_address);

  /// Of the kernel or variable for which this host address stands, as the source spells it. Or
  /// empty.
  std::string name_at(u64 host_address) const;

  void reset_variables();

 private:
  struct Name {
    Binary* binary;
    std::string text;
  };

  const Symbol& symbol(const Name& name);

  Device& device_;
  std::optional<int> capability_;
  std::list<Binary> binaries_;
  std::unordered_map<const void*, Name> names_;
};

}  // namespace sim
