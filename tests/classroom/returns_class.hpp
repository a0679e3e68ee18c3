#pragma once

// A small class, built in memory, for the tests of what is returned.

#include <algorithm>

#include "classroom/export/returns.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/scoring/counting.hpp"
#include "helpers.hpp"

namespace kernelcraft::returns_test {

inline constexpr Points kPoints{6, 3, 1};

// A right answer that was timed. It passes from 2x, and has gold from 8x.
inline Mark timed(const std::string& exercise, double speedup) {
  Speed speed;
  speed.baseline = {speedup, 0, 9};
  speed.answer = {1, 0, 9};
  speed.required = 2;
  speed.gold = 8;
  const Result result{.exercise = exercise,
                      .source = "/instructor/private/answer.cu",
                      .device = "Test GPU",
                      .checks = {{Kind::correctness, "is right", Status::passed},
                                 {Kind::speed, "is fast",
                                  speed.passes() ? Status::passed : Status::failed, "", speed}},
                      .repeat_command = "./course check --file /instructor/private/answer.cu"};
  return {.exercise = exercise,
          .state = Mark::State::graded,
          .submitted_as = exercise + ".cu",
          .result = result,
          .possible = kPoints,
          .earned = {6, speed.passes() ? 3.0 : 0.0, speed.earns_gold() ? 1.0 : 0.0}};
}

inline Mark wrong(const std::string& exercise, const std::string& message = "out[3] is wrong") {
  Mark mark = timed(exercise, 1);
  mark.result->checks = {{Kind::correctness, "is right", Status::failed, message}};
  mark.earned = {};
  return mark;
}

inline Mark pending(const std::string& exercise) {
  Mark mark = timed(exercise, 1);
  mark.result->checks.pop_back();
  mark.pending = {0, 3, 1};
  return mark;
}

inline Mark rerun(const std::string& exercise) {
  return {.exercise = exercise,
          .state = Mark::State::rerun,
          .note = "The GPU was lost.",
          .possible = kPoints,
          .pending = kPoints};
}

inline Mark missing(const std::string& exercise) {
  return {.exercise = exercise, .possible = kPoints};
}

struct Class {
  TempDir folder;
  Gradebook book;
  std::vector<HandIn> attempts;
  ReturnOptions options{folder.path() / "out"};

  Class() {
    book.assignment.title = "Lab 1";
    for (const char* id : {"scan", "sgemm"}) {
      book.assignment.exercises.push_back({{}, kPoints});
      book.assignment.exercises.back().exercise.id = id;
    }
  }

  // Without marks, the student has 19 of 20.
  HandIn& add(const std::string& name,
              std::vector<Mark> marks = {timed("scan", 10), timed("sgemm", 4)}) {
    for (Mark& mark : marks) {
      if (mark.state == Mark::State::missing) continue;
      mark.answer = folder.path() / std::to_string(attempts.size()) / (mark.exercise + ".cu");
      write_file(mark.answer, "");
      write_file(fs::path(mark.answer).replace_extension(".json"), "{}");
    }
    return attempts.emplace_back(HandIn{student_called(name), std::move(marks)});
  }

  void set_roster(const std::string& text) {
    write_file(options.roster.emplace(folder.path() / "roster.csv"), text);
  }
  void set_adjustments(const std::string& text) {
    write_file(options.adjustments.emplace(folder.path() / "adjustments.toml"), text);
  }

  returns::Roster roster() const {
    return read_inputs(kSourceDir, book.assignment, options).roster;
  }

  void finish() {
    const ReturnInputs inputs = read_inputs(kSourceDir, book.assignment, options);
    const Assignment assignment = book.assignment;
    book = returns::count_attempts(
        assignment, returns::enrol(assignment, attempts, inputs.roster, inputs.adjustments),
        inputs.adjustments);
    write_returns(book, inputs, options);
  }

  const Grade& operator[](const std::string& name) const {
    const auto found =
        std::ranges::find(book.grades, name, [](const Grade& grade) { return grade.student.name; });
    REQUIRE(found != book.grades.end());
    return *found;
  }

  bool has(const std::string& file) const { return fs::exists(options.out / file); }
  std::string text_of(const std::string& file) const { return read_file(options.out / file); }
  std::string text_of(const std::string& name, const std::string& file) const {
    return text_of("students/" + (*this)[name].student.key + "/" + file);
  }
};

}  // namespace kernelcraft::returns_test
