// Seeded property tests of the pieces that have a simple model.
#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>

#include "sim/memory/clock.hpp"
#include "sim/memory/global_memory.hpp"
#include "sim/program/float_formats.hpp"

using namespace sim;

TEST_CASE("Clocks behave as maps that are joined by maximum") {
  Random random(Catch::getSeed());
  constexpr u32 kIds = 300;
  std::array<Clock, 6> clocks;
  std::array<std::map<u32, Time>, 6> models;
  for (int step = 0; step < 3000; ++step) {
    const u32 one = random.below(clocks.size()), other = random.below(clocks.size());
    const auto raise_model = [&](u32 id, Time time) {
      models[one][id] = std::max(models[one][id], time);
    };
    if (random.below(4) == 0) {
      clocks[one].join(clocks[other]);
      for (const auto& [id, time] : models[other]) raise_model(id, time);
    } else {
      const u32 id = random.below(kIds), time = 1 + random.below(step + 1);
      clocks[one].raise(Clock::Level::Warp, id, time);
      raise_model(id, time);
    }
    const u32 id = random.below(kIds);
    REQUIRE(clocks[other].time_of(Clock::Level::Warp, id) == models[other][id]);
    REQUIRE(clocks[other].time_of(Clock::Level::Block, id) == 0);
  }
}

TEST_CASE("Rounding to float in software agrees with the host") {
  Random random(Catch::getSeed());
  for (int round = 0; round < 20000; ++round) {
    const double significand = static_cast<double>(random.below(1U << 27)) - (1U << 26);
    const double value = std::ldexp(significand, static_cast<int>(random.below(300)) - 190);
    REQUIRE(encode_float(value, kF32) == std::bit_cast<u32>(static_cast<float>(value)));
    REQUIRE(decode_float(encode_float(value, kF32, Rounding::Down), kF32) <= value);
    REQUIRE(decode_float(encode_float(value, kF32, Rounding::Up), kF32) >= value);
  }
}

TEST_CASE("Every 16-bit number survives decoding and encoding") {
  for (const Type type : {*type_named("f16"), *type_named("bf16")}) {
    for (u64 bits = 0; bits <= 0xffff; ++bits) {
      const double value = decode_float(bits, type);
      REQUIRE(encode_float(value, type) == (std::isnan(value) ? 0x7fff : bits));
    }
  }
}

TEST_CASE("Device addresses are used again only once free") {
  GlobalMemory memory;
  const Region* kept = memory.allocate(Region::Kind::Device, 1 << 20);
  for (int round = 0; round < 600; ++round) {  // Goes around the address range twice.
    Region* region = memory.allocate(Region::Kind::Device, 256 << 20);
    REQUIRE(region);
    REQUIRE(memory.find(kept->base) == kept);
    REQUIRE_FALSE(region->contains(kept->base, 1));
    const u64 base = region->base;
    memory.release(*region);
    REQUIRE(memory.was_freed(base));
  }
  CHECK(memory.bytes_in_use() == 1 << 20);
  CHECK_FALSE(memory.allocate(Region::Kind::Device, memory.capacity));
}
