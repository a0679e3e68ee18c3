#include "harness/nvrtc_watch.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <regex>

#include <fmt/format.h>

#include "harness/gpu.hpp"

namespace kernelcraft {
namespace {

struct Watch {
  int real_capability = 0;
  std::map<const void*, NvrtcImage> asked_for{};  // by program
  std::vector<NvrtcImage> fetched{};
};

std::mutex mutex;
std::optional<Watch> watch;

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

void retarget(const void* program, std::vector<std::string>& options) {
  static const std::regex kTarget(
      R"(\s*((?:-arch|--gpu-architecture)[= ]+)?((sm|compute)_(\d{2,3})[af]?)\s*)");
  const std::scoped_lock lock(mutex);
  if (!watch) return;
  watch->asked_for.erase(program);
  for (std::string& option : options) {
    std::smatch parts;
    if (!std::regex_match(option, parts, kTarget)) continue;
    const int named = std::stoi(parts.str(4));
    watch->asked_for[program] = {parts.str(2), named};
    // Older PTX runs as it is, also on a GPU that this NVRTC does not know.
    const int real = watch->real_capability;
    option = fmt::format("{}{}_{}", parts.str(1), parts.str(3),
                         parts.str(3) == "sm" ? real : std::min(named, real));
  }
}

void note_fetch(const void* program, bool is_cubin) {
  const std::scoped_lock lock(mutex);
  if (!watch || !watch->asked_for.contains(program)) return;
  watch->fetched.emplace_back(watch->asked_for.at(program)).is_cubin = is_cubin;
}

}  // namespace

bool NvrtcImage::runs_on(int gpu_capability) const {
  if (target.ends_with('a')) return capability == gpu_capability;
  const bool is_tied_to_major = is_cubin || target.ends_with('f');
  return capability <= gpu_capability &&
         (!is_tied_to_major || capability / 10 == gpu_capability / 10);
}

NvrtcWatch::NvrtcWatch() {
  const std::scoped_lock lock(mutex);
  watch = Watch{gpu().capability};
}

NvrtcWatch::~NvrtcWatch() {
  const std::scoped_lock lock(mutex);
  watch.reset();
}

std::vector<NvrtcImage> NvrtcWatch::images() const {
  const std::scoped_lock lock(mutex);
  return watch->fetched;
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
