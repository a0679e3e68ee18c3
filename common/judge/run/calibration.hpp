#pragma once

// What the references gain on each GPU, stored for copies of the course that have no solutions.

#include <filesystem>
#include <map>
#include <string>

#include "model/messages.hpp"

namespace kernelcraft {

std::filesystem::path calibration_path(const std::filesystem::path& root);

// Empty where nothing is stored.
CalibratedSpeedups read_calibration(const std::filesystem::path& root, const std::string& exercise);

// Adds or replaces these exercises' figures for one GPU, and keeps all others.
void store_calibration(const std::filesystem::path& root, const std::string& device,
                       const std::map<std::string, ReferenceSpeedups>& by_exercise);

}  // namespace kernelcraft
