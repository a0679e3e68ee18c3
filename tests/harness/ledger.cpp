// Which of the memory that an answer holds is a leak.

#include "harness/device/ledger.hpp"

#include <array>
#include <vector>

#include "helpers.hpp"

namespace kernelcraft {
namespace {

struct Calls {
  // Makes a call that keeps allocations of these sizes, and returns the last one's address.
  const void* keep(const std::vector<std::size_t>& sizes, const std::string& shape = "") {
    ledger.begin_call(shape);
    for (const std::size_t bytes : sizes) ledger.add(&addresses.at(used++), bytes);
    ledger.end_call();
    return &addresses.at(used - 1);
  }

  Ledger ledger;
  std::array<char, 32> addresses{};
  std::size_t used = 0;
};

TEST_CASE_METHOD(Calls, "scratch memory that grows, or comes in pairs, is no leak") {
  keep({500, 500});
  const void* scratch = keep({1});
  for (std::size_t bytes = 2; bytes < 10'000; bytes *= 2) {
    ledger.remove(scratch);
    scratch = keep({bytes});
  }
  ledger.begin_call("");
  CHECK(ledger.leaked_bytes(20'000) == 0);
}

TEST_CASE_METHOD(Calls, "what is allocated again while it is still held is a leak") {
  keep({100, 7});
  CHECK(ledger.leaked_bytes(100) == 0);  // the test's own allocation
  ledger.begin_call("");
  CHECK(ledger.leaked_bytes(100) == 100);
  ledger.end_call();
  keep({100});
  CHECK(ledger.leaked_bytes(5) == 200);
}

TEST_CASE_METHOD(Calls, "so is what many calls leave behind, or one call many times") {
  for (std::size_t bytes = 1; bytes <= 8; ++bytes) keep({bytes});
  CHECK(ledger.leaked_bytes(9) == 28);
  keep(std::vector<std::size_t>(8, 100));
  CHECK(ledger.leaked_bytes(9) == 800);
}

TEST_CASE_METHOD(Calls, "a leak is steady once eight repeats of a problem have each added to it") {
  for (int call = 0; call < 8; ++call) keep({100}, "n = 1");
  CHECK(ledger.steadily_leaked_bytes() == 0);
  keep({100}, "n = 1");
  CHECK(ledger.steadily_leaked_bytes() == 800);
}

TEST_CASE_METHOD(Calls, "a buffer that is kept for each size is no steady leak") {
  for (int n = 0; n < 20; ++n) {
    keep({100}, std::to_string(n));
    ledger.begin_call(std::to_string(n));
    ledger.end_call();
  }
  CHECK(ledger.steadily_leaked_bytes() == 0);
}

TEST_CASE_METHOD(Calls, "what is allocated between calls is not the answer's") {
  for (const char& address : addresses) ledger.add(&address, 100);
  CHECK(ledger.leaked_bytes(100) == 0);
}

}  // namespace
}  // namespace kernelcraft
