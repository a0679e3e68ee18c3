// The harness's defences, on host memory. Each test plays the answer's part itself.

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <set>

#include "harness/harness.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

constexpr const char* kNoFault = "no fault";
std::string text(const Fault& fault) { return fault.value_or(kNoFault); }

// Asks for a copy of its input.
template <class T>
struct Copy : Problem {
  Input<T> in;
  Output<T> out;

  explicit Copy(Shape shape, Values values = signed_reals())
      : Problem("a copy"),
        in(*this, "in", shape, values, Memory::pageable),
        out(*this, "out", shape, Memory::pageable) {
    refresh(1);
  }
  void call(const Implementation&, cudaStream_t) override {}
  Fault verify() const override {
    return out.compare([&](std::size_t row, std::size_t col) { return in(row, col); });
  }

  template <class Predicate>
  std::string fault_after_copying(const Predicate& is_copied) {
    const Shape& shape = out.shape();
    for (std::size_t row = 0; row < shape.rows; ++row) {
      for (std::size_t col = 0; col < shape.cols; ++col) {
        if (is_copied(row, col)) out.data()[row * shape.pitch + col] = in(row, col);
      }
    }
    return text(verify());
  }
  std::string fault_after_copying_all() {
    return fault_after_copying([](auto, auto) { return true; });
  }
};

std::string fault_of_copying_first(std::size_t copied, std::size_t n) {
  return Copy<float>(n).fault_after_copying([&](auto, auto i) { return i < copied; });
}

std::string fault_of_copying_corner(std::size_t rows, std::size_t cols) {
  return Copy<float>({70, 100, 128}).fault_after_copying([&](auto row, auto col) {
    return row < rows && col < cols;
  });
}

TEST_CASE("a right answer shows no fault") {
  for (const Shape shape : {Shape(0), Shape(1), Shape(40001), Shape(0, 5), Shape(200, 99, 128)}) {
    Copy<float> copy(shape);
    CHECK(copy.fault_after_copying_all() == kNoFault);
    CHECK(text(copy.out.stray_write()) == kNoFault);
    CHECK(text(copy.in.changed_input()) == kNoFault);
  }
}

TEST_CASE("guard zones show a write on either side") {
  Copy<float> copy(1000);
  SECTION("after") {
    copy.out.data()[1000] = copy.out.data()[1023] = 0;
    CHECK_THAT(text(copy.out.stray_write()), says("first at index 1000, last at 1023"));
  }
  SECTION("before") {
    copy.out.data()[-2] = 0;
    CHECK_THAT(text(copy.out.stray_write()), says("before the start of out, at index -2"));
  }
  SECTION("of another buffer's guard") {
    copy.out.data()[1000] = copy.in.data()[1000];
    CHECK_THAT(text(copy.out.stray_write()), says("past the end of out"));
  }
}

TEST_CASE("guard zones show one stray byte") {
  for (const std::size_t n : {0, 1, 2, 3, 1001}) {
    const Copy<std::uint8_t> copy(n, any_bits());
    copy.out.data()[n] = copy.in.data()[n];
    CHECK_THAT(text(copy.out.stray_write()), says(fmt::format("first at index {},", n)));
  }
}

TEST_CASE("a read past an input spoils the result") {
  Copy<float> copy(10);
  copy.fault_after_copying_all();
  copy.out.data()[9] += 0 * copy.in.data()[10];
  CHECK_THAT(text(copy.verify()), says("out[9] should be") && says("a read outside an input"));
}

TEST_CASE("a write into the padding between rows is found") {
  const Copy<float> copy({300, 70, 96});
  copy.out.data()[299 * 96 + 95] = copy.out.data()[200 * 96 + 70] = 1;
  CHECK_THAT(text(copy.out.stray_write()), says("padding") && says("out[row 200][col 70]"));
}

TEST_CASE("an output is poisoned again before every call") {
  Copy<float> copy(100);
  REQUIRE(copy.fault_after_copying_all() == kNoFault);
  copy.refresh(1);
  CHECK_THAT(text(copy.verify()), says("All 100 elements are never written") && says("no kernel"));
}

