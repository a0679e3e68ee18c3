#include <array>
#include <map>
#include <regex>

#include <fmt/format.h>

#include "base/text.hpp"
#include "learner/selftest/operators.hpp"

namespace kernelcraft {
namespace {

using Found = std::optional<Change>;

bool matches(std::string_view token, const std::regex& pattern) {
  return std::regex_search(token.begin(), token.end(), pattern);
}

// The call of the name at `i`, from its object or namespace on: `cg::this_grid().sync()`.
std::optional<Span> call_at(const Code& code, std::size_t i) {
  std::size_t open = i + 1;
  if (code[open] == "<") open = code.find(open, {">"}) + 1;
  if (code[i] == "asm" && code[open] == "volatile") ++open;
  if (!is_name(code[i]) || code[open] != "(" || code.partner(open) == code.size()) return {};
  std::size_t first = i;
  while (is_one_of(code[first - 1], {".", "->", "::"})) {
    std::size_t object = first - 2;
    while (is_one_of(code[object], {")", "]"})) object = code.partner(object) - 1;
    if (!is_name(code[object])) return {};
    first = object;
  }
  return Span{first, code.partner(open)};
}

std::vector<Span> arguments_of(const Code& code, Span call) {
  return code.list_between(code.partner(call.last), call.last);
}

bool is_statement(const Code& code, Span call) {
  return code[call.last + 1] == ";" &&
         is_one_of(code[call.first - 1], {";", "{", "}", ")", "else", "do"});
}

Found without_call(const Code& code, std::size_t i) {
  const std::optional<Span> call = call_at(code, i);
  if (!call) return {};
  if (is_statement(code, *call)) {
    const bool is_a_body = is_one_of(code[call->first - 1], {")", "else", "do"});
    return Change{{call->first, call->last + 1}, is_a_body ? "{}" : "", *call};
  }
  if (code[i].starts_with("cuda")) return Change{*call, "cudaSuccess", *call};
  return {};
}

// Drops a call of such a function, or an asm statement that starts with such an instruction.
Found without(const Code& code, std::size_t i, const std::regex& function,
              const std::regex& instruction) {
  const bool is_meant = code[i] == "asm" ? matches(code[code.find(i, {"("}) + 1], instruction)
                                         : matches(code[i], function);
  return is_meant ? without_call(code, i) : std::nullopt;
}

Found drop_barrier(const Code& code, std::size_t i) {
  static const std::regex kFunction("^(__syncthreads|__syncwarp|sync|arrive_and_wait)$");
  static const std::regex kInstruction(R"(^"(bar|barrier)\.)");
  return without(code, i, kFunction, kInstruction);
}

Found drop_fence(const Code& code, std::size_t i) {
  static const std::regex kFunction("[fF]ence(_|$)");
  static const std::regex kInstruction(R"(^"(fence|membar|wgmma\.fence))");
  return without(code, i, kFunction, kInstruction);
}

Found drop_wait(const Code& code, std::size_t i) {
  if (code[i] == "while" && code[i + 1] == "(") {
    // A loop that only tests its condition, or that loads a flag again and again.
    const std::size_t close = code.partner(i + 1);
    const std::size_t body = code.partner(i - 1);
    const bool is_do = code[i - 1] == "}" && code[body - 1] == "do";
    const bool spins = is_do ? code.find(body + 1, {}) == i - 2 || body == i - 2
                             : code[close + 1] == ";" || code.partner(close + 1) == close + 2;
    if (!spins || !code.function_at(i).is_on_device) return {};
    return Change{{i + 2, close - 1}, "false", {i, close}};
  }
  static const std::regex kFunction("^(?!arrive_and_wait).*([wW]ait|Synchronize)");
  static const std::regex kInstruction(R"(^"[\w.]*\.wait_)");
  return without(code, i, kFunction, kInstruction);
}

Found drop_memset(const Code& code, std::size_t i) {
  return code[i].starts_with("cudaMemset") ? without_call(code, i) : std::nullopt;
}

bool is_declared_shared(const Code& code, std::string_view name) {
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i] == "__shared__" && code[code.find(i, {"["}) - 1] == name) return true;
  }
  return false;
}

bool is_atomic_function(std::string_view token) {
  return is_one_of(token, {"atomicAdd", "atomicSub", "atomicMin", "atomicMax", "atomicAnd",
                           "atomicOr", "atomicXor", "atomicInc", "atomicExch", "atomicCAS"});
}

Found weaken_scope(const Code& code, std::size_t i) {
  static const std::map<std::string_view, const char*> kNarrower{
      {"thread_scope_system", "thread_scope_device"},
      {"thread_scope_device", "thread_scope_block"},
      {"__threadfence_system", "__threadfence"},
      {"__threadfence", "__threadfence_block"}};
  if (kNarrower.contains(code[i])) return Change{{i, i}, kNarrower.at(code[i]), {i, i}};
  if (!code[i].starts_with("atomic") && code[i] != "sync") return {};
  const std::optional<Span> call = call_at(code, i);
  if (!call) return {};
  if (code[i] == "sync") {
    const std::string_view group = code.source_of(*call);
    if (!contains(group, "cluster") && !contains(group, "grid")) return {};
    return Change{*call, "__syncthreads()", *call};
  }
  const std::string name(code[i]);
  if (name.ends_with("_system")) return Change{{i, i}, replace_all(name, "_system", ""), *call};
  // Only its own block can reach shared memory, so there the narrower scope is right.
  const std::string_view target = code[code[i + 2] == "&" ? i + 3 : i + 2];
  if (!is_atomic_function(name) || is_declared_shared(code, target)) return {};
  return Change{{i, i}, name + "_block", *call};
}

