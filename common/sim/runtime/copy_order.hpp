// Which copies could use the two directions of the host link at once.
#pragma once

#include <array>

#include "sim/memory/clock.hpp"
#include "sim/report/report.hpp"

namespace sim {

/// Judges by the order that the program promises, not by when the simulator happens to copy.
class CopyOrder {
 public:
  /// True if `copy` need not wait for some recent copy that goes the other way. `preceding` holds
  /// the copies that it must wait for, and gains this one.
  bool add(const CopyRecord& copy, Clock& preceding);
  void forget() { recent_ = {}; }

 private:
  struct Recent {
    Time number = 0;  ///< Zero while the slot is empty.
    bool is_upload = false;
  };

  // A ring, so that a clock stays small however many copies a program makes.
  std::array<Recent, 64> recent_{};
  Time count_ = 0;
};

}  // namespace sim
