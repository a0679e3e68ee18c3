#include <algorithm>
#include <random>
#include <vector>

#include "../support/children.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(brighten)> kBrighten{"brighten"};

constexpr int kLevels = 256;
constexpr int kMostThreads = 1024;
constexpr int kGap = 3;  // pixels around each job that belong to none

struct Size {
  int count;
  int threads;

  bool is_refused() const { return count > 0 && threads > kMostThreads; }
};

int brighter(int level, const Job& job) { return std::min(level * job.percent / 100, kLevels - 1); }

std::size_t pixels_for(const std::vector<Size>& sizes) {
  std::size_t total = kGap;
  for (const Size size : sizes) total += size.count + kGap;
  return total;
}

std::string describe(const std::vector<Size>& sizes) {
  if (sizes.size() != 1) return fmt::format("{} jobs", sizes.size());
  return fmt::format("one job, count = {}, threads = {}", sizes[0].count, sizes[0].threads);
}

struct Brighten : Problem {
  std::vector<Size> sizes;
  Given<Job> jobs{*this, "jobs", sizes.size()};
  InOut<int> pixels{*this, "pixels", pixels_for(sizes)};
  Output<int> tables{*this, "tables", sizes.size() * kLevels};
  Output<int> errors{*this, "errors", sizes.size()};

  explicit Brighten(const std::vector<Size>& all) : Problem(describe(all)), sizes(all) {}

  void prepare() override {
    std::mt19937_64 random(random_number());
    std::vector<int> levels(pixels_for(sizes));
    const std::uint64_t key = random();
    for (std::size_t i = 0; i < levels.size(); ++i) {
      levels[i] = static_cast<int>(random_bits(key, i) % kLevels);
    }
    pixels.assign(levels);

    std::vector<Job> list;
    int first = kGap;
    for (const Size size : sizes) {
      int percent = 110 + static_cast<int>(random() % 191);
      if (list.size() % 8 >= 6) percent = list.size() % 2 == 0 ? 100 : 300;
      list.push_back({first, size.count, percent, size.threads});
      first += size.count + kGap;
    }
    jobs.assign(list);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kBrighten.in(answer)(jobs.data(), static_cast<int>(sizes.size()), pixels.data(), tables.data(),
                         errors.data(), stream);
  }
  Fault verify() const override {
    Fault fault = wrong_pixels();
    if (!fault) return wrong_errors();
    if (const Fault cause = failed_launch()) return cause;
    if (is_brightened_again()) {
      *fault +=
          "\nLikely cause: the table was applied more than once. Every thread that reaches a "
          "launch starts a grid of its own.";
    }
    return fault;
  }

  Fault wrong_pixels() const {
    std::vector<int> expected = pixels.before();
    for (const Job& job : jobs.values()) {
      if (job.threads > kMostThreads) continue;
      for (int i = job.first; i < job.first + job.count; ++i) {
        expected[i] = brighter(expected[i], job);
      }
    }
    return pixels.compare([&](std::size_t i) { return expected[i]; });
  }

  // Each pixel of a job has been through its table at least once, and some more often.
  bool is_brightened_again() const {
    const std::vector<int> before = pixels.before();
    const std::vector<int> found = pixels.values();
    bool is_repeated = false;
    for (const Job& job : jobs.values()) {
      if (job.threads > kMostThreads) continue;
      for (int i = job.first; i < job.first + job.count; ++i) {
        int level = brighter(before[i], job);
        is_repeated |= level != found[i];
        while (level < found[i] && brighter(level, job) > level) level = brighter(level, job);
        if (level != found[i]) return false;
      }
    }
    return is_repeated;
  }

  // A launch that failed explains the wrong pixels better than they do themselves.
  Fault failed_launch() const {
    const std::vector<int> found = errors.values();
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      if (sizes[j].count == 0 || sizes[j].is_refused()) continue;
      if (found[j] == cudaSuccess || Output<int>::is_poison(found[j])) continue;
      return fmt::format(
          "The launch for job {} failed with {}, so its pixels are wrong.\nCheck the sizes of its "
          "grid and its block, and name no stream: a kernel cannot use the host's.",
          j, cudaGetErrorName(static_cast<cudaError_t>(found[j])));
    }
    return std::nullopt;
  }

  // Which error a refused launch gives is up to the runtime.
  Fault wrong_errors() const {
    const std::vector<int> found = errors.values();
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      if (Output<int>::is_poison(found[j])) return fmt::format("errors[{}] was never written.", j);
      if (sizes[j].is_refused() && found[j] == cudaSuccess) {
        return fmt::format(
            "errors[{}] is cudaSuccess, but no block can have {} threads.\nOnly the thread that "
            "made a launch learns that it failed, from cudaGetLastError().",
            j, sizes[j].threads);
      }
      if (!sizes[j].is_refused() && found[j] != cudaSuccess) {
        return fmt::format("errors[{}] is {}, and should be cudaSuccess.{}", j,
                           cudaGetErrorName(static_cast<cudaError_t>(found[j])),
                           sizes[j].count == 0 ? "\nAn empty job needs no launch." : "");
      }
    }
    return std::nullopt;
  }
};

const std::vector<Size> kMixed{{1000, 128}, {1, 64}, {257, 256}, {3000, 1024}, {77, 5}, {96, 32}};

}  // namespace

TEST_CASE("brightens the pixels of each job", "[correctness]") {
  REQUIRE_THAT(answer_to(Brighten{{Size{1000, 128}}}), is_right());
  REQUIRE_THAT(answer_to(Brighten{kMixed}), is_right());
  REQUIRE_THAT(answer_to(Brighten{std::vector<Size>(300, {9, 32})}), is_right());
}

TEST_CASE("takes no work as no error", "[correctness]") {
  REQUIRE_THAT(answer_to(Brighten{{Size{0, 128}}}), is_right());
  REQUIRE_THAT(answer_to(Brighten{{{50, 32}, {0, 2048}, {50, 64}}}), is_right());
  REQUIRE_THAT(answer_to(Brighten{std::vector<Size>()}), is_right());
}

TEST_CASE("reports the launches that fail", "[correctness]") {
  REQUIRE_THAT(answer_to(Brighten{{Size{5000, 2048}}}), is_right());
  REQUIRE_THAT(answer_to(Brighten{{{300, 64}, {300, 1025}, {300, 1024}, {1, 1500}}}), is_right());
}

TEST_CASE("runs long jobs, and many", "[correctness][large]") {
  constexpr int kLongest = 1 << 22;
  constexpr int kBlocks = 70001;  // more than a grid can have along y or z
  // The refused job fills up the array, so that the longest one ends at the contract's limit.
  constexpr int kRest = (1 << 23) - kLongest - kBlocks - 4 * kGap;
  REQUIRE_THAT(answer_to(Brighten{{{kRest, 2048}, {kBlocks, 1}, {kLongest, 256}}}), is_right());
  REQUIRE_THAT(answer_to(Brighten{std::vector<Size>(1000, {101, 96})}), is_right());
}

TEST_CASE("gives each job a child grid", "[build]") {
  const auto children = children_on(Brighten{kMixed});
  for (const Size size : kMixed) {
    if (std::ranges::count(children, size.threads, &SimReport::Launch::threads_per_block) == 0) {
      FAIL(fmt::format(
          "A job asks for blocks of {} threads, but no kernel launches such a child grid.",
          size.threads));
    }
  }
  SUCCEED();
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Brighten{kMixed}), is_right());
}
