// Races that cannot change the outcome, as in `if (level[v] < 0) level[v] = depth`.
//
// An access record has no room for values. Where all lanes of a request have the same ones, the
// record refers to a note, and two notes tell whether the order of their accesses matters.
#pragma once

#include <map>
#include <vector>

#include "ptx/types.hpp"
#include "sim/report/report.hpp"

namespace sim {

class Request;

using NoteId = u32;
constexpr NoteId kNoNote = ~NoteId{0};

struct ValueNote {
  SiteId site = 0;
  Type type;

  // A store or an atomic.
  bool is_change = false;
  u64 before = 0, after = 0;

  // A load that is only compared.
  Type compared_as = {};
  u32 outcomes = 0;
  u64 comparand = 0;
  std::optional<u64> claim = {};  ///< What the thread stores in its place, if that is all it does.

  auto operator<=>(const ValueNote&) const = default;
};

class ValueNotes {
 public:
  /// kNoNote once there is no more room.
  NoteId add(const ValueNote& note);
  const ValueNote& operator[](NoteId id) const { return *notes_[id]; }
  void clear();

  /// Whether a load and a change of the same word have the same effect in either order.
  bool order_is_immaterial(NoteId one, NoteId other) const;

 private:
  std::map<ValueNote, NoteId> ids_;
  std::vector<const ValueNote*> notes_;
};

/// For a load that is_only_tested. Call it before the load is made.
NoteId note_test(const Request& request);

/// Whether a store or atomic could ever race harmlessly.
bool is_worth_noting(const Request& request);
/// `after` is what each lane is about to leave in memory.
NoteId note_change(const Request& request, const Row& after);

}  // namespace sim