TEST_CASE("adding to an output that was not cleared is named") {
  const Copy<std::uint32_t> counts(8, whole_numbers(1, 9));
  const Copy<float> sums(8);
  for (std::size_t i = 0; i < 8; ++i) {
    counts.out.data()[i] += counts.in[i];
    sums.out.data()[i] += sums.in[i];
  }
  CHECK_THAT(text(counts.verify()), says("adds to what the output held"));
  CHECK_THAT(text(sums.verify()), says("Outputs start as garbage"));
}

TEST_CASE("a changed input is found, and does not mislead the oracle") {
  const Copy<float> copy(50000);
  const float given = copy.in[20000];
  auto* input = const_cast<float*>(copy.in.data());
  input[49999] = input[20000] = 7;
  CHECK_THAT(text(copy.in.changed_input()), says("changed its input, first at in[20000]"));
  CHECK(copy.in[20000] == given);
}

TEST_CASE("inputs follow the key, and differ between calls and between buffers") {
  Copy<float> copy(1000);
  const Input<float> other(copy, "other", 1000, signed_reals(), Memory::pageable);
  copy.refresh(5);
  const std::vector<float> first = copy.in.values();
  CHECK(std::equal(first.begin(), first.end(), copy.in.data()));
  CHECK(other.values() != first);
  CHECK(std::set<float>(first.begin(), first.end()).size() > 990);
  CHECK((std::ranges::min(first) >= -1 && std::ranges::min(first) < -0.9F));
  CHECK((std::ranges::max(first) <= 1 && std::ranges::max(first) > 0.9F));
  copy.refresh(6);
  CHECK(copy.in.values() != first);
  copy.refresh(5);
  CHECK(copy.in.values() == first);
}

TEST_CASE("whole numbers include both ends, and a seed means the same everywhere") {
  const std::vector<int> values = Copy<int>(500, whole_numbers(-2, 1)).in.values();
  CHECK(std::set<int>(values.begin(), values.end()) == std::set{-2, -1, 0, 1});
  CHECK(random_bits(0, 0) == 0xE220A8397B1DCDAF);  // SplitMix64's published first value
}

TEST_CASE("an input of BF16 numbers has the upper halves of the floats that it would have") {
  Copy<float> owner(0);
  Input<Bf16> in(owner, "in", 501, signed_reals(), Memory::pageable);
  Input<float> whole(owner, "whole", 501, signed_reals(), Memory::pageable);
  in.refresh(7);
  whole.refresh(7);
  CHECK(in.bytes() == 1002);
  for (std::size_t i = 0; i < 501; ++i)
    REQUIRE(in.data()[i].bits == std::bit_cast<std::uint32_t>(whole[i]) >> 16);
  CHECK(text(in.changed_input()) == kNoFault);
  const_cast<Bf16*>(in.data())[500] = Bf16::upper_half_of(3);
  CHECK_THAT(text(in.changed_input()), says("in[500]"));
}

TEST_CASE("NaN and zeros never pass, however small the outputs") {
  const Copy<float> copy(100);
  const auto tiny = [&](std::size_t i) {
    return FloatSum().add(1e-20 * copy.in[i]).within_rounding();
  };
  for (const float value : {0.0F, std::numeric_limits<float>::quiet_NaN()}) {
    std::fill_n(copy.out.data(), 100, value);
    CHECK_THAT(text(copy.out.compare(tiny)), says("All 100 elements are wrong"));
    CHECK_THAT(text(copy.verify()), says("All 100 elements are wrong"));
  }
  CHECK_FALSE(Approximately{0, INFINITY}.accepts(NAN));
}

float in_half_precision(float value) {
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, 11)), exponent - 11);
}

