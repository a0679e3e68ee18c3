#include "model/result.hpp"

#include <algorithm>

namespace kernelcraft {

void Result::set_check(Check check) {
  const auto same = std::ranges::find(checks, check.name, &Check::name);
  if (same == checks.end()) {
    checks.push_back(std::move(check));
  } else {
    *same = std::move(check);
  }
}

Status Result::status() const {
  if (first_failure() != nullptr) return Status::failed;
  const auto leaves_doubt = [](const Check& check) {
    return check.kind == Kind::correctness && check.needs_review;
  };
  if (std::ranges::any_of(checks, leaves_doubt) || was_disturbed()) return Status::skipped;
  const auto proves_right = [&](const Check& check) {
    return check.status == Status::passed &&
           (only_case.empty() ? check.kind == Kind::correctness : check.name == only_case);
  };
  return std::ranges::any_of(checks, proves_right) ? Status::passed : Status::skipped;
}

bool Result::shows_a_mistake() const {
  return std::ranges::any_of(checks, [](const Check& check) {
    return check.status == Status::failed && check.kind != Kind::speed &&
           check.kind != Kind::efficiency;
  });
}

const Check* Result::first_failure() const {
  const auto found = std::ranges::find(checks, Status::failed, &Check::status);
  return found == checks.end() ? nullptr : &*found;
}

const Speed* Result::speed() const {
  for (const Check& check : checks) {
    if (check.speed) return &*check.speed;
  }
  return nullptr;
}

const Estimate* Result::estimate() const {
  for (const Check& check : checks) {
    if (check.estimate) return &*check.estimate;
  }
  return nullptr;
}

bool Result::earns_gold() const {
  return only_case.empty() && status() == Status::passed && speed() != nullptr &&
         speed()->earns_gold();
}

bool Result::was_gated() const { return speed() != nullptr && speed()->required; }

bool Result::was_disturbed() const {
  return std::ranges::count(checks, kGpuWasBusy, &Check::message) > 0;
}

bool Result::needs_review() const { return std::ranges::any_of(checks, &Check::needs_review); }

std::string Result::why_skipped() const {
  const auto found = std::ranges::find(checks, Status::skipped, &Check::status);
  return found == checks.end() ? "" : found->message;
}

}  // namespace kernelcraft
