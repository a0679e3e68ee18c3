#include "sim/debugger/session.hpp"

#include <sys/mman.h>

#include <nlohmann/json.hpp>

#include "sim/debugger/refusal.hpp"

namespace sim::debug {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadFilter, block, thread, condition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Breakpoint, number, kind, subject, line, filter, is_enabled,
                                   is_temporary, hits, hits_to_ignore, address, bytes, element_type,
                                   is_repeatable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Display, number, expression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Race, first_step, second_step, replay, second_side, kernel,
                                   filter, site, first_byte, end_byte)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Session, breakpoints, displays, breakpoints_made, displays_made,
                                   typed, commands_read, has_failed_command, stops_at_start, race,
                                   wish, version)

namespace {

/// Shared by all copies of the process, of which one runs at a time. It has room for more than the
/// limits on commands, breakpoints and displays allow.
struct SavedSession {
  u64 version, size;
  u8 bytes[16 << 20];
};

SavedSession& saved_session() {
  static void* const shared = mmap(nullptr, sizeof(SavedSession), PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) reject("The debugger is short of memory.");
  return *static_cast<SavedSession*>(shared);
}

}  // namespace

void Session::load() {
  const SavedSession& saved = saved_session();
  if (saved.version == version) return;
  nlohmann::json::from_msgpack(saved.bytes, saved.bytes + saved.size).get_to(*this);
}

void Session::save() {
  SavedSession& saved = saved_session();
  version = saved.version + 1;
  const std::vector<u8> bytes = nlohmann::json::to_msgpack(*this);
  std::memcpy(saved.bytes, bytes.data(), bytes.size());
  saved.size = bytes.size();
  saved.version = version;
}

}  // namespace sim::debug
