#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "../support/as_vectors.hpp"
#include "../support/spot_check.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(find_contacts)> kFindContacts{"find_contacts"};

// All lengths are multiples of this, so depths are exact in any order, and some are exactly 0.
constexpr float kUnit = 0x1p-10F;
constexpr Values kCoordinates{-1024, 2049, kUnit};
constexpr Values kRadii{1, 16, kUnit};

// Half widths, named for the share of the particles that touch.
constexpr float kNone = 2;
constexpr float kOneIn300 = 1035 * kUnit;
constexpr float kOneIn8 = 988 * kUnit;
constexpr float kHalf = 820 * kUnit;
constexpr float kNearlyAll = 330 * kUnit;
constexpr float kAll = 0;

struct Variation {
  float scale = 1;  // of all lengths, and a power of two
  std::uint64_t steps_for_all_blocks = 0;
};

constexpr Values scaled(Values values, float scale) {
  return {values.lowest, values.count, values.step * scale};
}

struct Find : Problem {
  std::size_t particles;
  float half_width;
  std::size_t capacity;
  Input<float> position;
  Input<float> radius;
  Output<Contact> contacts{*this, "contacts", capacity};
  Output<int> count{*this, "count", 1};

  Find(std::size_t n, float walls, std::size_t slots, Variation variation = {})
      : Problem(fmt::format("particles = {}, half_width = {}, capacity = {}", n,
                            walls * variation.scale, slots),
                variation.steps_for_all_blocks),
        particles(n),
        half_width(walls * variation.scale),
        capacity(slots),
        position(*this, "position", {n, 3}, scaled(kCoordinates, variation.scale)),
        radius(*this, "radius", n, scaled(kRadii, variation.scale)) {
    position.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kFindContacts.in(answer)(as_vectors(position.data()), radius.data(),
                             static_cast<int>(particles), half_width, contacts.data(),
                             static_cast<int>(capacity), count.data(), stream);
  }

  float depth_of(std::size_t i) const {
    return std::max(
               {std::abs(position(i, 0)), std::abs(position(i, 1)), std::abs(position(i, 2))}) +
           radius[i] - half_width;
  }

  std::size_t count_touching() const {
    std::atomic<std::size_t> total = 0;
    parallel_ranges(particles, 1 << 16, [&](std::size_t begin, std::size_t end) {
      std::size_t part = 0;
      for (std::size_t i = begin; i < end; ++i) part += depth_of(i) > 0 ? 1 : 0;
      total += part;
    });
    return total;
  }

  Fault fault_in(const Contact& contact) const {
    if (Output<Contact>::is_poison(contact)) {
      return "was never written.\nThe list must have no gaps: check how a lane finds its slot.";
    }
    if (contact.particle < 0 || static_cast<std::size_t>(contact.particle) >= particles) {
      return fmt::format("names particle {}, which does not exist.", contact.particle);
    }
    const float depth = depth_of(contact.particle);
    if (depth <= 0)
      return fmt::format("names particle {}, which touches no wall.", contact.particle);
    if (contact.depth == depth) return std::nullopt;
    return fmt::format("gives particle {} a depth of {}, but it is {}.", contact.particle,
                       contact.depth, depth);
  }

  // If that many entries are true contacts and no two are the same, none is missing.
  Fault verify() const override {
    const std::vector<Contact> list = contacts.values();
    const std::size_t touching = count_touching();
    if (Fault fault = count.compare([&](std::size_t) { return touching; })) return fault;

    std::vector<bool> is_listed(particles);
    for (std::size_t slot = 0; slot < std::min(touching, capacity); ++slot) {
      const Contact& contact = list[slot];
      Fault fault = fault_in(contact);
      if (!fault && is_listed[contact.particle]) {
        fault = fmt::format("names particle {} for the second time.", contact.particle);
      }
      if (fault)
        return fmt::format("there are {} contacts, and contacts[{}] {}", touching, slot, *fault);
      is_listed[contact.particle] = true;
    }
    return std::nullopt;
  }

  Work work() const override {
    return Work::bytes(particles * (sizeof(float3) + sizeof(float)) +
                       particles / 8 * sizeof(Contact));
  }
};

// Every particle touches, and has a slot. Parts of the list are looked at.
struct FindMost : Find {
  FindMost() : Find(1 << 30, kAll, 1 << 30) { count.hands_out(particles); }

  Fault verify() const override {
    if (Fault fault = count.compare([&](std::size_t) { return particles; })) return fault;
    return spot_check(contacts, 4096, random_number(), [&](std::size_t slot, const Contact* found) {
      return fault_at(slot, *found);
    });
  }

