#pragma once

// A graded class. Every report is made from this alone.

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "classroom/assignment.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// All of it but `key` is text from outside, which may hold anything.
struct Student {
  std::string key;   // unique in the class, and safe as a file name
  std::string name;  // the roster's, or else the label on the submission
  std::string canvas_id{};
  std::string moodle_id{};       // the number of a participant, or in a download that of a team
  std::string brightspace_id{};  // it tells namesakes in a download apart

  std::string id{};  // the one that the institution uses
  std::string section{};
  std::string team{};
  std::vector<std::string> labels{};   // the roster's ids, logins and addresses
  std::vector<std::string> aliases{};  // the labels and keys of the student's submissions
};

// "Lovelace, Ada (00410177)".
std::string name_with_id(const Student& student);

// When a submission came, as far as anything says so.
struct Arrival {
  long attachment = 0;                               // Canvas gives a later upload a higher number
  std::optional<std::chrono::local_seconds> time{};  // as the platform has recorded it
  long saved = 0;                                    // its files' latest time, in seconds from 1970
  bool is_marked_late = false;                       // by Canvas, which does not say by how much
  std::optional<double> days_late{};                 // by Moodle's worksheet
  bool is_from_old_folder = false;                   // see old_folder.hpp
  bool was_adjusted = false;                         // there, by a file that it did not keep
};

// Another answer that one resembles, for the instructor to see beside it.
struct Likeness {
  std::string whose;
  std::filesystem::path file;
};

// One student's outcome for one exercise.
struct Mark {
  enum class State {
    missing,  // no answer was found
    graded,
    rerun,  // not judged yet, or the machine was at fault; `note` says why
  };

  std::string exercise;
  State state = State::missing;
  std::string submitted_as{};      // the file's path inside the submission
  std::filesystem::path answer{};  // our copy of it, as UTF-8 with LF, beside its own headers
  std::string note{};              // for the student too: which file was taken, why points wait
  std::optional<Result> result{};  // where it is graded
  bool is_guess = false;           // the file may hold more than code, such as a notebook's Python

  Points possible{};
  Points earned{};
  Points pending{};                       // neither earned nor lost yet
  std::vector<std::string> working{};     // for the student too: how the points were reached
  std::optional<double> overridden{};     // a person's score, in place of `earned` and `pending`
  std::string doubt{};                    // for the instructor: why its score may not be earned
  std::vector<std::string> for_review{};  // for the instructor alone. It never changes a grade
  std::optional<Likeness> likeness{};
  const struct HandIn* attempt = nullptr;  // that it was taken from, which team-mates share

  double score() const { return overridden.value_or(earned.total()); }
  double waiting() const { return overridden ? 0 : pending.total(); }
  bool is_held() const { return !doubt.empty() && !overridden; }
  bool needs_rerun() const { return state == State::rerun && !overridden; }
};

// What one student, or one team, handed in at one time.
struct HandIn {
  Student sender;
  std::vector<Mark> marks;  // in the order of the assignment
  Arrival arrival{};
  std::vector<std::string> refusals{};  // why an archive or a link was not opened
  std::vector<std::string> unread{};    // other files that may hold an answer
  bool is_stray = false;                // a file whose name says nothing of its sender
};

// The work that a student had handed in by some time.
struct Choice {
  double points = 0;
  double days_late = 0;  // beyond any extension
};

struct Grade {
  Student student;
  std::vector<Mark> marks;  // those that count, in the order of the assignment

  std::vector<std::string> attempts{};  // a line on each, if there are several
  std::vector<std::string> unopened{};  // for the student too: files of theirs that were not read
  std::vector<Choice> choices{};        // from which the rule for resubmissions took the best
  double days_late = 0;
  double penalty = 0;                  // points taken off for lateness
  std::optional<double> overridden{};  // a person's score for the whole assignment
  bool is_excused = false;
  std::string note{};  // for the student too: why there is a penalty or override

  std::string doubt{};                    // for the instructor: why the score may be wrong
  std::string not_enrolled{};             // why the submission is no student's of the roster
  std::string in_roster{};                // the grade there, if somebody else has entered it
  std::optional<double> roster_points{};  // the same in our points, unless it is a word
  std::vector<std::string> for_review{};  // about the submission as a whole

  double score() const;
  double waiting() const;

  // Whether a mark waits for a rerun, or for a person, so that score() says nothing yet.
  bool needs_rerun() const;
  bool is_held() const;
  bool has_score() const { return !needs_rerun() && !is_held() && !is_excused; }

  bool needs_review() const;
  bool is_final() const { return has_score() && waiting() == 0; }
};

struct Gradebook {
  Assignment assignment;
  std::vector<Grade> grades;  // by name
  double penalty_per_day = 0;
  std::vector<std::string> notices{};  // for the instructor, about the class as a whole
};

}  // namespace kernelcraft
