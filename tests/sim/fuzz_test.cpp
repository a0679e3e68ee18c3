// Damaged input must be refused with Unsupported, never with a crash. Build with
// -Db_sanitize=address,undefined, and set KERNELCRAFT_FUZZ_ROUNDS, for a longer run.
#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ptx/lexer.hpp"
#include "sim/decode/module.hpp"
#include "sim/instructions/families.hpp"

using namespace sim;

namespace {

int rounds() {
  const char* setting = std::getenv("KERNELCRAFT_FUZZ_ROUNDS");
  return setting ? std::stoi(setting) : 1500;
}

const std::string& sample_fatbin() {
  static const std::string bytes = [] {
    std::ostringstream text;
    text << std::ifstream(SAMPLE_FATBIN, std::ios::binary).rdbuf();
    return text.str();
  }();
  return bytes;
}

std::string_view sample(ptx::Image::Kind kind) {
  for (const ptx::Image& image : ptx::read_fatbin(sample_fatbin())) {
    if (image.kind == kind) return image.contents;
  }
  FAIL("the sample lacks an image");
  return {};
}

/// A vector has no spare byte at its end, so the sanitizer sees even the smallest overrun.
using Bytes = std::vector<char>;
std::string_view view(const Bytes& bytes) { return {bytes.data(), bytes.size()}; }

/// Headers are at both ends of the binary formats, so damage goes there more often.
Bytes damaged_binary(std::string_view original, Random& random) {
  Bytes bytes(original.begin(), original.end());
  for (u32 count = 1 + random.below(6); count > 0; --count) {
    const u32 near = random.below(random.below(2) == 0 ? 160 : bytes.size());
    const std::size_t at = random.below(2) == 0 ? near : bytes.size() - 1 - random.below(4096);
    bytes[at] = static_cast<char>(random.below(3) == 0 ? 0xff : random.below(256));
  }
  if (random.below(8) == 0) return {bytes.begin(), bytes.begin() + random.below(bytes.size())};
  return bytes;
}

/// Mostly swaps whole words, as that gets past the parser and into the decoder.
Bytes damaged_text(std::string_view original, Random& random) {
  static constexpr std::array<std::string_view, 20> kInserts{"{",          "}",
                                                             "[",          "|",
                                                             ",",          "-",
                                                             "\"",         "/*",
                                                             "_",          "!",
                                                             "()",         "{}",
                                                             ".b128",      ".v4",
                                                             ".pred",      "0f",
                                                             "%r1|%r2",    "{%r1,%r2,%r3}",
                                                             "2147483647", "18446744073709551615"};
  std::string text(original);
  const auto word_at = [&](std::size_t at) {
    const std::size_t start = text.find_last_of(" \t\n.,[", at) + 1;
    return std::pair(start, std::min(text.find_first_of(" \t\n.,;]", start), text.size()) - start);
  };
  for (u32 count = 1 + random.below(5); count > 0; --count) {
    const auto [start, size] = word_at(random.below(text.size()));
    const auto [other, other_size] = word_at(random.below(text.size()));
    const u32 choice = random.below(8);
    if (choice == 0) text.insert(start, 1, static_cast<char>(random.below(256)));
    if (choice == 1) text.erase(start, random.below(40));
    if (choice == 2 || choice == 3)
      text.replace(start, size, kInserts[random.below(kInserts.size())]);
    if (choice > 3) text.replace(start, size, text.substr(other, other_size));
  }
  if (random.below(16) == 0) text.resize(random.below(text.size()));
  return {text.begin(), text.end()};
}

/// Returns the number of instructions that were understood.
std::size_t decode_all(std::string_view text) {
  GlobalMemory memory;
  Report report;
  Module module({text}, {}, memory, report, decode_operation);
  std::size_t count = 0;
  for (const Symbol& symbol : module.symbols()) {
    if (!symbol.function || !symbol.function->is_kernel) continue;
    for (const Routine& routine : module.kernel(symbol).routines) {
      for (const Instruction& instruction : routine.code) count += instruction.excuse.empty();
    }
  }
  return count;
}

/// Both outcomes must occur, or the damage is too light or too heavy to test anything.
template <class Attempt>
void check_survives(int count, Attempt attempt) {
  Random random(Catch::getSeed());
  int refused = 0;
  for (int round = 0; round < count; ++round) {
    try {
      attempt(random);
    } catch (const Unsupported&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < count);
}

}  // namespace

TEST_CASE("Damaged fatbins yield only images that lie inside them") {
  check_survives(5 * rounds(), [](Random& random) {
    const Bytes bytes = damaged_binary(sample_fatbin(), random);
    for (const ptx::Image& image : ptx::read_fatbin(view(bytes))) {
      REQUIRE(image.contents.data() >= bytes.data());
      REQUIRE(image.contents.data() + image.contents.size() <= bytes.data() + bytes.size());
    }
  });
}

TEST_CASE("Damaged cubins are read or refused") {
  const std::string_view cubin = sample(ptx::Image::Kind::Cubin);
  REQUIRE(ptx::read_resources(cubin, "_Z6appendPii").registers > 0);
  check_survives(5 * rounds(), [&](Random& random) {
    ptx::read_resources(view(damaged_binary(cubin, random)), "_Z6appendPii");
  });
}

TEST_CASE("Damaged PTX is decoded or refused") {
  const std::string_view text = sample(ptx::Image::Kind::Ptx);
  REQUIRE(decode_all(text) > 300);
  check_survives(rounds(), [&](Random& random) { decode_all(view(damaged_text(text, random))); });
}

TEST_CASE("Hostile PTX is refused with its cause") {
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(decode_all(".entry k() " + std::string(100000, '{')),
                    ContainsSubstring("nested"));
  CHECK_THROWS_WITH(decode_all(".global .b8 big[1000000000000];"), ContainsSubstring("4 GiB"));
  CHECK_THROWS_WITH(decode_all(".entry k() { .local .b8 a[99999999]; }"),
                    ContainsSubstring("local memory"));
  CHECK_THROWS_WITH(decode_all("\n\n.version 9.0 ?"), ContainsSubstring("line 3"));
}

TEST_CASE("Numbers read back as they were written") {
  Random random(Catch::getSeed());
  for (int round = 0; round < 1000; ++round) {
    const u64 value = u64{random.below(~0U)} << random.below(33);
    std::ostringstream text;
    text << value << ", 0x" << std::hex << value << "U, 0" << std::oct << value << ", -" << std::dec
         << value;
    const std::string source = text.str();
    ptx::Lexer lexer(source);
    for (const u64 expected : {value, value, value, -value}) {
      REQUIRE(lexer.literal().bits == expected);
      lexer.accept(',');
    }
  }
}
