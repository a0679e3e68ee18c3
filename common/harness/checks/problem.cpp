#include "harness/problem.hpp"

#include "harness/buffers/buffer.hpp"
#include "harness/session.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

std::filesystem::path exercise_folder() { return session().plan.exercise_folder; }

Problem::Problem(std::string shape, std::uint64_t steps_for_all_blocks)
    : shape_(std::move(shape)),
      steps_for_all_blocks_(steps_for_all_blocks),
      key_(session().draw_key()) {}

void Problem::refresh(std::uint64_t key) {
  key_ = key;
  for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i]->refresh(random_bits(key, i));
  prepare();
}

std::uint64_t Problem::random_number() const { return random_bits(key_, buffers_.size()); }

}  // namespace kernelcraft
