#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

namespace kernelcraft {

// The memory that an answer holds, by the call in which it was allocated.
class Ledger {
 public:
  // `shape` names the problem of the call.
  void begin_call(const std::string& shape);
  void end_call() { current_call_.reset(); }
  bool is_in_call() const { return current_call_.has_value(); }

  // What is allocated between calls is not the answer's.
  void add(const void* address, std::size_t bytes);
  void remove(const void* address) { held_.erase(address); }

  // How much of what finished calls have left behind is a leak. Scratch memory that is kept for
  // later calls is none: it is not allocated again and again. `refused` is the size of an
  // allocation that has just failed.
  std::size_t leaked_bytes(std::size_t refused) const;

  // What is left behind by calls that only repeat the one before them, once there are so many that
  // it would go on for ever. Whatever an answer keeps for a problem, it has after the first call.
  std::size_t steadily_leaked_bytes() const;

 private:
  struct Holding {
    std::size_t bytes;
    std::size_t call;
    bool is_of_repeat;
  };

  std::map<const void*, Holding> held_;
  std::size_t calls_ = 0;
  std::optional<std::size_t> current_call_;
  std::string latest_shape_;
  bool is_repeat_ = false;
};

}  // namespace kernelcraft
