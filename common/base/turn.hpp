#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "base/files.hpp"
#include "base/process.hpp"

namespace kernelcraft {

struct Patience {
  Seconds with_silence{5};    // a holder that gives no sign of life for this long is passed over
  Seconds longest_turn{300};  // after which a holder gives no more signs
};

// The sole use of something that all users of a machine share, for as long as this lives.
//
// It is a name in Linux's abstract namespace of sockets, and not a lock file. So nobody owns
// anything that another user may not open, a private /tmp hides nothing, and a holder that is
// killed leaves nothing behind. One that is stopped cannot make the others wait either.
class Turn {
 public:
  // Calls `while_waiting` with the time so far. Ctrl-C ends the wait with Cancelled.
  explicit Turn(const std::string& name, const std::function<void(Seconds)>& while_waiting = {},
                Patience patience = {});
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  std::atomic<bool> is_awaited_ = false;
  Descriptor place_;
  std::jthread signs_of_life_;
};

}  // namespace kernelcraft
