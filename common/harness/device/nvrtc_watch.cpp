#include "harness/nvrtc_watch.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include <fmt/format.h>

#include "base/text.hpp"
#include "harness/gpu.hpp"

namespace kernelcraft {
namespace {

struct NvrtcWatchState {
  int real_capability = 0;
  std::map<const void*, NvrtcImage> asked_for{};  // by program
  std::vector<NvrtcImage> fetched{};
};

std::mutex nvrtc_mutex;
std::optional<NvrtcWatchState> nvrtc_state;

// The simulator's, if it has one. NVRTC itself is private to the module that loaded it.
template <class Function>
Function* next_definition(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  if (found == nullptr) {
    const std::string library = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
    found = dlsym(dlopen(library.c_str(), RTLD_LAZY), name);
  }
  return reinterpret_cast<Function*>(found);
}

// Where the target starts in "-arch=sm_80", "--gpu-architecture compute_90a" or a bare "sm_80".
std::size_t target_in(std::string_view option) {
  for (const std::string_view name : {"-arch", "--gpu-architecture"}) {
    if (option.starts_with(name))
      return std::min(option.find_first_not_of("= ", name.size()), option.size());
  }
  return 0;
}

void retarget(const void* program, std::vector<std::string>& options) {
  const std::scoped_lock lock(nvrtc_mutex);
  if (!nvrtc_state) return;
  nvrtc_state->asked_for.erase(program);
  for (std::string& option : options) {
    const std::string_view whole = trim(option);
    const std::string_view target = whole.substr(target_in(whole));
    const bool is_native = target.starts_with("sm_");
    if (!is_native && !target.starts_with("compute_")) continue;
    std::string_view number = target.substr(target.find('_') + 1);
    if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
    if (number.size() < 2 || number.size() > 3 ||
        number.find_first_not_of("0123456789") != std::string::npos)
      continue;
    const int named = std::stoi(std::string(number));
    nvrtc_state->asked_for[program] = {std::string(target), named};
    // Older PTX runs as it is, also on a GPU that this NVRTC does not know.
    const int real = nvrtc_state->real_capability;
    option = fmt::format("{}{}", whole.substr(0, whole.rfind('_') + 1),
                         is_native ? real : std::min(named, real));
  }
}

void note_fetch(const void* program, bool is_cubin) {
  const std::scoped_lock lock(nvrtc_mutex);
  if (!nvrtc_state || !nvrtc_state->asked_for.contains(program)) return;
  nvrtc_state->fetched.emplace_back(nvrtc_state->asked_for.at(program)).is_cubin = is_cubin;
}

}  // namespace

bool NvrtcImage::runs_on(int gpu_capability) const {
  if (target.ends_with('a')) return capability == gpu_capability;
  const bool is_tied_to_major = is_cubin || target.ends_with('f');
  return capability <= gpu_capability &&
         (!is_tied_to_major || capability / 10 == gpu_capability / 10);
}

NvrtcWatch::NvrtcWatch() {
  const std::scoped_lock lock(nvrtc_mutex);
  nvrtc_state = NvrtcWatchState{gpu().capability};
}

NvrtcWatch::~NvrtcWatch() {
  const std::scoped_lock lock(nvrtc_mutex);
  nvrtc_state.reset();
}

std::vector<NvrtcImage> NvrtcWatch::images() const {
  const std::scoped_lock lock(nvrtc_mutex);
  return nvrtc_state->fetched;
}

}  // namespace kernelcraft

using namespace kernelcraft;

// NVRTC's header need not be installed, so these are written with plain types.
extern "C" {

int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  auto* const real = next_definition<decltype(nvrtcCompileProgram)>(__func__);
  if (count < 0 || options == nullptr || std::count(options, options + count, nullptr) > 0)
    return real(program, count, options);
  std::vector<std::string> texts(options, options + count);
  retarget(program, texts);
  std::vector<const char*> changed(texts.size());
  std::ranges::transform(texts, changed.begin(),
                         [](const std::string& text) { return text.c_str(); });
  return real(program, count, changed.data());
}

int nvrtcGetCUBIN(void* program, char* cubin) {
  note_fetch(program, true);
  return next_definition<decltype(nvrtcGetCUBIN)>(__func__)(program, cubin);
}

int nvrtcGetPTX(void* program, char* ptx) {
  note_fetch(program, false);
  return next_definition<decltype(nvrtcGetPTX)>(__func__)(program, ptx);
}

}  // extern "C"
