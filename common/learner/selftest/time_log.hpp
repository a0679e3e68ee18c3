#pragma once

#include <mutex>
#include <string>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// The times that a GPU measured for the known answers, as data for a model of its speed.
class TimeLog {
 public:
  explicit TimeLog(fs::path file) : file_(std::move(file)) {}

  // Writes the file at once, so that a run which is stopped keeps what it has measured.
  void add(const std::string& answer, const Result& result);

 private:
  const fs::path file_;
  std::mutex mutex_;
  Json document_{{"schema", 1}, {"device", nullptr}, {"answers", Json::object()}};
};

}  // namespace kernelcraft
