// printf in kernels. The compiler packs the arguments into a buffer, each aligned to its size.
#include <algorithm>
#include <cstdio>

#include "ptx/text.hpp"
#include "sim/instructions/builtins.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

constexpr int kMaxFieldBytes = 1 << 16;

class Formatter {
 public:
  explicit Formatter(const Call& call)
      : call_(call), format_(read_string(call, call.argument(0))), arguments_(call.argument(1)) {}

  /// Returns the number of arguments used, as a GPU does.
  u64 print(std::string& out) {
    while (at_ < format_.size()) {
      if (format_[at_++] == '%') {
        out += conversion();
      } else {
        out += format_[at_ - 1];
      }
    }
    return used_;
  }

 private:
  /// A GPU prints garbage in its place, and goes on.
  void report_lack() const {
    call_.warp.device.report.add(
        {FindingKind::OutOfBounds,
         text("printf has no argument", arguments_ == 0 ? "" : " of that size", " for the ",
              format_.substr(start_, at_ - start_), " that is conversion ", used_,
              " of its format."),
         call_.warp.witness(call_.lane),
         {},
         arguments_ == 0
             ? "Add the missing argument, or write %% for a percent sign."
             : "Add the missing argument, or make the conversions fit the types: %d for an "
               "int, %f for a float or a double, and %llu for a size_t."});
    // With no arguments at all, it reads through a null pointer.
    if (arguments_ == 0) throw KernelAborted{FindingKind::OutOfBounds};
  }

  template <class T>
  T next() {
    offset_ = round_up(offset_, sizeof(T)) + sizeof(T);
    ++used_;
    Warp& warp = call_.warp;
    const u64 end = arguments_ + offset_ - Window::start(Space::Local, warp, call_.lane);
    const bool is_on_stack = Window::space_of(arguments_) == Space::Local;
    if (arguments_ == 0 || (is_on_stack && end > warp.frame->local_end())) {
      report_lack();
      return {};
    }
    const Span span =
        resolve_pointer(warp, call_.lane, arguments_ + offset_ - sizeof(T), sizeof(T));
    const u8* const state = &span.region->state[span.offset];
    const auto stored = warp.block.stored_undefined.find(state);
    if (*state == 0 && stored != warp.block.stored_undefined.end()) {
      report_undefined(warp, *stored->second, call_.lane, "is printed");
    } else if (state[sizeof(T) - 1] == 0) {
      report_lack();
      return {};
    }
    return read_as<T>(span.data());
  }

  std::string take_while(const char* characters) {
    const std::size_t start = at_;
    at_ = std::min(format_.find_first_not_of(characters, at_), format_.size());
    return format_.substr(start, at_ - start);
  }

  std::string width() {
    return take_while("*").empty() ? take_while("0123456789") : text(next<i32>());
  }

  template <class T>
  static std::string formatted(const std::string& specification, T value) {
    const int size = std::snprintf(nullptr, 0, specification.c_str(), value);
    if (size < 0 || size > kMaxFieldBytes)
      unsupported("a printf field of more than ", kMaxFieldBytes, " bytes");
    std::string result(size, '\0');
    std::snprintf(result.data(), result.size() + 1, specification.c_str(), value);
    return result;
  }

  std::string conversion() {
    start_ = at_ - 1;
    std::string head = "%" + take_while("-+ #0");
    head += width();
    if (!take_while(".").empty()) head += "." + width();
    const std::string length = take_while("hlzjt");
    const char kind = at_ < format_.size() ? format_[at_++] : '?';
    const auto among = [&](std::string_view kinds) {
      return kinds.find(kind) != std::string_view::npos;
    };

    if (kind == '%') return "%";
    if (among("diouxX") && length.find_first_not_of('h') != std::string::npos) {
      return formatted(head + "ll" + kind, next<long long>());
    }
    if (among("diouxX")) return formatted(head + length.substr(0, 2) + kind, next<i32>());
    if (kind == 'c') return formatted(head + kind, next<i32>());
    if (among("eEfFgGaA")) return formatted(head + kind, next<double>());
    if (kind == 'p') return formatted(head + kind, next<void*>());
    if (kind == 's') {
      const u64 address = next<u64>();
      return formatted(head + kind, address == 0 ? "(null)" : read_string(call_, address).c_str());
    }
    return format_.substr(start_, at_ - start_);
  }

  const Call& call_;
  const std::string format_;
  const u64 arguments_;
  std::size_t start_ = 0;  ///< Of the current conversion.
  std::size_t at_ = 0;
  u64 offset_ = 0;
  u64 used_ = 0;
};

}  // namespace

u64 device_printf(const Call& call) {
  if (call.argument(0) == 0) return ~u64{0};
  Device& device = call.warp.device;
  std::string line;
  const u64 used = Formatter(call).print(line);
  device.printed += line;
  if (device.printed.size() > device.limits.printf_bytes) device.flush_printed();
  return used;
}

}  // namespace sim
