#include "harness/checks/exhibits.hpp"

#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/calls.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/witnessed.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kLargestBytes = 4 << 20;
constexpr char kReturned = ':', kThrew = '!';
constexpr std::uint64_t kKeysOfAProblem = 1 << 16;

struct {
  std::uint64_t number = 0;
  bool is_refereed = false;
  Fault refutation;
  // Of witnessed calls: for each, a length, kReturned or kThrew, and so many bytes.
  std::optional<std::stringstream> testimony{};
} running_case;

std::size_t output_bytes(const Problem& problem) {
  std::size_t bytes = 0;
  for (const Buffer* buffer : problem.buffers()) {
    if (!buffer->is_read_only()) bytes += buffer->bytes();
  }
  return bytes;
}

}  // namespace

void begin_exhibits(const std::string& case_name, bool is_refereed) {
  running_case = {stable_hash(case_name), is_refereed && !session().plan.exhibits.empty(), {}};
  session().keys_drawn = running_case.number;
}

Exhibit::Exhibit(Problem& problem) : problem_(problem), keys_drawn_(session().keys_drawn) {
  const std::size_t bytes = output_bytes(problem);
  if (running_case.is_refereed && (bytes > 0 || problem.is_witnessed()) && bytes <= kLargestBytes) {
    if (problem.is_witnessed()) running_case.testimony.emplace();
    file_ = fs::path(session().plan.exhibits) / fmt::format("{:016x}", keys_drawn_);
  }
}

// The next problem's values must not depend on how often this one was called.
Exhibit::~Exhibit() {
  session().keys_drawn = keys_drawn_ + kKeysOfAProblem;
  running_case.testimony.reset();
}

void Exhibit::save() const {
  if (file_.empty()) return;
  std::ofstream stream(file_, std::ios::binary);
  for (const Buffer* buffer : problem_.buffers()) {
    if (buffer->is_read_only()) continue;
    std::string bytes(buffer->bytes(), '\0');
    buffer->read(0, std::as_writable_bytes(std::span(bytes)));
    stream << bytes;
  }
  if (running_case.testimony) stream << std::exchange(running_case.testimony, {})->str();
  if (!stream.flush()) throw CourseError(fmt::format("Cannot write {}.", file_.string()));
}

Fault Exhibit::restore_and_verify() const {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file_, absent);
  if (absent || size < output_bytes(problem_)) return "it left no outputs.";
  renew(problem_);
  std::ifstream stream(file_, std::ios::binary);
  for (Buffer* buffer : problem_.buffers()) {
    if (buffer->is_read_only()) continue;
    std::string bytes(buffer->bytes(), '\0');
    stream.read(bytes.data(), std::ssize(bytes));
    buffer->write(0, std::as_bytes(std::span(bytes)));
  }
  try {
    if (running_case.testimony) {
      *running_case.testimony << stream.rdbuf();
      problem_.call(Implementation(), gpu().stream);
    }
    return problem_.verify();
  } catch (const std::exception& error) {
    return error.what();
  }
}

Fault Exhibit::judge() const {
  if (file_.empty()) return std::nullopt;
  const Fault fault = on_shape(problem_, restore_and_verify());
  if (!running_case.refutation) running_case.refutation = fault;
  return fault;
}

std::string witnessed_bytes(const std::function<std::string()>& ask) {
  if (!running_case.testimony) return ask();
  std::stringstream& testimony = *running_case.testimony;
  if (session().plan.purpose == Purpose::referee) {
    std::size_t size = 0;
    char mark = 0;
    if (!(testimony >> size >> mark) || size > kLargestBytes)
      throw std::runtime_error("it left no results.");
    std::string bytes(size, '\0');
    testimony.read(bytes.data(), std::ssize(bytes));
    if (mark == kThrew) throw std::runtime_error(bytes);
    return bytes;
  }
  try {
    std::string bytes = ask();
    testimony << bytes.size() << kReturned << bytes;
    return bytes;
  } catch (const std::exception& error) {
    testimony << std::strlen(error.what()) << kThrew << error.what();
    throw;
  }
}

const Fault& refutation() { return running_case.refutation; }

}  // namespace kernelcraft
