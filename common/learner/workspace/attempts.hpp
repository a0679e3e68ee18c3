#pragma once

// The checks of a learner's own files, kept for `./course report`.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.hpp"

namespace kernelcraft {

// A file's text as a history keeps it. Empty if the file is missing, or too large to be compiled.
std::string source_as_shown(const std::filesystem::path& file);

struct Attempt {
  std::int64_t time = 0;  // seconds since 1970
  Backend backend = Backend::sim;
  std::string device{};  // empty if the answer did not compile
  Status status = Status::failed;
  bool gold = false;
  std::string failure{};  // the first check that failed
  std::optional<Speed> speed{};
  std::string counted_problem{};  // what the simulator ran for `counts`; empty if it ran nothing
  Counts counts{};
  std::optional<Estimate> estimate{};

  bool ran_on_gpu() const { return backend == Backend::gpu && !device.empty(); }
  std::string_view outcome() const { return gold ? "gold" : name_of(status); }
};

// What the vendor's library took, on one GPU and one problem.
struct VendorTime {
  std::string device;
  std::string problem;
  double ms = 0;
};

struct History {
  std::vector<Attempt> attempts;  // the oldest first
  std::vector<VendorTime> vendor_times;

  // Of the last attempt alone.
  std::string source;
  std::vector<Check> checks;
  Observation observation;

  // Checking the same source again on the same device replaces the last attempt.
  void add(const Result& result, const std::string& checked_source, std::int64_t time);
  void add(const VendorTime& measured);

  const Attempt* last_timed() const;
  std::optional<double> vendor_ms(const Attempt& timed) const;
};

// One file for each exercise. A kill at any moment leaves it whole, and two commands can run at
// once.
class Attempts {
 public:
  // `warn` is told when a damaged file is set aside. A file from a later release is an error.
  Attempts(std::filesystem::path folder, std::function<void(const std::string&)> warn)
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  History read(const std::string& id) const;
  void update(const std::string& id, const std::function<void(History&)>& change) const;

 private:
  History read_while_locked(const std::string& id) const;

  std::filesystem::path folder_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace kernelcraft