TEST_CASE("a float sum passes in any order, but not in half precision") {
  Copy<float> copy(32);
  int halves_accepted = 0;
  for (std::uint64_t key = 0; key < 100; ++key) {
    copy.refresh(key);
    std::vector<float> terms = copy.in.values();
    FloatSum oracle;
    float of_halves = 0;
    for (const float term : terms) {
      oracle.add(term);
      of_halves += in_half_precision(term);
    }
    const Approximately expected = oracle.within_rounding();
    halves_accepted += expected.accepts(of_halves) ? 1 : 0;

    CHECK(expected.accepts(std::accumulate(terms.begin(), terms.end(), 0.0F)));
    std::ranges::sort(terms);  // the worst order: partial sums grow largest
    CHECK(expected.accepts(std::accumulate(terms.begin(), terms.end(), 0.0F)));
    for (std::size_t half = 16; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) terms[i] += terms[i + half];
    }
    CHECK(expected.accepts(terms[0]));
  }
  CHECK(halves_accepted < 10);  // one sum can be lucky; a matrix of them cannot
}

TEST_CASE("a failure names the first wrong element, with both values") {
  Copy<int> copy(100000, whole_numbers(3, 3));
  copy.fault_after_copying_all();
  copy.out.data()[20000] = 4;
  CHECK(text(copy.verify()) ==
        "out[20000] should be 3, but is 4.\n1 of 100000 elements is wrong: only that one.");
  copy.out.data()[99000] = Output<int>::poison();
  CHECK_THAT(text(copy.verify()),
             says("out[20000] should be 3, but is 4.\n2 of 100000 elements are wrong: between "
                  "index 20000 and index 99000. Never written: 1."));
}

TEST_CASE("a failure says where in a vector the wrong elements lie") {
  CHECK_THAT(fault_of_copying_first(768, 1000),
             says("232 of 1000 elements are never written: in the last partial block") &&
                 says("Round up"));
  CHECK_THAT(fault_of_copying_first(1000, 1003), says("at the very end"));
  CHECK_THAT(fault_of_copying_first(256, 50000),
             says("everything from index 256 on") && says("Is the grid large enough"));

  Copy<float> copy(5000);
  std::fill_n(copy.out.data(), 5000, 2.0F);
  CHECK_THAT(copy.fault_after_copying([](auto, auto i) { return i < 256; }),
             says("the first part is right"));

  Copy<float> bins(256);
  std::fill_n(bins.out.data(), 256, 2.0F);
  CHECK_THAT(bins.fault_after_copying([](auto, auto i) { return i < 1; }),
             says("everything from index 1 on") && !says("the first part is right"));
}

TEST_CASE("a size in elements that was given for one in bytes is named") {
  CHECK_THAT(fault_of_copying_first(250, 1000),
             says("a quarter of the bytes were copied") && !says("grid"));
  CHECK_THAT(fault_of_copying_first(2, 1000), says("sizeof of a pointer"));

  const Copy<std::uint32_t> counts(256, whole_numbers(1, 9));
  std::memset(counts.out.data(), 0, 256);
  for (std::size_t i = 0; i < 256; ++i) counts.out.data()[i] += counts.in[i];
  CHECK_THAT(text(counts.verify()), says("a quarter of the bytes were cleared"));
}

TEST_CASE("a failure says where in a matrix the wrong elements lie") {
  CHECK_THAT(fault_of_copying_corner(70, 96),
             says("out[row 0][col 96]") && says("right edge, from column 96 on"));
  CHECK_THAT(fault_of_copying_corner(64, 100), says("bottom edge, from row 64 on"));
  CHECK_THAT(fault_of_copying_corner(64, 96), says("along the right and bottom edges"));
  CHECK_THAT(fault_of_copying_corner(70, 32),
             says("rows 0 to 69 and columns 32 to 99") && says("x and y do not match"));
  CHECK_THAT(fault_of_copying_corner(1, 100), says("the distance between rows"));
  CHECK_THAT(Copy<float>({70, 100}).fault_after_copying([](auto row, auto) { return row != 1; }),
             says("rows 1 to 1") && !says("the distance between rows"));
}

}  // namespace
}  // namespace kernelcraft
