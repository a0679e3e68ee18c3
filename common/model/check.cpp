#include "model/check.hpp"

#include <array>

namespace kernelcraft {
namespace {

constexpr std::array<std::string_view, 5> kKindNames{"build", "correctness", "safety", "efficiency",
                                                     "speed"};
constexpr std::array<std::string_view, 3> kStatusNames{"passed", "failed", "skipped"};

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

std::string_view name_of(Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Backend backend) { return backend == Backend::gpu ? "gpu" : "sim"; }

std::optional<Kind> kind_named(std::string_view name) {
  for (std::size_t i = 0; i < kKindNames.size(); ++i) {
    if (kKindNames.at(i) == name) return static_cast<Kind>(i);
  }
  return std::nullopt;
}

}  // namespace kernelcraft
