#include "harness/device/ledger.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace kernelcraft {
namespace {

// An answer keeps fewer scratch buffers than this.
constexpr std::size_t kTooMany = 8;

}  // namespace

void Ledger::begin_call(const std::string& shape) {
  current_call_ = ++calls_;
  is_repeat_ = std::exchange(latest_shape_, shape) == shape;
}

void Ledger::add(const void* address, std::size_t bytes) {
  if (current_call_) held_[address] = {bytes, *current_call_, is_repeat_};
}

std::size_t Ledger::leaked_bytes(std::size_t refused) const {
  struct OfOneSize {
    std::set<std::size_t> asking_calls;
    std::size_t left_behind = 0;
  };
  std::map<std::size_t, OfOneSize> by_size;
  std::map<std::size_t, std::size_t> bytes_by_call;
  if (current_call_) by_size[refused].asking_calls.insert(*current_call_);
  for (const auto& [address, holding] : held_) {
    by_size[holding.bytes].asking_calls.insert(holding.call);
    if (holding.call == current_call_) continue;
    ++by_size[holding.bytes].left_behind;
    bytes_by_call[holding.call] += holding.bytes;
  }

  std::size_t repeated = 0;
  for (const auto& [bytes, alike] : by_size) {
    if (alike.asking_calls.size() > 1 || alike.left_behind >= kTooMany)
      repeated += bytes * alike.left_behind;
  }
  if (bytes_by_call.size() < kTooMany) return repeated;

  // Where call after call leaves something, only one call's share can be in use.
  std::size_t total = 0;
  std::size_t largest = 0;
  for (const auto& [call, bytes] : bytes_by_call) {
    total += bytes;
    largest = std::max(largest, bytes);
  }
  return std::max(repeated, total - largest);
}

std::size_t Ledger::steadily_leaked_bytes() const {
  std::set<std::size_t> calls;
  std::size_t bytes = 0;
  for (const auto& [address, holding] : held_) {
    if (!holding.is_of_repeat) continue;
    calls.insert(holding.call);
    bytes += holding.bytes;
  }
  return calls.size() < kTooMany ? 0 : bytes;
}

}  // namespace kernelcraft
