#include <algorithm>
#include <array>
#include <random>
#include <set>

#include <fmt/ranges.h>

#include "api.hpp"
#include "harness/harness.hpp"
#include "harness/pretended_gpu.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(compute_capability)> kCapability{"compute_capability"};
const Entry<decltype(most_resident_threads)> kThreads{"most_resident_threads"};
const Entry<decltype(most_shared_bytes_per_block)> kSharedBytes{"most_shared_bytes_per_block"};
const Entry<decltype(choose_image)> kChooseImage{"choose_image"};

struct Query : Problem {
  DeviceAttributes attributes;
  int device;
  Fault fault;

  explicit Query(std::string gpu_name, DeviceAttributes pretended = {}, int number = 0)
      : Problem(std::move(gpu_name)), attributes(std::move(pretended)), device(number) {}

  void expect(const char* function, int found, int expected) {
    if (fault || found == expected) return;
    fault = fmt::format("{}() gave {}, but the device has {}.", function, found, expected);
  }
  void call(const Implementation& answer, cudaStream_t /*stream*/) override {
    const PretendedGpu pretended(attributes, device);
    expect("compute_capability", witnessed([&] { return kCapability.in(answer)(); }),
           10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
               device_attribute(cudaDevAttrComputeCapabilityMinor));
    expect("most_resident_threads", witnessed([&] { return kThreads.in(answer)(); }),
           device_attribute(cudaDevAttrMultiProcessorCount) *
               device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor));
    expect("most_shared_bytes_per_block", witnessed([&] { return kSharedBytes.in(answer)(); }),
           device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override { return fault; }
};

DeviceAttributes model(int capability, int sms, int threads_per_sm, int shared_kib_per_sm) {
  const int reserved = capability >= 80 ? 1024 : 0;
  return {{cudaDevAttrComputeCapabilityMajor, capability / 10},
          {cudaDevAttrComputeCapabilityMinor, capability % 10},
          {cudaDevAttrMultiProcessorCount, sms},
          {cudaDevAttrMaxThreadsPerMultiProcessor, threads_per_sm},
          {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_kib_per_sm * 1024},
          {cudaDevAttrReservedSharedMemoryPerBlock, reserved},
          {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_kib_per_sm * 1024 - reserved}};
}

struct Image {
  std::string name;
  std::set<int> runs_on;
};

constexpr std::array kGpus{60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121};

std::set<int> gpus_from(int oldest) { return {std::ranges::find(kGpus, oldest), kGpus.end()}; }

// The specification, written out. A GPU loads the first image of this list that it has and can run.
const std::vector<Image> kByPreference{{"sm_121a", {121}},
                                       {"sm_121", {121}},
                                       {"sm_120a", {120}},
                                       {"sm_120f", {120, 121}},
                                       {"sm_120", {120, 121}},
                                       {"sm_103a", {103}},
                                       {"sm_103f", {103}},
                                       {"sm_103", {103}},
                                       {"sm_100a", {100}},
                                       {"sm_100f", {100, 103}},
                                       {"sm_100", {100, 103}},
                                       {"sm_90a", {90}},
                                       {"sm_90", {90}},
                                       {"sm_89", {89}},
                                       {"sm_86", {86, 89}},
                                       {"sm_80", {80, 86, 89}},
                                       {"sm_75", {75}},
                                       {"sm_70", {70, 75}},
                                       {"sm_61", {61}},
                                       {"sm_60", {60, 61}},
                                       {"compute_120a", {120}},
                                       {"compute_120f", {120, 121}},
                                       {"compute_120", gpus_from(120)},
                                       {"compute_103f", {103}},
                                       {"compute_103", gpus_from(103)},
                                       {"compute_100a", {100}},
                                       {"compute_100f", {100, 103}},
                                       {"compute_100", gpus_from(100)},
                                       {"compute_90a", {90}},
                                       {"compute_90", gpus_from(90)},
                                       {"compute_89", gpus_from(89)},
                                       {"compute_86", gpus_from(86)},
                                       {"compute_80", gpus_from(80)},
                                       {"compute_75", gpus_from(75)},
                                       {"compute_60", gpus_from(60)}};

using Images = std::vector<std::string>;

// Asks about one fatbin for every GPU.
struct Choice : Problem {
  Images images;
  Fault fault;

