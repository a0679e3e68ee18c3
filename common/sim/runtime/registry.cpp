#include "sim/runtime/registry.hpp"

#include <cuda_runtime_api.h>
#include <fatbinary_section.h>

#include <algorithm>

#include "ptx/elf.hpp"
#include "ptx/text.hpp"
#include "sim/instructions/families.hpp"
#include "sim/runtime/api_error.hpp"
#include "sim/runtime/nvrtc_cubins.hpp"
#include "sim/runtime/pointer_faults.hpp"

namespace sim {
namespace {

using ptx::Image;

constexpr const char* kFatbinMagic = "\x50\xed\x55\xba";
constexpr const char* kWrapperMagic = "\xb1\x43\x62\x46";

bool runs_on(int capability, int architecture, bool is_specific) {
  return is_specific ? architecture == capability : architecture <= capability;
}

/// The readable image that is closest to `capability`, or without one the newest.
std::optional<Image> best_image(const void* fatbin, Image::Kind kind,
                                std::optional<int> capability) {
  const auto rank = [](const Image& image) {
    return std::pair(image.architecture, image.is_specific);
  };
  std::optional<Image> best;
  for (const Image& image : ptx::read_fatbin(ptx::fatbin_at(fatbin))) {
    if (image.kind != kind || image.compressed) continue;
    if (capability && !runs_on(*capability, image.architecture, image.is_specific)) continue;
    if (!best || rank(image) > rank(*best)) best = image;
  }
  return best;
}

/// ptxas takes wgmma for sm_90a alone, and setmaxnreg not for sm_90 or older.
bool suits_target(const ptx::Statement& statement, const ptx::Unit& unit) {
  if (statement.opcode == "wgmma") return unit.architecture == 90 && unit.is_specific;
  return statement.opcode != "setmaxnreg" || unit.is_specific || unit.architecture > 90;
}

/// PTX runs on its own architecture and later ones, a cubin only within its major version.
bool fits(const Image& image, int capability) {
  return runs_on(capability, image.architecture, image.is_specific) &&
         (image.kind != Image::Kind::Cubin || image.architecture / 10 == capability / 10);
}

Image cubin_at(const void* start) {
  const int architecture = ptx::architecture_of_cubin(start);
  require(architecture != 0, cudaErrorInvalidKernelImage);
  return {Image::Kind::Cubin, architecture, false, false, {}};
}

void require_fit(const Binary& binary, const Module& module, int capability) {
  for (const Symbol& symbol : module.symbols()) {
    const ptx::Unit& unit = *symbol.unit;
    const bool runs = runs_on(capability, unit.architecture, unit.is_specific);
    require(runs, binary.cubin.empty() ? cudaErrorInvalidPtx : cudaErrorNoKernelImageForDevice);
    if (!symbol.function) continue;
    for (const ptx::Statement& statement : symbol.function->statements)
      require(suits_target(statement, unit), cudaErrorInvalidPtx);
  }
}

}  // namespace

Binary& Registry::add_binary(const void* wrapper_address) {
  const auto& wrapper = *static_cast<const __fatBinC_Wrapper_t*>(wrapper_address);
  Binary& binary = binaries_.emplace_back();
  binary.linked_fatbin = wrapper.data;
  if (wrapper.version == FATBINC_LINK_VERSION) {
    // Linking leaves only machine code. The PTX is in the objects that went in.
    for (auto* const* next = static_cast<void* const*>(wrapper.filename_or_fatbins); *next;
         ++next) {
      binary.fatbins.push_back(*next);
    }
  } else {
    binary.fatbins.push_back(wrapper.data);
  }
  try {
    for (const void* fatbin : binary.fatbins) {
      const auto image = best_image(fatbin, Image::Kind::Ptx, capability_);
      if (image && image->architecture > device_.model.capability)
        device_.model = device_.model.with_capability(image->architecture);
    }
  } catch (const Unsupported&) {
    return binary;  // load() says what is wrong, if the code is ever wanted.
  }
  return binary;
}

void Registry::remove_binary(const Binary& binary) {
  std::erase_if(names_, [&](const auto& entry) { return entry.second.binary == &binary; });

  binaries_.remove_if([&](const Binary& other) { return &other == &binary; });
}

void Registry::add_name(Binary& binary, const void* host_address, const char* name) {
  names_.try_emplace(host_address, Name{&binary, name});
}

Binary& Registry::load_image(const void* image) {
  require(image != nullptr);
  Binary binary;
  const auto starts_with = [&](const char* magic) {
    return std::strncmp(static_cast<const char*>(image), magic, 4) == 0;
  };
  const auto fits_here = [&](const Image& each) { return fits(each, device_.model.capability); };
  if (starts_with(kWrapperMagic)) image = static_cast<const __fatBinC_Wrapper_t*>(image)->data;
  if (starts_with(kFatbinMagic)) {
    binary.image = ptx::fatbin_at(image);
    require(std::ranges::any_of(ptx::read_fatbin(binary.image), fits_here),
            cudaErrorNoKernelImageForDevice);
  } else if (starts_with(ELFMAG)) {
    require(fits_here(cubin_at(image)), cudaErrorNoKernelImageForDevice);
    const auto compiled = find_nvrtc_cubin(image);
    if (!compiled) unsupported("a cubin, which holds no PTX; load PTX or a fatbin with it");
    binary.ptx = compiled->ptx;
    binary.cubin = compiled->cubin;
  } else {
    binary.ptx = static_cast<const char*>(image);
    require(binary.ptx.find(".version") != std::string::npos, cudaErrorInvalidKernelImage);
  }
  Binary& added = binaries_.emplace_back(std::move(binary));
  if (!added.image.empty()) added.fatbins = {added.linked_fatbin = added.image.data()};
  try {
    require_fit(added, load(added), device_.model.capability);
  } catch (...) {
    remove_binary(added);
    throw;
  }
  device_.report.note_module_load();
  return added;
}

Binary& Registry::loaded_image(const void* handle) {
  for (Binary& binary : binaries_) {
    if (&binary == handle && binary.module) return binary;
  }
  throw ApiError{cudaErrorInvalidResourceHandle};
}

const void* Registry::kernel_handle(Binary& binary, const char* name) {
  require(name != nullptr);
  const Symbol* found = binary.module->find(name);
  require(found && found->function && found->function->is_kernel, cudaErrorSymbolNotFound,
          "The module has no kernel \"", name,
          "\". A kernel's name is mangled unless it is declared extern \"C\".");
  const void* handle = &*binary.kernel_names.emplace(name).first;
  add_name(binary, handle, name);
  return handle;
}

Module& Registry::load(Binary& binary) {
  if (binary.module) return *binary.module;
  std::vector<std::string_view> texts;
  if (!binary.ptx.empty()) texts.push_back(binary.ptx);
  for (const void* fatbin : binary.fatbins) {
    if (const auto image = best_image(fatbin, Image::Kind::Ptx, device_.model.capability)) {
      texts.push_back(image->contents);
    } else if (best_image(fatbin, Image::Kind::Ptx, std::nullopt)) {
      reject(cudaErrorNoKernelImageForDevice,
             "The device code was compiled for another GPU than this one, of compute capability ",
             device_.model.capability / 10, ".", device_.model.capability % 10, ".");
    }
  }
  if (texts.empty()) {
    unsupported(
        "device code without readable PTX; compile with --no-compress and a compute_XX target");
  }
  const auto cubin = binary.linked_fatbin ? best_image(binary.linked_fatbin, Image::Kind::Cubin,
                                                       device_.model.capability)
                                          : std::nullopt;
  binary.module = std::make_unique<Module>(texts, cubin ? cubin->contents : binary.cubin,
                                           device_.memory, device_.report, decode_operation);
  for (const auto& [pointer, name] : binary.managed_variables) {
    if (const Symbol* found = binary.module->find(name))
      *pointer = reinterpret_cast<void*>(found->address);
  }
  return *binary.module;
}

const Symbol& Registry::symbol(const Name& name) {
  const Symbol* found = load(*name.binary).find(name.text);
  if (!found)
    unsupported("'", readable_name(name.text), "', for which the program holds no readable PTX");
  return *found;
}

Kernel& Registry::kernel(const void* host_address) {
  const auto name = names_.find(host_address);
  require(name != names_.end(),
          CUDART_VERSION < 13000 ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle,
          "The function is no kernel of this program.");
  const Symbol& entry = symbol(name->second);
  require(entry.function != nullptr, cudaErrorInvalidDeviceFunction);
  return name->second.binary->module->kernel(entry);
}

Region& Registry::variable(const void* host_address) {
  const auto name = names_.find(host_address);
  // Managed variables are named by their own address.
  Region* region = device_.memory.find(name == names_.end() ? reinterpret_cast<u64>(host_address)
                                                            : symbol(name->second).address);
  if (!region || region->name.empty() || (name == names_.end() && !region->host_can_access())) {
    reject(cudaErrorInvalidSymbol,
           why_no_symbol(device_.memory, reinterpret_cast<u64>(host_address)));
  }
  return *region;
}

std::string Registry::name_at(u64 host_address) const {
  const auto name = names_.find(reinterpret_cast<const void*>(host_address));
  return name == names_.end() ? "" : readable_name(name->second.text);
}

void Registry::reset_variables() {
  for (Binary& binary : binaries_) {
    if (binary.module) binary.module->initialize_variables();
  }
}

}  // namespace sim
