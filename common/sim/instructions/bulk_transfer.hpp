#pragma once

#include "sim/machine/request.hpp"
#include "sim/program/updates.hpp"

namespace sim {

constexpr u32 kBulkUnit = 16;

/// Where the bytes of a bulk copy lie on one side of it.
struct Footprint {
  /// Part of the copy's bytes, from `offset` on, is at `address`.
  struct Piece {
    u64 address;
    u64 offset;
  };

  static Footprint linear(Space space, u64 address, u64 bytes);

  Space space;
  std::vector<Piece> units = {};     ///< Of kBulkUnit bytes.
  std::vector<Piece> remnants = {};  ///< Of `remnant_bytes`, where a row ends inside a unit.
  u32 remnant_bytes = 1;
};

struct Reduction {
  Update update;
  Type type;
};

/// The bytes of one thread's bulk copy on their way. They move at once, but in the name of an
/// agent, so whoever uses them without having waited is found to race.
class BulkTransfer {
 public:
  /// What read() leaves out is `filler`, repeated.
  BulkTransfer(Warp& warp, int lane, u64 bytes, u16 filler = 0);

  void read(const Footprint& from, ThreadId agent);
  void write(const Footprint& to, ThreadId agent, std::optional<Reduction> reduction);

  std::vector<u8> data;

 private:
  template <class Visit>
  void for_each_piece(const Footprint& footprint, u16 flags, ThreadId agent, Visit visit);

  Warp& warp_;
  int lane_;
  std::vector<u8> state_;
};

}  // namespace sim
