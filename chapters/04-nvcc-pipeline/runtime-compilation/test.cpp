#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <random>
#include <span>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "base/demangle.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/harness.hpp"
#include "harness/nvrtc_watch.hpp"
#include "harness/pretended_gpu.hpp"
#include "harness/session.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(create_hasher)> kCreate{"create_hasher"};
const Entry<decltype(hash_keys)> kHashKeys{"hash_keys"};
const Entry<decltype(destroy_hasher)> kDestroy{"destroy_hasher"};

// Each run of four has every kind once. Factors are odd, so no step loses what earlier ones did.
std::vector<Step> random_steps(std::size_t count) {
  std::mt19937_64 random(session().draw_key());
  std::array kinds{Step::add, Step::multiply, Step::xor_shift, Step::rotate};
  std::vector<Step> steps;
  for (std::size_t s = 0; s < count; ++s) {
    if (s % kinds.size() == 0) std::ranges::shuffle(kinds, random);
    const Step::Kind kind = kinds.at(s % kinds.size());
    auto value = static_cast<unsigned>(random());
    if (kind == Step::multiply) value |= 1;
    if (kind == Step::xor_shift || kind == Step::rotate) value = 1 + value % 31;
    steps.push_back({kind, value});
  }
  return steps;
}

void take(const Step& step, std::span<unsigned> all) {
  const auto change = [&](auto to) { std::ranges::transform(all, all.begin(), to); };
  const unsigned value = step.value;
  if (step.kind == Step::add) change([=](unsigned x) { return x + value; });
  if (step.kind == Step::multiply) change([=](unsigned x) { return x * value; });
  if (step.kind == Step::xor_shift) change([=](unsigned x) { return x ^ x >> value; });
  if (step.kind == Step::rotate)
    change([=](unsigned x) { return std::rotl(x, static_cast<int>(value)); });
}

Fault compare(const Output<unsigned>& out, const Input<unsigned>& keys,
              const std::vector<Step>& steps) {
  constexpr std::size_t kCachedKeys = 4096;
  std::vector<unsigned> expected = keys.values();
  parallel_ranges(expected.size(), kCachedKeys, [&](std::size_t begin, std::size_t end) {
    for (const Step& step : steps) take(step, std::span(expected).subspan(begin, end - begin));
  });
  return out.compare([&](std::size_t i) { return expected[i]; });
}

// An implementation's hasher is created by its first call, which is never timed.
struct HashFunction {
  std::vector<Step> steps;
  std::map<const Implementation*, Hasher*> hashers{};
};

struct Hash : Problem {
  HashFunction& function;
  std::size_t n;
  Input<unsigned> keys{*this, "keys", n, any_bits()};
  Output<unsigned> out{*this, "out", n};

  Hash(HashFunction& chosen, std::size_t count)
      : Problem(fmt::format("n = {}, {} steps", count, chosen.steps.size())),
        function(chosen),
        n(count) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const auto [entry, is_first] = function.hashers.try_emplace(&answer);
    if (is_first) {
      entry->second =
          kCreate.in(answer)(function.steps.data(), static_cast<int>(function.steps.size()));
    }
    kHashKeys.in(answer)(entry->second, keys.data(), out.data(), n, stream);
  }
  Fault verify() const override { return compare(out, keys, function.steps); }
};

// An oracle for each key is slower, but needs no copy of all keys.
struct HashOfMany : Hash {
  using Hash::Hash;

  Fault verify() const override {
    return out.compare([&](std::size_t i) {
      unsigned x = keys[i];
      for (const Step& step : function.steps) take(step, std::span(&x, 1));
      return x;
    });
  }
};

// Two functions of one length, made from one array, and one destroyed before the other is used.
struct TwoHashers : Problem {
  static constexpr std::size_t kKeys = 100;
  static constexpr int kSteps = 6;
  std::vector<Step> first_steps;
  std::vector<Step> second_steps;
  Input<unsigned> keys{*this, "keys", kKeys, any_bits()};
  Output<unsigned> first_out{*this, "the first hasher's out", kKeys};
  Output<unsigned> second_out{*this, "the second hasher's out", kKeys};

  TwoHashers() : Problem("two hashers at once") {}

  void prepare() override {
    first_steps = random_steps(kSteps);
    second_steps = random_steps(kSteps);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    std::vector<Step> steps = first_steps;
    Hasher* first = kCreate.in(answer)(steps.data(), kSteps);
    std::ranges::copy(second_steps, steps.begin());
    Hasher* second = kCreate.in(answer)(steps.data(), kSteps);
    std::ranges::fill(steps, Step{});

    for (const auto& [hasher, out] : {std::pair{first, &first_out}, {second, &second_out}}) {
      kHashKeys.in(answer)(hasher, keys.data(), out->data(), kKeys, stream);
      if (cudaStreamSynchronize(stream) != cudaSuccess) return;
      kDestroy.in(answer)(hasher);
    }
  }
  Fault verify() const override {
    const Fault fault = compare(first_out, keys, first_steps);
    return fault ? fault : compare(second_out, keys, second_steps);
  }
};

// A path under which the module loads anew. The copy is in memory, since a grader's disk may be
// read-only, and stays open, since the loader would take a reused name for the same module.
std::string fresh_copy_of(const std::string& module) {
  const int copy = memfd_create("answer", MFD_CLOEXEC);
  if (copy < 0 || !write_all(copy, read_file(module)))
    throw CourseError("The test cannot make a copy of the answer in memory.");
  return fmt::format("/proc/self/fd/{}", copy);
}

