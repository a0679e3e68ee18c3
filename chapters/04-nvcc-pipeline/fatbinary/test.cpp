#include <algorithm>
#include <array>
#include <optional>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "base/text.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(total_brightness)> kTotalBrightness{"total_brightness"};

// Three cubins and one PTX take 242 to 245 KiB with CUDA 12.0 to 13.0, and a fourth cubin 35 more.
constexpr std::size_t kBudgetKiB = 260;

struct Model {
  std::string_view name;
  int capability;
};

constexpr std::array<Model, 5> kFleet{{{"T4 (7.5)", 75},
                                       {"A100 (8.0)", 80},
                                       {"A10 (8.6)", 86},
                                       {"L4 (8.9)", 89},
                                       {"H100 (9.0)", 90}}};

// The first GPU after the fleet, and one that no toolkit can have a cubin for.
constexpr std::array<Model, 2> kLaterGpus{{{"B200 (10.0)", 100}, {"GPU of the future", 999}}};

// The answer's own file adds a fatbinary too, which is far smaller than the library's.
Fatbinary shipped() { return std::ranges::max(loadable_fatbinaries(), {}, &Fatbinary::bytes); }

std::string name_of(const Image& image) {
  if (image.kind == Image::Kind::Cubin) return fmt::format("sm_{} cubin", image.architecture);
  return replace_all(std::string(target_of(image.contents)), "sm_", "compute_") + " PTX";
}

std::string contents() {
  std::vector<std::string> names;
  for (const Image& image : shipped().images) {
    names.push_back(fmt::format("{} ({} KiB)", name_of(image), image.contents.size() >> 10));
  }
  return fmt::format("It holds: {}.", names.empty() ? "nothing" : join(names, ", "));
}

bool serves(const Image& image, int capability) {
  if (image.architecture > capability) return false;
  if (image.kind == Image::Kind::Cubin) return image.architecture / 10 == capability / 10;
  // PTX whose target ends in a letter is tied to one GPU or one family.
  return target_of(image.contents) == fmt::format("sm_{}", image.architecture);
}

// The driver takes the newest that will do.
std::optional<Image> chosen(Image::Kind kind, const Model& model) {
  std::vector<Image> images = shipped().of_kind(kind);
  std::erase_if(images, [&](const Image& image) { return !serves(image, model.capability); });
  if (images.empty()) return std::nullopt;
  return std::ranges::max(images, {}, &Image::architecture);
}

Outcome has_native_code(const Model& model) {
  if (chosen(Image::Kind::Cubin, model)) return {};
  return {fmt::format("The fatbinary has no cubin for the {}, which would {}.\n{}", model.name,
                      chosen(Image::Kind::Ptx, model) ? "have to compile PTX first"
                                                      : "fail with \"no kernel image\"",
                      contents())};
}

Outcome has_ptx(const Model& model) {
  if (chosen(Image::Kind::Ptx, model)) return {};
  return {fmt::format(
      "The fatbinary has no PTX that a {} can compile. That takes a target of at most its own "
      "compute capability, with no letter after the number.\n{}",
      model.name, contents())};
}

Outcome takes_the_new_branch(Image::Kind kind, const Model& model) {
  const Image image = chosen(kind, model).value();
  const bool is_new = kind == Image::Kind::Ptx
                          ? has_instruction(image.contents, "redux.sync")
                          : contains(image.contents, "sums in one instruction");
  if (is_new) return {};
  return {fmt::format(
      "The {} gets the {}, which was compiled with __CUDA_ARCH__ below 800, and so sums by "
      "shuffles.\nThe macro follows arch=, and not code=.",
      model.name, name_of(image))};
}

Outcome fits_the_budget() {
  const std::size_t bytes = shipped().bytes;
  if (bytes <= kBudgetKiB << 10) return {};
  return {fmt::format("The fatbinary takes {} KiB, and the budget is {} KiB.\n{}",
                      (bytes + 1023) >> 10, kBudgetKiB, contents())};
}

struct Brightness : Problem {
  std::size_t n;
  Input<unsigned> levels{*this, "levels", n, whole_numbers(0, (1 << 15) - 1)};
  Output<unsigned> total{*this, "total", 1};
  cudaError_t status = cudaSuccess;

  explicit Brightness(std::size_t count) : Problem(fmt::format("n = {}", count)), n(count) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    status = kTotalBrightness.in(answer)(levels.data(), n, total.data(), stream);
  }
  Fault verify() const override {
    if (status != cudaSuccess) return cudaGetErrorString(status);
    unsigned sum = 0;
    for (const unsigned level : levels.values()) sum += level * level >> 22;
    return total.compare([&](std::size_t) { return sum; });
  }
};

}  // namespace

TEST_CASE("has native code for every GPU of the fleet", "[correctness]") {
  for (const Model& model : kFleet) REQUIRE_THAT(has_native_code(model), is_met());
}

TEST_CASE("has PTX for the GPUs that come later", "[correctness]") {
  for (const Model& model : kLaterGpus) REQUIRE_THAT(has_ptx(model), is_met());
}

TEST_CASE("gives 8.0 and later the code that was written for them", "[correctness]") {
  for (const Model& model : kFleet) {
    if (model.capability < 80) continue;
    REQUIRE_THAT(takes_the_new_branch(Image::Kind::Cubin, model), is_met());
  }
  for (const Model& model : kLaterGpus) {
    REQUIRE_THAT(takes_the_new_branch(Image::Kind::Ptx, model), is_met());
  }
}

TEST_CASE("fits the budget", "[correctness]") { REQUIRE_THAT(fits_the_budget(), is_met()); }

TEST_CASE("runs here", "[correctness]") {
  // A fatbinary that has come this far serves every GPU, unless the driver cannot read its PTX.
  if (!chosen(Image::Kind::Cubin, {"", gpu().capability}) && !driver_reads_our_ptx()) {
    SKIP("This GPU needs the PTX, and its driver is older than the toolkit that wrote it.");
  }
  REQUIRE_THAT(answer_to(Brightness{1000}), is_right());
}
