#include "classroom/gradebook.hpp"

#include <algorithm>

namespace kernelcraft {

std::string name_with_id(const Student& student) {
  const bool has_id = !student.id.empty() && student.id != student.name;
  return has_id ? student.name + " (" + student.id + ")" : student.name;
}

double Grade::score() const {
  double sum = 0;
  for (const Mark& mark : marks) sum += mark.score();
  return overridden.value_or(std::max(0.0, sum - penalty));
}

double Grade::waiting() const {
  double sum = 0;
  for (const Mark& mark : marks) sum += mark.waiting();
  return overridden || is_excused ? 0 : sum;
}

bool Grade::needs_rerun() const {
  return !overridden && !is_excused && std::ranges::any_of(marks, &Mark::needs_rerun);
}

bool Grade::is_held() const {
  return !overridden && !is_excused &&
         (!doubt.empty() || std::ranges::any_of(marks, &Mark::is_held));
}

bool Grade::needs_review() const {
  return is_held() || !not_enrolled.empty() || !for_review.empty() ||
         std::ranges::any_of(marks, [](const Mark& mark) { return !mark.for_review.empty(); });
}

}  // namespace kernelcraft