// Calls a fresh copy of the answer, because an answer may ask about the GPU once and remember it.
struct HashOnAnotherGpu : Hash {
  int capability;
  std::optional<Implementation> copy;
  std::vector<NvrtcImage> images;

  HashOnAnotherGpu(HashFunction& chosen, int pretended) : Hash(chosen, 70), capability(pretended) {}

  void call(const Implementation& /*answer*/, cudaStream_t stream) override {
    const PretendedGpu pretended({{cudaDevAttrComputeCapabilityMajor, capability / 10},
                                  {cudaDevAttrComputeCapabilityMinor, capability % 10}});
    const NvrtcWatch watch;
    if (!copy) copy.emplace(fresh_copy_of(session().plan.answer));
    Hash::call(*copy, stream);
    if (images.empty()) images = watch.images();
  }
  Fault verify() const override {
    const auto fits = [&](const NvrtcImage& image) { return image.runs_on(capability); };
    if (images.empty() || std::ranges::any_of(images, fits)) return Hash::verify();
    return fmt::format(
        "the GPU reported compute capability {}, but NVRTC was asked for {} for {}, which that GPU "
        "cannot run.\nDo not fix the architecture in the source. Ask the device for its compute "
        "capability, and build the -arch option from it.",
        text_of({capability}), images.back().is_cubin ? "a cubin" : "PTX", images.back().target);
  }
};

Outcome has_no_kernel() {
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    const std::vector<std::string> kernels = kernels_in(ptx.contents);
    if (kernels.empty()) continue;
    const std::string name = demangle_symbol(kernels.front());
    return {fmt::format(
        "nvcc compiled the kernel {}, which cannot know the steps. Leave every kernel to NVRTC.",
        name.substr(0, name.find('(')))};
  }
  return {};
}

Outcome only_launches(const SimReport& counts) {
  if (counts.launches.empty()) return {"hash_keys launches no kernel."};
  if (counts.module_loads == 0) return {};
  return {
      "hash_keys loads a module, although it has used this hasher before. Compiling and loading "
      "take far longer than the kernel: do them once, in create_hasher."};
}

}  // namespace

// No cubin runs on both. This comes first, because a driver's refusal to load explains less.
TEST_CASE("compiles for whichever GPU is present", "[correctness]") {
  for (const int capability : {75, 86}) {
    HashFunction function{random_steps(4)};
    REQUIRE_THAT(answer_to(HashOnAnotherGpu{function, capability}), is_right());
  }
}

TEST_CASE("hashes any number of keys", "[correctness]") {
  HashFunction function{random_steps(4)};
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Hash{function, n}), is_right());
}

TEST_CASE("takes no step, many steps, and the extreme values", "[correctness]") {
  const std::vector<Step> extremes{{Step::add, 0xFFFFFFFF}, {Step::multiply, 0xFFFFFFFF},
                                   {Step::xor_shift, 31},   {Step::rotate, 1},
                                   {Step::add, 0},          {Step::xor_shift, 1},
                                   {Step::rotate, 31},      {Step::multiply, 6}};
  for (const std::vector<Step>& steps : {std::vector<Step>(), random_steps(256), extremes}) {
    HashFunction function{steps};
    REQUIRE_THAT(answer_to(Hash{function, 70}), is_right());
  }
}

TEST_CASE("tells apart functions that have the same values", "[correctness]") {
  const std::vector<std::vector<Step>> alike{{{Step::add, 3}, {Step::multiply, 3}},
                                             {{Step::multiply, 3}, {Step::add, 3}}};
  for (const std::vector<Step>& steps : alike) {
    HashFunction function{steps};
    REQUIRE_THAT(answer_to(Hash{function, 70}), is_right());
  }
}

TEST_CASE("keeps two hashers apart", "[correctness]") {
  REQUIRE_THAT(answer_to(TwoHashers{}), is_right());
}

TEST_CASE("hashes many keys", "[correctness][large]") {
  HashFunction function{random_steps(4)};
  for (const std::size_t n : {kBeyondFloat, 1 << 26})
    REQUIRE_THAT(answer_to(HashOfMany{function, n}), is_right());
}

TEST_CASE("has no kernel that was compiled beforehand", "[build]") {
  REQUIRE_THAT(has_no_kernel(), is_met());
}

TEST_CASE("compiles once", "[efficiency]") {
  HashFunction function{random_steps(4)};
  counts_on(Hash{function, 1});  // creates the hasher
  REQUIRE_THAT(only_launches(counts_on(Hash{function, 4096})), is_met());
}

TEST_CASE("has the steps as its instructions (required)", "[efficiency]") {
  constexpr std::size_t kWarps = 128;
  constexpr std::size_t kSteps = 64;
  constexpr std::size_t kMostPerStep = 4;
  HashFunction function{random_steps(kSteps)};
  const SimReport counts = counts_on(Hash{function, 32 * kWarps});
  const auto instructions = [](const Counts& each) { return each.instructions; };
  REQUIRE_THAT(at_most(counts, instructions, kWarps * kSteps * kMostPerStep, "PTX instructions",
                       "A step needs one to three, if its kind and its value are in the source."),
               is_met());
  const auto loads = [](const Counts& each) { return each.global_loads.requests; };
  REQUIRE_THAT(at_most(counts, loads, 2 * kWarps, "loads from global memory",
                       "Only the keys need be loaded. Write the steps into the kernel's source."),
               is_met());
}

TEST_CASE("beats the interpreter", "[speed]") {
  HashFunction function{random_steps(128)};
  const std::size_t n = std::size_t{1 << 16} * gpu().multiprocessors;
  REQUIRE_THAT(speed_on(Hash{function, n}), meets_gate());
}