  explicit Choice(Images names)
      : Problem(fmt::format("images = {{{}}}", fmt::join(names, ", "))), images(std::move(names)) {}

  int loaded_by(int capability) const {
    for (const Image& image : kByPreference) {
      const auto found = std::ranges::find(images, image.name);
      if (found != images.end() && image.runs_on.contains(capability)) {
        return static_cast<int>(found - images.begin());
      }
    }
    return -1;
  }
  std::string name_of(int index) const {
    if (index == -1) return "nothing";
    const bool is_index = index >= 0 && index < static_cast<int>(images.size());
    return is_index ? images[index] : fmt::format("number {}, which is not in the list", index);
  }
  void call(const Implementation& answer, cudaStream_t /*stream*/) override {
    for (const int capability : kGpus) {
      const int found = witnessed([&] { return kChooseImage.in(answer)(images, capability); });
      if (found == loaded_by(capability)) continue;
      fault = fmt::format("a GPU of capability {}.{} loads {}, but the answer chose {}.",
                          capability / 10, capability % 10, name_of(loaded_by(capability)),
                          name_of(found));
      return;
    }
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override { return fault; }
};

// Fatbins drawn anew for every call. No two images of one differ in their suffix alone.
struct DrawnChoices : Problem {
  Fault fault;

  DrawnChoices() : Problem("random fatbins") {}

  static Images draw(std::mt19937_64& random) {
    Images images;
    std::set<std::string> stems;
    for (std::size_t left = 2 + random() % 9; left > 0; --left) {
      const std::string& name = kByPreference[random() % kByPreference.size()].name;
      const std::string stem = name.substr(0, name.find_last_of("0123456789") + 1);
      if (stems.insert(stem).second) images.push_back(name);
    }
    return images;
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    std::mt19937_64 random(random_number());
    for (int i = 0; i < 1000 && !fault; ++i) {
      Choice choice(draw(random));
      choice.call(answer, stream);
      if (choice.fault) fault = fmt::format("for {}, {}", choice.shape(), *choice.fault);
    }
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override { return fault; }
};

}  // namespace

TEST_CASE("describes this device, and others", "[correctness]") {
  REQUIRE_THAT(answer_to(Query{"this device"}), is_right());
  REQUIRE_THAT(answer_to(Query{"a pretended T4", model(75, 40, 1024, 64)}), is_right());
  REQUIRE_THAT(answer_to(Query{"a pretended A100", model(80, 108, 2048, 164)}), is_right());
  REQUIRE_THAT(answer_to(Query{"a pretended RTX 5090", model(120, 170, 1536, 100)}), is_right());
}

TEST_CASE("describes the current device, whichever that is", "[correctness]") {
  INFO("On a machine with several GPUs, cudaGetDevice says which one is current.");
  REQUIRE_THAT(answer_to(Query{"a pretended Orin as device 1", model(87, 16, 1536, 164), 1}),
               is_right());
}

TEST_CASE("knows which GPUs can run each image", "[correctness]") {
  REQUIRE_THAT(answer_to(Choice{{}}), is_right());
  for (auto image = kByPreference.rbegin(); image != kByPreference.rend(); ++image) {
    REQUIRE_THAT(answer_to(Choice{{image->name}}), is_right());
  }
}

TEST_CASE("chooses among several images", "[correctness]") {
  const std::vector<Images> fatbins{{"sm_75", "sm_86", "compute_75"},
                                    {"sm_80", "sm_89", "sm_86"},
                                    {"compute_75", "compute_90", "compute_80"},
                                    {"compute_86", "sm_80"},
                                    {"compute_80", "sm_90a", "compute_100f", "sm_120"}};
  for (const Images& images : fatbins) REQUIRE_THAT(answer_to(Choice{images}), is_right());
  REQUIRE_THAT(answer_to(DrawnChoices{}), is_right());
}
