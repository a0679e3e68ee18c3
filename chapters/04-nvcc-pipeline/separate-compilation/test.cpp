#include <algorithm>
#include <array>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "base/demangle.hpp"
#include "base/text.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(play_games)> kPlayGames{"play_games"};

constexpr unsigned kMostPay = 400'000;

// roll() and advance(), as the linker spells them.
const std::array<std::string, 2> kLibrary{"_Z4rollR4Dicej", "_Z7advancejjj"};

unsigned winnings(unsigned state, int turns, unsigned pay) {
  const auto roll = [&] {
    state = state * 1664525 + 1013904223;
    return (state >> 16) % 6 + 1;
  };
  unsigned square = 0;
  unsigned won = 0;
  for (int turn = 0; turn < turns; ++turn) {
    unsigned next = square + roll();
    next = (next + roll()) % 40;
    if (next == 30) next = 10;
    won += next < square ? pay : next;
    square = next;
  }
  return won;
}

struct Games : Problem {
  std::size_t n;
  int turns;
  unsigned pay = 0;
  Input<unsigned> seeds{*this, "seeds", n, any_bits()};
  Output<unsigned> money{*this, "money", n};

  Games(int count, int turn_count)
      : Problem(fmt::format("n = {}, turns = {}", count, turn_count)),
        n(count),
        turns(turn_count) {}

  void prepare() override { pay = kMostPay - random_number() % (kMostPay / 2); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kPlayGames.in(answer)(seeds.data(), money.data(), static_cast<int>(n), turns, pay, stream);
  }
  Fault verify() const override {
    Fault fault = differs_from_games_that_pay(pay);
    if (fault && !differs_from_games_that_pay(0)) {
      *fault +=
          "\nLikely cause: your kernel sees a salary of 0. Has your file a variable of its own, "
          "beside the one that set_salary() sets?";
    }
    return fault;
  }
  Fault differs_from_games_that_pay(unsigned salary) const {
    return money.compare([&](std::size_t i) { return winnings(seeds[i], turns, salary); });
  }
};

struct UnpaidGames : Games {
  using Games::Games;

  void prepare() override { pay = 0; }
};

// A file's PTX names a function of another file only if it calls it.
Outcome is_called(const std::string& function) {
  const auto calls_it = [&](const Image& ptx) {
    return !kernels_in(ptx.contents).empty() && contains(ptx.contents, function);
  };
  if (std::ranges::any_of(relocatable_ptx(), calls_it)) return {};
  return {fmt::format("The game does not call the library's {}. Use it, and not a copy.",
                      demangle_symbol(function))};
}

// The machine code of each function that is left has a section of its own.
Outcome is_inlined(const std::string& function, const Image& cubin) {
  if (sim::ptx::elf_section(cubin.contents, ".text." + function).empty()) return {};
  return {fmt::format(
      "In the linked cubin for sm_{}, {} is still a function that the kernel calls.\nThe linker "
      "was given machine code, which it can only join. Let it optimise.",
      cubin.architecture, demangle_symbol(function))};
}

}  // namespace

TEST_CASE("plays by the rules", "[correctness]") {
  for (const int turns : {50, 0, 1, 7}) REQUIRE_THAT(answer_to(Games{40, turns}), is_right());
  for (const int n : {0, 1, 255, 257, 1031}) REQUIRE_THAT(answer_to(Games{n, 8}), is_right());
  INFO("A pay of 0 must replace that of the call before, like any other.");
  REQUIRE_THAT(answer_to(UnpaidGames{40, 50}), is_right());
}

TEST_CASE("plays many games, and long ones", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Games{1 << 24, 6}), is_right());
  REQUIRE_THAT(answer_to(Games{5, 10'000}), is_right());
}

TEST_CASE("calls the library", "[build]") {
  for (const std::string& function : kLibrary) REQUIRE_THAT(is_called(function), is_met());
}

TEST_CASE("has the library's functions inlined by the linker", "[build]") {
  for (const Image& cubin : loadable_images(Image::Kind::Cubin)) {
    for (const std::string& function : kLibrary)
      REQUIRE_THAT(is_inlined(function, cubin), is_met());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Games{300, 8}), is_right());
}

TEST_CASE("beats calling from file to file", "[speed]") {
  REQUIRE_THAT(speed_on(Games{2048 * gpu().multiprocessors, 500}), meets_gate());
}
