// A generated term: batches, resubmissions, teams and excuses, and what must come of them.

#include <algorithm>
#include <csignal>
#include <deque>
#include <random>

#include <catch2/generators/catch_generators.hpp>

#include "classroom/export/wording.hpp"
#include "grading_folder.hpp"

namespace kernelcraft::folder_test {
namespace {

using returns::points_text;

constexpr double kPossible = 15;
constexpr double kPenaltyPerDay = 3;
constexpr double kSlipDays = 2;
constexpr std::size_t kBatches = 3;

struct Upload {
  double points;
  double days_late;
};

struct Work {
  std::vector<Upload> uploads;  // the earliest first
  bool is_excused = false;
};

std::string name_of(std::size_t student) {
  return fmt::format("Family{0:03}, Given{0:03}", student);
}
std::string id_of(std::size_t student) { return fmt::format("s{:03}", student); }

std::string gradebook_of(std::size_t students) {
  std::string text = "Student,ID,SIS User ID,SIS Login ID,Section\n";
  for (std::size_t i = 0; i < students; ++i)
    text += fmt::format("\"{}\",{},{},login{},S1\n", name_of(i), 100 + i, id_of(i), i);
  return text;
}

// Even ones come from Canvas and odd ones from Blackboard. The third is done in pairs, and in the
// second half of the term the best attempt counts.
class Homework {
 public:
  Homework(std::size_t number, std::size_t students, std::mt19937& random)
      : is_best_of(number >= 3), number_(number), is_in_pairs_(number == 2) {
    rules = fmt::format("late_percent_per_day = 20\nresubmissions = '{}'\n",
                        is_best_of ? "best" : "latest");
    for (std::size_t student = 0; student < students; ++student) {
      const bool is_partner = is_in_pairs_ && student % 2 == 1;
      work.push_back(is_partner ? work.back() : draw_work(student, random));
      work.back().is_excused = random() % 20 == 0;
      if (work.back().is_excused)
        rules += fmt::format("[[student]]\nwho = '{}'\nexcused = true\n", id_of(student));
      if (is_partner) {
        rules += fmt::format("[[team]]\nname = 'Pair {}'\nmembers = ['{}', 'login{}']\n",
                             student - 1, name_of(student - 1), student);
      }
    }
  }

  std::string title() const { return fmt::format("Homework {}", number_); }
  std::string assignment() const {
    return fmt::format("due = 2027-0{}-10T23:59:00+01:00\n[[exercise]]\nid = 'transpose'\n",
                       number_ + 1);
  }

  // Also takes the slip days that it needs.
  std::string expected_score(std::size_t student, double& slip_days) const {
    const Work& own = work[student];
    if (own.is_excused) return "EX";
    double best = 0;
    double spent = 0;
    for (const Upload& upload : own.uploads) {
      if (!is_best_of && &upload != &own.uploads.back()) continue;
      const double forgiven = std::min(slip_days, upload.days_late);
      const double score = upload.points - kPenaltyPerDay * (upload.days_late - forgiven);
      if (score > best) std::tie(best, spent) = std::pair(score, forgiven);
    }
    slip_days -= spent;
    return points_text(best);
  }

  bool is_best_of;
  std::string rules;
  std::vector<Work> work;
  std::vector<std::vector<Member>> batches{kBatches};

 private:
  Work draw_work(std::size_t student, std::mt19937& random) {
    std::vector<std::pair<const std::string*, double>> answers{
        {&kTranspose, 15}, {&kNearMiss, 7.5}, {&kStarter, 0}};
    std::ranges::shuffle(answers, random);
    Work drawn;
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      if (student > 0 && random() % 10 >= (batch == 0 ? 8U : 2U)) continue;
      const bool is_canvas = number_ % 2 == 0;
      const std::size_t days = is_canvas ? std::min<std::size_t>(batch, 1) : 2 * batch;
      const std::string label = is_in_pairs_ ? fmt::format("pair{}", student)
                                             : fmt::format("family{0:03}given{0:03}", student);
      batches[batch].push_back(
          {is_canvas ? fmt::format("{}{}_{}_{}_transpose.cu", label, days > 0 ? "_LATE" : "",
                                   100 + student, 9000 + 1000 * batch + student)
                     : fmt::format("{}_login{}_attempt_2027-0{}-{}-20-00-00_transpose.cu", title(),
                                   student, number_ + 1, 10 + days),
           *answers[batch].first});
      drawn.uploads.push_back({answers[batch].second, static_cast<double>(days)});
    }
    return drawn;
  }

