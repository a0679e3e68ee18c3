#include "harness/session.hpp"

#include "base/files.hpp"
#include "base/process.hpp"
#include "harness/checks/narration.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

std::uint64_t Session::draw_key() { return random_bits(plan.seed, keys_drawn++); }

void Session::send(const Event& event) const {
  if (plan.purpose == Purpose::debug) return narrate(event);
  // A failed write needs no handling: the runner counts a check that it never heard of as failed.
  write_all(kChannelDescriptor, encode(event, plan.token) + "\n");
}

Session& session() {
  static Session the_session;
  return the_session;
}

}  // namespace kernelcraft