  // Which slots a block gets depends on the blocks that were left out. What it puts there does not.
  Fault verify_sample() const override {
    const kernelcraft_sim_writes writes = writes_to(contacts.data());
    std::size_t reached = 0;
    for (std::size_t range = 0; range < writes.range_count; ++range) {
      const std::uint64_t* const bytes = writes.ranges + 2 * range;
      const std::size_t first = (bytes[0] + sizeof(Contact) - 1) / sizeof(Contact);
      const std::size_t end = reached = bytes[1] / sizeof(Contact);
      const bool is_forgotten =
          bytes[0] < writes.forgotten_end && bytes[1] > writes.forgotten_begin;
      if (first >= end || is_forgotten) continue;
      const std::vector<Contact> found = contacts.values_in(first, end);
      for (std::size_t slot = first; slot < end; ++slot) {
        if (Fault fault = fault_at(slot, found[slot - first])) return fault;
      }
    }
    // The simulator moves the count on between the draws of a sample, as the other blocks would.
    const int drawn = count.values_in(0, 1).front();
    if (drawn < static_cast<int>(particles / 4 * 3) || reached > particles / 2) return std::nullopt;
    return fmt::format(
        "the blocks have reserved slots up to {}, but written nothing past contacts[{}].\nA slot's "
        "number takes 30 bits here, and its offset in bytes needs more than 32.",
        drawn, reached);
  }

  Fault fault_at(std::size_t slot, const Contact& contact) const {
    const Fault fault = fault_in(contact);
    if (!fault) return std::nullopt;
    return fmt::format(
        "contacts[{}] {}\nA particle's number takes 30 bits here. A float keeps only 24 of them, "
        "and an offset in bytes needs more than 32.",
        slot, *fault);
  }
};

}  // namespace

TEST_CASE("lists the contacts of awkward numbers of particles", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Find{n, kHalf, n}), is_right());
}

TEST_CASE("copes with no contacts, few, and nothing else", "[correctness]") {
  for (const float half_width : {kNone, kOneIn300, kAll}) {
    REQUIRE_THAT(answer_to(Find{4099, half_width, 4099}), is_right());
  }
}

TEST_CASE("finds contacts however shallow they are", "[correctness]") {
  REQUIRE_THAT(answer_to(Find{1000, kHalf, 1000, {.scale = 0x1p-60F}}), is_right());
}

TEST_CASE("fills a list that is too short, and counts on", "[correctness]") {
  for (const std::size_t capacity : {100, 1, 0, 1001}) {
    REQUIRE_THAT(answer_to(Find{4099, kHalf, capacity}), is_right());
  }
}

// Queues fill up unevenly, and in a grid of a few blocks each has more contacts than 16 bits count.
// The last reservations begin past 2^24, and some at odd slots, which a float cannot hold.
TEST_CASE("lists nearly all of millions of particles", "[correctness][large]") {
  constexpr std::size_t kMany = 18000007;
  INFO(
      "This problem has more blocks than the others, so look for a pass that stops short of them. "
      "The numbers of its last particles and slots also take 25 bits. A float keeps only 24.");
  REQUIRE_THAT(answer_to(Find{kMany, kNearlyAll, kMany, {.steps_for_all_blocks = 10 * kMany}}),
               is_right());
}

TEST_CASE("lists the contacts of millions of particles", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Find{300007, kAll, 300007}), is_right());
  REQUIRE_THAT(answer_to(Find{1000003, kHalf, 100003}), is_right());
  REQUIRE_THAT(answer_to(Find{kBeyondFloat, kAll, 100003}), is_right());
  REQUIRE_THAT(answer_to(FindMost{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Find{5000, kHalf, 5000}), is_right());
}

TEST_CASE("reserves slots for more than a warp's width at a time", "[efficiency]") {
  constexpr std::size_t kParticles = 1 << 16;
  const SimReport counts = counts_on(Find{kParticles, kOneIn8, kParticles});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_atomics; }, kParticles / 100,
                   "atomic operations on global memory",
                   "One for every 32 particles is still too many: the compiler gets that far by "
                   "itself. Let one atomic serve a block, or several ballots of a warp."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats an atomic addition for each contact", "[speed]") {
  const std::size_t particles = streaming_items(sizeof(float3) + sizeof(float));
  REQUIRE_THAT(speed_on(Find{particles, kOneIn8, particles / 6}), meets_gate());
}