  std::size_t number_;
  bool is_in_pairs_;
};

// While it takes in the batch's submissions.
void kill_midway(const Folder& folder, const std::vector<Member>& batch) {
  const auto stored = [&] {
    return std::distance(fs::directory_iterator(folder.out() / "submissions"), {});
  };
  Command command = folder.grading(batch);
  command.passed_limit = [&, before = stored()](int) -> std::optional<std::string> {
    return stored() > before ? std::optional("enough") : std::nullopt;
  };
  REQUIRE(run(command).signal == SIGKILL);
}

std::string expected_term(const std::vector<Homework>& term, std::size_t students) {
  std::string text = "student,id,section,";
  for (const Homework& homework : term) text += homework.title() + ",";
  text += "total,possible,percent,slip_days_used,status\n";
  for (std::size_t student = 0; student < students; ++student) {
    text += fmt::format("\"{}\",{},S1,", name_of(student), id_of(student));
    const double allowed = student == 1 ? 0 : kSlipDays;
    double slip_days = allowed;
    double total = 0;
    double possible = 0;
    for (const Homework& homework : term) {
      const bool is_excused = student == 1 && &homework == &term.front();
      const std::string score = is_excused ? "EX" : homework.expected_score(student, slip_days);
      text += score + ",";
      total += score == "EX" ? 0 : std::stod(score);
      possible += score == "EX" ? 0 : kPossible;
    }
    text += fmt::format("{},{},{},{},final\n", points_text(total), points_text(possible),
                        points_text(100 * total / possible), points_text(allowed - slip_days));
  }
  return text;
}

void check_term(std::size_t students, bool with_kill) {
  std::mt19937 random(students);
  std::vector<Homework> term;
  std::deque<Folder> folders;
  for (std::size_t number = 0; number < 6; ++number) {
    const Homework& homework = term.emplace_back(number, students, random);
    const Folder& folder = folders.emplace_back(homework.assignment(), homework.title());
    folder.grade(homework.batches[0],
                 {folder.roster(gradebook_of(students)), folder.adjustments(homework.rules)});
    if (with_kill && number == 3) kill_midway(folder, homework.batches[1]);
    for (std::size_t batch = 1; batch < kBatches; ++batch) folder.grade(homework.batches[batch]);
  }

  const Folder& any = folders.front();
  const std::string rules = any.file("term.toml",
                                     "schema = 1\nslip_days = 2\nstudent = [{who = 'login1', "
                                     "slip_days = 0, excused = ['Homework 0']}]");
  Command merge{.arguments = {kBuildDir / "kernelcraft-teach", "term", "--rules", rules, "--out",
                              any.out() / "term.csv"}};
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder)
    merge.arguments.push_back(folder->out());
  const Exit exit = run(merge);
  INFO(exit.output);
  REQUIRE(exit.succeeded());
  CHECK(any.text_of("term.csv") == expected_term(term, students));
}

TEST_CASE("a small term ends in the expected gradebook") { check_term(10, false); }

TEST_CASE("a term of 150 students, with a kill, ends in the expected gradebook", "[.slow]") {
  check_term(150, true);
}

TEST_CASE("the order in which batches arrive changes no grade") {
  const unsigned seed = GENERATE(1, 2, 3, 4);
  CAPTURE(seed);
  std::mt19937 random(seed);
  Homework homework(seed, 8, random);
  const auto outcome = [&] {
    const Folder folder(homework.assignment(), homework.title());
    for (const std::vector<Member>& batch : homework.batches)
      folder.grade(batch, {folder.roster(gradebook_of(8)), folder.adjustments(homework.rules)});
    return folder.text_of("grades.csv") + folder.text_of("canvas-import.csv");
  };
  const std::string in_order = outcome();
  // One batch comes twice.
  homework.batches.push_back(homework.batches[random() % kBatches]);
  std::ranges::shuffle(homework.batches, random);
  CHECK(outcome() == in_order);
}

}  // namespace
}  // namespace kernelcraft::folder_test
