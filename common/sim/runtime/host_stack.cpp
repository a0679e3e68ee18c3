#include "sim/runtime/host_stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <ucontext.h>

#include <algorithm>

#include "sim/decode/source_map.hpp"
#include "sim/runtime/binutils.hpp"

namespace sim {
namespace {

constexpr int kMostFrames = 48;

/// A return address may be the first one of the next function or line.
const char* call_before(const char* return_address) { return return_address - 1; }

Dl_info symbol_at(const void* code) {
  Dl_info symbol{};
  dladdr(code, &symbol);
  return symbol;
}

std::string function_at(const char* return_address) {
  const char* name = symbol_at(call_before(return_address)).dli_sname;
  return name ? name : "";
}

bool is_in_simulator(const char* return_address) {
  static const void* const own = symbol_at(reinterpret_cast<void*>(&symbol_at)).dli_fbase;
  return symbol_at(return_address).dli_fbase == own;
}

/// The C library may have debug information too, but no line of it is the user's.
bool is_in_system_library(const char* return_address) {
  const char* file = symbol_at(return_address).dli_fname;
  return file && (std::strstr(file, "/libc.so") || std::strstr(file, "/libstdc++.so"));
}

/// Never destroyed: programs call the runtime from their own static destructors.
template <auto kAsk>
const auto& remembered(const void* code) {
  static auto& answers = *new std::map<const void*, decltype(kAsk(code))>;
  if (!answers.contains(code)) answers.emplace(code, kAsk(code));
  return answers.at(code);
}

}  // namespace

HostStack HostStack::of_this_thread() {
  std::array<void*, kMostFrames> frames{};
  const int count = backtrace(frames.data(), kMostFrames);
  HostStack stack;
  for (int index = 0; index < count; ++index)
    stack.frames_.push_back(static_cast<const char*>(frames[index]));
  return stack;
}

const u8* faulting_instruction(const void* context) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  return reinterpret_cast<const u8*>(machine.gregs[REG_RIP]);
#else
  return reinterpret_cast<const u8*>(machine.pc);
#endif
}

HostStack HostStack::of_fault(const void* context) {
  HostStack stack = of_this_thread();
  const auto* const code = reinterpret_cast<const char*>(faulting_instruction(context));
  std::vector<const char*>& frames = stack.frames_;
  frames.erase(frames.begin(), std::ranges::find(frames, code));
  // As if that instruction were a call, like those in the other frames.
  if (!frames.empty()) ++frames.front();
  return stack;
}

HostStack HostStack::of_call(const void* return_address) {
  HostStack stack;
  if (return_address) stack.frames_ = {static_cast<const char*>(return_address)};
  return stack;
}

std::size_t HostStack::first_caller() const {
  std::size_t first = 0;
  while (first < frames_.size() && is_in_simulator(frames_[first])) ++first;
  // What stands between the program and the runtime has the same name, and only passes it on.
  const std::string entry = first > 0 ? function_at(frames_[first - 1]) : "";
  for (std::size_t index = first; index < frames_.size() && !entry.empty(); ++index) {
    if (function_at(frames_[index]) == entry) first = index + 1;
  }
  return first;
}

std::string HostStack::api_function() const {
  const std::size_t first = first_caller();
  std::string name = first > 0 ? function_at(frames_[first - 1]) : "";
  // The headers add these endings.
  for (const char* ending : {"_v", "_pt"}) name = name.substr(0, name.find(ending));
  return name.empty() ? "A call of CUDA" : name;
}

Site HostStack::line() const {
  for (std::size_t index = first_caller(); index < frames_.size(); ++index) {
    if (is_in_simulator(frames_[index]) || is_in_system_library(frames_[index])) continue;
    for (const Site& site : remembered<lines_at>(call_before(frames_[index]))) {
      if (is_users_file(site.file)) return site;
    }
  }
  return {};
}

bool HostStack::is_from_library() const {
  const std::size_t first = first_caller();
  if (first == frames_.size()) return false;
  return std::ranges::any_of(
      remembered<lines_at>(call_before(frames_[first])), [](const Site& site) {
        const auto has = [&](const char* part) {
          return site.file.find(part) != std::string::npos;
        };
        return !is_users_file(site.file) && (has("/cub/") || has("/thrust/"));
      });
}

bool HostStack::ends_in_system() const {
  return !frames_.empty() && is_in_system_library(frames_.front());
}

bool HostStack::reads_result() const {
  // A function that returns nothing leaves the value in its register too. Its caller ignores it.
  for (std::size_t index = first_caller(); index < frames_.size(); ++index) {
    const ResultUse use = remembered<use_of_result>(frames_[index]);
    if (use != ResultUse::Returned) return use == ResultUse::Read;
  }
  return true;
}

}  // namespace sim
