#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "harness/harness.hpp"
#include "support/ptx_text.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(fibonacci)> kFibonacci{"fibonacci"};

constexpr std::size_t kLimbs = 8;
using Number = std::array<std::uint32_t, kLimbs>;
constexpr Number kOne{1};
constexpr std::size_t kMostToSearch = 2000;  // a longer output may be known only in parts

// sum += x * y, modulo 2^256.
void add_product(Number& sum, const Number& x, const Number& y) {
  for (std::size_t i = 0; i < kLimbs; ++i) {
    std::uint64_t carry = 0;
    for (std::size_t j = 0; i + j < kLimbs; ++j) {
      carry += sum[i + j] + std::uint64_t{x[i]} * y[j];
      sum[i + j] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
  }
}

Number last_b(Number a, Number b, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    add_product(a, b, kOne);
    add_product(b, a, kOne);
  }
  return b;
}

// Each row of a buffer is one number, and each column one limb.
struct Fibonacci : Problem {
  std::size_t n;
  int rounds;
  Input<std::uint32_t> a;
  Input<std::uint32_t> b;
  Output<std::uint32_t> out{*this, "out", {n, kLimbs}};

  Fibonacci(std::size_t count, int round_count, Values limbs = any_bits())
      : Problem(fmt::format("n = {}, rounds = {}", count, round_count)),
        n(count),
        rounds(round_count),
        a(*this, "a", {n, kLimbs}, limbs),
        b(*this, "b", {n, kLimbs}, limbs) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kFibonacci.in(answer)(reinterpret_cast<const Wide*>(a.data()),
                          reinterpret_cast<const Wide*>(b.data()),
                          reinterpret_cast<Wide*>(out.data()), n, rounds, stream);
  }

  // The result is linear in a and b, so two sequences give the factors for all the others.
  Fault verify() const override {
    const Number a_factor = last_b(kOne, {}, rounds);
    const Number b_factor = last_b({}, kOne, rounds);
    const std::uint64_t key = random_number();
    // The limbs of a number are asked for one after another, so each thread keeps its last number.
    const auto expected = [&](std::size_t i, std::size_t limb) {
      thread_local std::optional<std::pair<std::uint64_t, std::size_t>> kept;
      thread_local Number number;
      if (kept != std::pair(key, i)) {
        kept = {key, i};
        number = {};
        add_product(number, number_in(a, i), a_factor);
        add_product(number, number_in(b, i), b_factor);
      }
      return number[limb];
    };
    Fault fault = out.compare(expected);
    if (fault) *fault += "\nA row is a number, and a column a limb." + where_to_look(expected);
    return fault;
  }

  // A mistake spreads upwards only, so it lies at the lowest limb that is ever wrong.
  template <class Oracle>
  std::string where_to_look(const Oracle& expected) const {
    if (n > kMostToSearch) return "";
    const std::vector<std::uint32_t> found = out.values();
    if (rounds == 0 || std::ranges::any_of(found, Output<std::uint32_t>::is_poison)) return "";
    for (std::size_t limb = 0; limb < kLimbs; ++limb) {
      for (std::size_t i = 0; i < n; ++i) {
        if (found[i * kLimbs + limb] == expected(i, limb)) continue;
        return fmt::format(
            " The lowest wrong limb is {}.\n{} Are its operands numbered right, and is one that it "
            "reads and writes \"+r\"?",
            limb,
            limb == 0 ? "Is its addition add.cc, which takes no carry in?"
                      : "Is its addition an addc, and has the one before it .cc?");
      }
    }
    return "";
  }

  static Number number_in(const Input<std::uint32_t>& input, std::size_t i) {
    Number number{};
    for (std::size_t limb = 0; limb < kLimbs; ++limb) number[limb] = input(i, limb);
    return number;
  }
};

// The most bits that one add.cc and the addc instructions after it add up.
int longest_carry_chain(std::string_view ptx) {
  int longest = 0;
  int bits = 0;  // of the chain whose carry is in the flag
  for (const auto& [opcode, operands] : ptx_statements(ptx)) {
    const int width = opcode.ends_with("64") ? 64 : 32;
    if (opcode.starts_with("add.cc.")) bits = width;
    if (!opcode.starts_with("addc.") || bits == 0) continue;
    longest = std::max(longest, bits + width);
    bits = opcode.starts_with("addc.cc.") ? bits + width : 0;
  }
  return longest;
}

Outcome carries_through_all_limbs(const Image& ptx) {
  const int bits = longest_carry_chain(ptx.contents);
  if (bits >= 256) return {};
  if (bits == 0) return {"The PTX has no add.cc followed by an addc, so it uses no carry flag."};
  return {
      fmt::format("The longest chain of add.cc and addc in the PTX covers {} bits. One chain must "
                  "cover all 256.",
                  bits)};
}

}  // namespace

TEST_CASE("adds random numbers", "[correctness]") {
  for (const int rounds : {1, 0, 2, 37}) REQUIRE_THAT(answer_to(Fibonacci{70, rounds}), is_right());
  for (const std::size_t n : {0, 1, 255, 257, 1031}) {
    REQUIRE_THAT(answer_to(Fibonacci{n, 3}), is_right());
  }
}

TEST_CASE("passes a carry through limbs that are all ones", "[correctness]") {
  for (const int rounds : {1, 2}) {
    REQUIRE_THAT(answer_to(Fibonacci{500, rounds, whole_numbers(-1, 1)}), is_right());
  }
}

TEST_CASE("follows long sequences, and many", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Fibonacci{33, 10'000}), is_right());
  REQUIRE_THAT(answer_to(Fibonacci{300'007, 1}), is_right());
  REQUIRE_THAT(answer_to(Fibonacci{1 << 24, 3}), is_right());
}

TEST_CASE("carries from the first limb to the last in the carry flag", "[build]") {
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    REQUIRE_THAT(carries_through_all_limbs(ptx), is_met());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Fibonacci{300, 3}), is_right());
}

TEST_CASE("spends few instructions on an addition", "[efficiency]") {
  constexpr int kWarps = 4;
  constexpr int kRounds = 200;
  constexpr int kMostPerAddition = 20;
  const auto instructions = [](const Counts& counts) { return counts.instructions; };
  REQUIRE_THAT(at_most(counts_on(Fibonacci{32 * kWarps, kRounds}), instructions,
                       kWarps * 2 * kRounds * kMostPerAddition, "PTX instructions",
                       "An addition needs one instruction for each limb."),
               is_met());
}

TEST_CASE("beats carrying in 64-bit sums", "[speed]") {
  const std::size_t n = std::size_t{2048} * gpu().multiprocessors;
  REQUIRE_THAT(speed_on(Fibonacci{n, 2000}), meets_gate());
}
