#include <catch2/catch_test_macros.hpp>

#include "simulated.hpp"

using nlohmann::json;

namespace {

const json& report() {
  static const json result = simulate("counts", "all").report;
  return result;
}

json line(const std::string& name) {
  const std::set<int> marked = lines_marked("counts", name);
  for (const json& counters : report()["lines"]) {
    if (marked.contains(counters["line"]) &&
        counters["file"].get<std::string>().ends_with("counts.cu"))
      return counters;
  }
  FAIL("nothing was counted at @" << name);
  return {};
}

/// Requests, their cost, and their ideal cost.
using Traffic = std::vector<int>;

Traffic traffic(const std::string& name, const std::string& access, const std::string& unit) {
  const json counters = line(name);
  return {counters[access + "_requests"], counters[access + "_" + unit],
          counters[access + "_ideal_" + unit]};
}

Traffic global_loads(const std::string& name) { return traffic(name, "global_load", "sectors"); }
Traffic shared_loads(const std::string& name) { return traffic(name, "shared_load", "wavefronts"); }

}  // namespace

TEST_CASE("Work outside the ordinary units has counts of its own") {
  const auto total = [](const std::string& scenario, const std::string& counter) {
    const Outcome outcome = simulate("features-90", scenario);
    int sum = 0;
    for (const json& counters : outcome.report["lines"]) sum += counters[counter].get<int>();
    return sum;
  };
  CHECK(total("whole_tile", "matrix_multiply_adds") == 16 * 16 * 16);
  CHECK(total("whole_tile", "shared_load_wavefronts") ==
        2 * total("padded_tile", "shared_load_wavefronts"));
  CHECK(total("neighbours", "remote_shared_accesses") == 4);
  CHECK(total("tiles_through_maps", "tensor_copy_bytes") == 2 * 256);
  CHECK(total("tiles_through_maps", "bulk_copy_bytes") == 4 * 256);
  CHECK(total("tiles_through_maps", "overlapped_shared_loads") == 0);
  CHECK(total("small_copies", "async_copy_bytes") == 2 * 256);
  CHECK(total("small_copies", "overlapped_shared_loads") > 0);
  CHECK(total("texture", "texture_fetches") == 32);
  CHECK(total("texture", "global_load_requests") == 0);
  CHECK(total("packed_bytes", "packed_operations") == 2 * 32);
}

TEST_CASE("Global accesses cost the sectors that they touch") {
  CHECK(global_loads("coalesced") == Traffic{1, 4, 4});
  CHECK(global_loads("shifted") == Traffic{1, 5, 4});
  CHECK(global_loads("strided") == Traffic{1, 32, 4});
  CHECK(global_loads("broadcast") == Traffic{1, 1, 1});
  CHECK(global_loads("reversed") == Traffic{1, 4, 4});
  CHECK(global_loads("vector") == Traffic{1, 16, 16});
  CHECK(traffic("every_other", "global_store", "sectors") == Traffic{1, 8, 4});
}

TEST_CASE("Shared accesses cost the depth of their bank conflicts") {
  CHECK(shared_loads("column") == Traffic{1, 32, 1});
  CHECK(shared_loads("padded_column") == Traffic{1, 1, 1});
  CHECK(shared_loads("two_words_in_a_bank") == Traffic{1, 2, 1});
  CHECK(shared_loads("doubles") == Traffic{1, 2, 2});
  CHECK(shared_loads("every_other_double") == Traffic{1, 4, 2});
}

TEST_CASE("Adjacent shared loads count as one only where their alignment is certain") {
  CHECK(shared_loads("merged") == Traffic{1, 4, 4});
  CHECK(shared_loads("not_aligned") == Traffic{3, 3, 3});
}

TEST_CASE("Other traffic is counted at the user's line") {
  CHECK(line("barrier")["barriers"] == 1);
  CHECK(line("local")["local_load_bytes"] == 128);
  CHECK(line("constant")["constant_load_addresses"] == 4);
  CHECK(line("shared_atomic")["shared_atomic_operations"] == 8);
  CHECK(line("global_atomic")["global_atomic_operations"] == 32);
  CHECK(line("managed")["managed_page_faults"] == 5);
  CHECK(report()["launches"][3]["shared_bytes"] == 104);
  CHECK(report()["launches"][3]["stack_bytes"] == 256);
  CHECK(report()["launches"][3]["registers"] > 0);
}

TEST_CASE("Floating-point operations are counted by lane, and a multiply-add as two") {
  CHECK(line("multiply_add")["float_operations"] == 64);
  CHECK(line("coalesced")["float_operations"] == 0);
}

TEST_CASE("A line's costliest request is kept with each lane's address") {
  const json strided = line("strided")["global_load_costliest"];
  CHECK(strided["cost"] == 32);
  CHECK(strided["bytes"] == 4);
  const std::vector<std::int64_t> addresses = strided["addresses"];
  CHECK(addresses[31] - addresses[0] == 31 * 32);
  CHECK(line("doubles")["shared_load_costliest"]["lanes_together"] == 16);
  CHECK(line("managed")["global_store_costliest"]["addresses"][8].is_null());
  CHECK(!line("strided").contains("shared_load_costliest"));
}

TEST_CASE("Lanes meet again after a loop of uneven length") {
  const json counters = line("global_atomic");
  CHECK(counters["global_atomic_requests"] == 1);
  CHECK(counters["active_lanes"] == 32 * counters["instructions"].get<int>());
}
