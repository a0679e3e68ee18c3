#include <random>
#include <sstream>

#include <fmt/ranges.h>

#include "../support/clips.hpp"
#include "api.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "fence.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(split_nal_units)> kSplit{"split_nal_units"};
const Entry<decltype(unescape)> kUnescape{"unescape"};
const Entry<decltype(picture_size)> kPictureSize{"picture_size"};

using Data = std::vector<std::uint8_t>;
using Random = std::mt19937_64;

Data from_hex(std::string text) {
  std::erase(text, ' ');
  Data bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    bytes.push_back(std::stoi(text.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

std::string to_hex(Bytes bytes) {
  constexpr std::size_t kMostShown = 40;
  return fmt::format("[{:02x}{}]", fmt::join(bytes.first(std::min(bytes.size(), kMostShown)), " "),
                     bytes.size() > kMostShown ? " ..." : "");
}

// What an encoder does, and unescape must undo.
Data escaped(Bytes payload) {
  Data unit;
  int zeros = 0;
  for (const std::uint8_t byte : payload) {
    if (zeros == 2 && byte <= 3) {
      unit.push_back(3);
      zeros = 0;
    }
    unit.push_back(byte);
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  return unit;
}

// Mostly bytes from 0 to 3, which are the ones that matter.
Data awkward_bytes(Random& random, std::size_t count) {
  Data bytes(count);
  for (std::uint8_t& byte : bytes) byte = random() % 2 == 0 ? 0 : random() % 5;
  return bytes;
}

Data random_payload(Random& random) {
  Data payload = awkward_bytes(random, 1 + random() % 14);
  payload.front() = 1 + random() % 0x7F;
  if (payload.size() > 1) payload.back() = 1 + random() % 0xFF;
  return payload;
}

// A line of clips/parameter-sets.txt. The size is ffprobe's, and 0 where it found none.
struct ParameterSet {
  PictureSize size{};
  std::size_t needed_bytes = 0;
  Data bytes;
  std::string description;
};

std::vector<ParameterSet> parameter_sets(bool sound) {
  const fs::path path = exercise_folder() / "../clips/parameter-sets.txt";
  std::istringstream lines(read_file(path));
  std::vector<ParameterSet> sets;
  ParameterSet set;
  for (std::string hex; lines >> set.size.width >> set.size.height >> set.needed_bytes >> hex;) {
    std::getline(lines >> std::ws, set.description);
    set.bytes = from_hex(hex);
    if ((set.size.width > 0) == sound) sets.push_back(set);
  }
  if (sets.empty() || !lines.eof()) {
    throw CourseError(fmt::format("{} is damaged. Restore it with git.", path.string()));
  }
  return sets;
}

template <class Result>
Result result_of(Result (*function)(Bytes), Bytes input) {
  return witnessed([&] { return function(input); });
}

// The referee has the input at another address, so it gets each unit's place in the input.
std::vector<Bytes> result_of(std::vector<Bytes> (*split)(Bytes), Bytes input) {
  using Place = std::array<std::ptrdiff_t, 2>;
  const std::vector<Place> places = witnessed([&] {
    std::vector<Place> found;
    for (const Bytes unit : split(input))
      found.push_back({unit.data() - input.data(), std::ssize(unit)});
    return found;
  });
  std::vector<Bytes> units;
  units.reserve(places.size());
  for (const auto& [start, size] : places) units.emplace_back(input.data() + start, size);
  return units;
}

// Calls the answer's functions on many inputs, and keeps the first fault.
class Examiner {
 public:
  Examiner(const Implementation& answer, std::uint64_t seed)
      : split{"split_nal_units", kSplit.in(answer)},
        unescape{"unescape", kUnescape.in(answer)},
        picture_size{"picture_size", kPictureSize.in(answer)},
        random(seed) {}

  template <class Result>
  struct Function {
    const char* name;
    Result (*call)(Bytes);
  };

  // `judge(result, input)` gets no result where the function threw.
  template <class Result, class Judge>
  void examine(Function<Result> function, Bytes input, std::string_view what, const Judge& judge) {
    if (fault) return;
    std::string thrown;
    fault = between_fences(input, [&](Bytes copy) {
      std::optional<Result> result;
      try {
        result = result_of(function.call, copy);
      } catch (const std::exception& error) {
        thrown = fmt::format(" It said: {}", error.what());
      }
      return Fault(judge(result, copy));
    });
    if (!fault) return;
    fault = fmt::format("{} was given {}:\n{}\nIt {}{}", function.name, what, to_hex(input), *fault,
                        thrown);
  }

  template <class Result, class Judge>
  void accepts(Function<Result> function, Bytes input, std::string_view what, const Judge& judge) {
    examine(function, input, what, [&](const std::optional<Result>& result, Bytes copy) {
      return result ? judge(*result, copy) : Fault("threw, although the input is sound.");
    });
  }

  template <class Result>
  void rejects(Function<Result> function, Bytes input, std::string_view what) {
    examine(function, input, what, [](const std::optional<Result>& result, Bytes) {
      return result ? Fault("returned a result, and should have thrown.") : std::nullopt;
    });
  }

  void splits(Bytes stream, std::string_view what, const std::vector<Clip::Unit>& expected) {
    accepts(split, stream, what, [&](const std::vector<Bytes>& units, Bytes copy) -> Fault {
      if (Fault outside = unit_outside(units, copy)) return outside;
      for (std::size_t i = 0; i < std::min(units.size(), expected.size()); ++i) {
        if (units[i].size() == expected[i].size && crc32(units[i]) == expected[i].checksum)
          continue;
        return fmt::format(
            "returned the wrong bytes as unit {}, which has {}: {}\nA unit starts after 00 00 01, "
            "and the zeros before the next start code are not part of it.",
            i, expected[i].size, to_hex(units[i]));
      }
      if (units.size() == expected.size()) return std::nullopt;
      return fmt::format("found {} units, and there are {}.", units.size(), expected.size());
    });
  }

  void unescapes(Bytes unit, Bytes payload) {
    accepts(unescape, unit, "a unit", [&](const Data& found, Bytes) -> Fault {
      if (std::ranges::equal(found, payload)) return std::nullopt;
      return fmt::format("returned {}\nand not     {}", to_hex(found), to_hex(payload));
    });
  }

  void measures(Bytes sps, std::string_view what, PictureSize size) {
    accepts(picture_size, sps, what, [&](PictureSize found, Bytes) -> Fault {
      if (found.width == size.width && found.height == size.height) return std::nullopt;
      return fmt::format("returned {} x {}, and ffprobe finds {} x {}.", found.width, found.height,
                         size.width, size.height);
    });
  }

  static Fault unit_outside(const std::vector<Bytes>& units, Bytes stream) {
    for (const Bytes unit : units) {
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(unit.data()) -
                                 reinterpret_cast<std::uintptr_t>(stream.data());
      if (offset > stream.size() || unit.size() > stream.size() - offset) {
        return "returned a unit that does not lie inside the stream.";
      }
    }
    return std::nullopt;
  }

  Function<std::vector<Bytes>> split;
  Function<Data> unescape;
  Function<PictureSize> picture_size;
  Random random;
  Fault fault;
};

struct Examination : Problem {
  void (*questions)(Examiner&);
  Fault fault;

  Examination(std::string inputs, void (*ask)(Examiner&))
      : Problem(std::move(inputs)), questions(ask) {}

  void call(const Implementation& answer, cudaStream_t) override {
    Examiner examiner(answer, random_number());
    questions(examiner);
    fault = examiner.fault;
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override { return fault; }
};

void split_made_up_streams(Examiner& examiner) {
  for (int trial = 0; trial < 100; ++trial) {
    Data stream;
    std::vector<Clip::Unit> units;
    for (int count = 1 + trial / 20; count > 0; --count) {
      const Data unit = escaped(random_payload(examiner.random));
      stream.insert(stream.end(), 2 + examiner.random() % 4, 0);
      stream.push_back(1);
      stream.insert(stream.end(), unit.begin(), unit.end());
      units.push_back({unit.size(), crc32(unit)});
    }
    stream.insert(stream.end(), trial % 4, 0);
    examiner.splits(stream, "a stream", units);
  }
  for (std::size_t zeros = 0; zeros < 5; ++zeros) examiner.splits(Data(zeros), "no units", {});
}

void unescape_made_up_units(Examiner& examiner) {
  examiner.unescapes(from_hex("65 00 00 03 01"), from_hex("65 00 00 01"));
  examiner.unescapes(from_hex("65 00 00 03 03 80"), from_hex("65 00 00 03 80"));
  examiner.unescapes(from_hex("65 80 00 00 03"), from_hex("65 80 00 00"));
  examiner.unescapes({}, {});
  for (int trial = 0; trial < 200; ++trial) {
    const Data payload = random_payload(examiner.random);
    examiner.unescapes(escaped(payload), payload);
  }
}

void measure_parameter_sets(Examiner& examiner) {
  for (const ParameterSet& set : parameter_sets(true)) {
    Data bytes = set.bytes;
    bytes[0] = 0x07 + 0x20 * (1 + examiner.random() % 3);  // nal_ref_idc is anything but 0
    bytes[3] = 50 + examiner.random() % 3;                 // and level_idc plays no part
    examiner.measures(bytes, "an SPS with " + set.description, set.size);
  }
}

void read_clips(Examiner& examiner) {
  for (const char* name : {"cropped.h264", "1080p.h264"}) {
    const Clip clip = load_clip(name);
    examiner.splits(clip.bytes, name, clip.units);
    if (examiner.fault) return;
    const Data sps =
        result_of(examiner.unescape.call, result_of(examiner.split.call, clip.bytes).at(0));
    examiner.measures(sps, fmt::format("the unescaped first unit of {}", name),
                      {clip.width, clip.height});
  }
}

void offer_longest_inputs(Examiner& examiner) {
  constexpr std::size_t kLongest = 1 << 20;
  const auto repeated = [](const char* hex, std::size_t times) {
    const Data piece = from_hex(hex);
    Data all;
    while (times-- > 0) all.insert(all.end(), piece.begin(), piece.end());
    return all;
  };
  examiner.splits(Data(kLongest), "1 MiB of zeros", {});
  examiner.splits(repeated("00 00 01 7f", kLongest / 4), "1 MiB of the shortest units",
                  std::vector(kLongest / 4, Clip::Unit{1, crc32(from_hex("7f"))}));
  Data stream = from_hex("00 00 01");
  stream.resize(kLongest, 0x65);
  examiner.splits(stream, "1 MiB in one unit", {{kLongest - 3, crc32(Bytes(stream).subspan(3))}});
  examiner.unescapes(repeated("00 00 03 01", kLongest / 4), repeated("00 00 01", kLongest / 4));

  ParameterSet set = parameter_sets(true).front();
  set.bytes.resize(kLongest, 0xFF);
  examiner.measures(set.bytes, "an SPS of 1 MiB", set.size);
}

void offer_damaged_input(Examiner& examiner) {
  const auto rejects_stream = [&](const char* hex, const char* what) {
    examiner.rejects(examiner.split, from_hex(hex), what);
  };
  rejects_stream("00 00 00 18 66 74 79 70", "the start of an MP4 file, which has no start code");
  rejects_stream("00 01 67", "a start code with too few zeros");
  rejects_stream("47 00 00 01 67 42", "a byte before the first start code");
  rejects_stream("00 00 01 67 42 00 00 01", "a stream that ends after a start code");
  rejects_stream("00 00 01 00 00 00 01 67", "an empty unit");
  rejects_stream("00 00 01 67 42 00 00 01 e5 88", "a unit whose forbidden bit is set");
  rejects_stream("00 00 01 80", "a unit whose first byte is just the forbidden bit");
  for (const char* hex : {"65 00 00 00 80", "65 00 00 01", "65 00 00 03 00 00 02 80"}) {
    examiner.rejects(examiner.unescape, from_hex(hex), "a unit that lacks an escape");
  }
  for (const ParameterSet& set : parameter_sets(false)) {
    examiner.rejects(examiner.picture_size, set.bytes, "an SPS with " + set.description);
  }
}

void offer_cut_parameter_sets(Examiner& examiner) {
  const std::vector<ParameterSet> sets = parameter_sets(true);
  for (const ParameterSet& set : sets) {
    // Of a long set, the last bytes and a few others.
    for (std::size_t missing = 1; missing <= set.needed_bytes; missing += 1 + missing / 4) {
      examiner.rejects(examiner.picture_size, Bytes(set.bytes).first(set.needed_bytes - missing),
                       "an SPS that is cut short");
    }
  }
  examiner.rejects(examiner.picture_size, {}, "no bytes at all");
}

// Either a result or an exception will do here, as long as the result is a possible one.
void offer_noise(Examiner& examiner) {
  Random& random = examiner.random;
  const std::vector<ParameterSet> sets = parameter_sets(true);
  for (int trial = 0; trial < 200; ++trial) {
    Data noise = awkward_bytes(random, trial % 10);
    examiner.examine(examiner.unescape, noise, "noise", [](const auto&, Bytes) { return Fault(); });
    noise.insert(noise.begin(), {0, 0, 1, 0x65});
    examiner.examine(examiner.split, noise, "noise", [](const auto& units, Bytes copy) {
      return units ? Examiner::unit_outside(*units, copy) : std::nullopt;
    });

    Data sps = sets[random() % sets.size()].bytes;
    for (int flip = 0; flip < 3; ++flip) sps[1 + random() % (sps.size() - 1)] ^= 1 << random() % 8;
    examiner.examine(examiner.picture_size, sps, "an SPS with flipped bits",
                     [](const std::optional<PictureSize>& size, Bytes) -> Fault {
                       const auto is_possible = [](int side) { return side > 0 && side <= 16384; };
                       if (!size || (is_possible(size->width) && is_possible(size->height))) {
                         return std::nullopt;
                       }
                       return fmt::format("returned {} x {}.", size->width, size->height);
                     });
  }
}

}  // namespace

TEST_CASE("splits a stream at its start codes", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"made-up streams", split_made_up_streams}), is_right());
}

TEST_CASE("removes emulation prevention bytes", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"made-up units", unescape_made_up_units}), is_right());
}

TEST_CASE("finds the picture size that ffprobe finds", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"made-up sets", measure_parameter_sets}), is_right());
}

TEST_CASE("reads real clips as FFmpeg does", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"real clips", read_clips}), is_right());
}

TEST_CASE("reads the longest inputs", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"inputs of 1 MiB", offer_longest_inputs}), is_right());
}

TEST_CASE("throws on damaged input", "[correctness]") {
  REQUIRE_THAT(answer_to(Examination{"damaged input", offer_damaged_input}), is_right());
}

TEST_CASE("stops at the end of an SPS that is cut short", "[safety]") {
  REQUIRE_THAT(answer_to(Examination{"cut input", offer_cut_parameter_sets}), is_right());
}

TEST_CASE("survives noise", "[safety]") {
  REQUIRE_THAT(answer_to(Examination{"random damage", offer_noise}), is_right());
}