Found weaken_order(const Code& code, std::size_t i) {
  if (!is_one_of(code[i], {"memory_order_acquire", "memory_order_release", "memory_order_acq_rel",
                           "memory_order_seq_cst"})) {
    return {};
  }
  return Change{{i, i}, "memory_order_relaxed", {i, i}};
}

Found drop_volatile(const Code& code, std::size_t i) {
  if (code[i] != "volatile" || is_one_of(code[i - 1], {"asm", "__asm__"})) return {};
  return Change{{i, i}, "", {i, i + 2}};
}

// What an atomic function stores, in terms of `old` and `value`.
std::optional<std::string_view> update_of(std::string_view function) {
  static const std::map<std::string_view, std::string_view> kUpdates{
      {"atomicAdd", "old + value"},
      {"atomicSub", "old - value"},
      {"atomicMin", "min(old, value)"},
      {"atomicMax", "max(old, value)"},
      {"atomicAnd", "old & value"},
      {"atomicOr", "old | value"},
      {"atomicInc", "old >= value ? 0 : old + 1"}};
  if (!kUpdates.contains(function)) return {};
  return kUpdates.at(function);
}

// A lambda takes the function's place, so that each argument is still evaluated once.
Found with_steps(const Code& code, std::size_t i, fmt::format_string<std::string_view> steps) {
  const std::optional<std::string_view> update = update_of(code[i]);
  const std::optional<Span> call = update ? call_at(code, i) : std::nullopt;
  if (!call) return {};
  const std::string body = fmt::format(steps, std::string_view(*update));
  return Change{{i, i}, "([](auto* at, auto value) { " + body + " return old; })", *call};
}

Found drop_atomic(const Code& code, std::size_t i) {
  return with_steps(code, i, "auto old = *at; *at = {};");
}

// Both steps are atomic, so there is no data race, and still an update can be lost.
Found split_atomic(const Code& code, std::size_t i) {
  if (code[i] != "fetch_add") {
    return with_steps(code, i, "auto old = atomicAdd(at, 0); atomicExch(at, {});");
  }
  const std::optional<Span> call = call_at(code, i);
  if (!call || !is_statement(code, *call) || call->first == i) return {};
  const std::string_view object = code.source_of({call->first, i - 1});
  return Change{{i, i + 1}, fmt::format("store({}load() + ", object), *call};
}

Found default_stream(const Code& code, std::size_t i) {
  std::optional<Span> stream;
  if (code[i + 1] == "<<<") {
    const std::vector<Span> launch = code.list_between(i + 1, code.find(i + 1, {">>>"}));
    if (launch.size() == 4) stream = launch.back();
  } else if (code[i].starts_with("cu")) {
    static const std::regex kTakesStream("Async$|GraphLaunch$|EventRecord$|SetStream$");
    const std::optional<Span> call =
        matches(code[i], kTakesStream) ? call_at(code, i) : std::nullopt;
    if (call && call->last > i + 2) stream = arguments_of(code, *call).back();
  }
  if (!stream) return {};
  const std::string_view name = code.source_of(*stream);
  // The stream may have been left out. Waiting for a child that was to be forgotten is never wrong.
  const bool is_other = name.starts_with("cudaMemcpy") || contains(name, "sizeof");
  if (is_other || is_one_of(name, {"0", "nullptr", "cudaStreamFireAndForget"})) return {};
  std::size_t callee = i;  // before any template arguments
  while (!is_name(code[i]) && callee > 0 && code[callee + 1] != "<") --callee;
  return Change{*stream, "0", {callee, callee}};
}

// Half of the lanes where all are meant, and all where only some take part.
Found change_mask(const Code& code, std::size_t i) {
  if (!code[i].starts_with("__") || !code[i].ends_with("_sync")) return {};
  const std::optional<Span> call = call_at(code, i);
  if (!call || call->last == i + 2) return {};
  const Span mask = arguments_of(code, *call).front();
  static const std::regex kConstant("^(~|[0-9A-Z]|k[A-Z])");
  return Change{mask, matches(code[mask.first], kConstant) ? "0xFFFF" : "0xFFFFFFFF", *call};
}

constexpr std::array<Operator, 11> kOperators{{{"drop-barrier", 24, drop_barrier},
                                               {"drop-fence", 48, drop_fence},
                                               {"drop-wait", 48, drop_wait},
                                               {"drop-memset", 24, drop_memset},
                                               {"weaken-scope", 24, weaken_scope},
                                               {"weaken-order", 48, weaken_order},
                                               {"drop-volatile", 48, drop_volatile},
                                               {"drop-atomic", 8, drop_atomic},
                                               {"split-atomic", 24, split_atomic},
                                               {"default-stream", 8, default_stream},
                                               {"change-mask", 8, change_mask}}};

}  // namespace

std::span<const Operator> ordering_operators() { return kOperators; }

}  // namespace kernelcraft
