#include "classroom/sandbox/grader.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "classroom/intake/intake.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/sandbox/examiner.hpp"
#include "classroom/sandbox/result_store.hpp"
#include "classroom/scoring/scoring.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/simulator.hpp"
#include "learner/workspace/starters.hpp"

namespace kernelcraft {
namespace {

// One answer, which any number of attempts may have.
struct Job {
  fs::path answer;
  std::size_t exercise;
  VerdictKey key;
  bool is_supplied;  // the starter or the baseline, beside which the students' answers are set
  std::optional<Result> result{};
  std::string fault = "It has not been judged yet.";
};

class Grader {
 public:
  Grader(const Course& course, const Assignment& assignment, const GradingOptions& options)
      : course_(course),
        assignment_(assignment),
        options_(options),
        pool_(options.backend == Backend::sim || options.judges_nothing ? std::vector<std::string>()
                                                                        : usable_gpus(course)) {
    if (options.backend == Backend::gpu && pool_.all().empty() && !options.judges_nothing) {
      throw CourseError("--backend gpu was asked for, but there is no GPU here.");
    }
    for (const auto& [exercise, points, hints] : assignment.exercises) {
      digests_.push_back(tests_digest(course, exercise));
      if (assignment.gpu_model)
        digests_.back() = digest(digests_.back() + gpu_model_json(*assignment.gpu_model));
      gpus_.push_back(pool_.all());
      if (exercise.capability == 0) continue;
      std::erase_if(gpus_.back(), [&, needed = exercise.capability](const std::string& gpu) {
        return !gpu_works(course, gpu, needed);
      });
    }
  }

  // With the stored verdict, unless a GPU could now improve on it.
  Job recall(const fs::path& answer, std::size_t exercise, bool is_supplied) const {
    const Limits& limits = options_.limits;
    Job job{answer,
            exercise,
            {digest(read_file(answer)), digests_[exercise],
             fmt::format("{} MiB, {} MiB of files, {} s", limits.memory_bytes >> 20,
                         limits.disk_bytes >> 20, limits.time.count())},
            is_supplied};
    job.result = load_result(answer, job.key);
    if (job.result && job.result->backend == Backend::sim && !gpus_[exercise].empty())
      job.result.reset();
    return job;
  }

  // Returns the exercises that had no referee.
  std::vector<std::string> run(const std::vector<Job*>& jobs) {
    const Sandbox sandbox =
        options_.platform_isolates
            ? Sandbox::of_limits(options_.limits)
            : Sandbox::of_bubblewrap(course_, options_.limits,
                                     {course_.root, course_.root / "private", course_.build_dir,
                                      options_.source, options_.out});
    std::map<std::size_t, Examiner> examiners;
    std::vector<std::string> unrefereed;
    for (const Job* job : jobs) {
      const Exercise& exercise = assignment_.exercises[job->exercise].exercise;
      const auto [examiner, is_new] = examiners.try_emplace(job->exercise, course_, exercise,
                                                            sandbox, pool_, gpus_[job->exercise]);
      if (!is_new) continue;
      examiner->second.prepare(options_.out, digests_[job->exercise], assignment_.gpu_model);
      if (!examiner->second.is_refereed()) unrefereed.push_back(exercise.id);
    }

    Activity activity(fmt::format("Judging {} answers", jobs.size()));
    std::mutex mutex;
    std::size_t done = 0;
    const auto judge_one = [&](std::size_t i) {
      attempt(*jobs[i], examiners.at(jobs[i]->exercise));
      const std::scoped_lock lock(mutex);
      activity.update(fmt::format("{} done", ++done));
    };
    parallel_for(jobs.size(), judge_one, options_.jobs);

    // The other jobs may have been what disturbed these, so they get a second try, alone.
    constexpr int kMostFaultsInARow = 5;
    int faults = 0;
    for (Job* job : jobs) {
      if (job->result || faults == kMostFaultsInARow) continue;
      attempt(*job, examiners.at(job->exercise));
      faults = job->result ? 0 : faults + 1;
    }
    return unrefereed;
  }

 private:
  static void attempt(Job& job, const Examiner& examiner) try {
    Result result = examiner.examine(job.answer);
    // The student knows nothing of the instructor's folders.
    for (Check& check : result.checks) {
      check.message = replace_all(check.message, shown(job.answer.parent_path()) + "/", "");
    }
    store_result(job.answer, job.key, result);
    // Read back, so that a resumed run has exactly what this one has.
    job.result = load_result(job.answer, job.key);
  } catch (const CourseError& error) {
    job.fault = error.what();
  } catch (const fs::filesystem_error& error) {
    job.fault = error.what();
  }

  const Course& course_;
  const Assignment& assignment_;
  const GradingOptions& options_;
  GpuPool pool_;
  std::vector<std::string> digests_;            // by exercise
  std::vector<std::vector<std::string>> gpus_;  // by exercise
};

// The starter, and then the baseline if that is another file.
std::vector<fs::path> keep_supplied(const fs::path& root, const Exercise& exercise,
                                    const fs::path& out) {
  std::vector<fs::path> files{keep_answer(out, exercise.id, published_starter(root, exercise), {})};
  if (exercise.baseline() != exercise.starter())
    files.push_back(keep_answer(out, exercise.id, read_source(exercise.baseline()), {}));
  return files;
}

void give_verdict(Mark& mark, const std::vector<const Job*>& own_and_supplied,
                  const AssignedExercise& assigned, WithoutGpu without_gpu) {
  std::vector<Result> supplied;
  for (const Job* job : own_and_supplied) {
    if (!job->result) {
      mark.note += (mark.note.empty() ? "" : " ") + job->fault;
      return award_points(mark, assigned, {}, without_gpu);
    }
    supplied.push_back(*job->result);
  }
  mark.state = Mark::State::graded;
  mark.result = supplied.front();
  supplied.erase(supplied.begin());
  award_points(mark, assigned, supplied, without_gpu);
}

}  // namespace

GradingCounts grade_answers(const Course& course, const Assignment& assignment,
                            std::vector<HandIn>& attempts, const GradingOptions& options) {
  Grader grader(course, assignment, options);
  std::map<fs::path, Job> jobs;
  std::map<std::size_t, std::vector<fs::path>> supplied;
  for (const HandIn& attempt : attempts) {
    for (std::size_t i = 0; i < attempt.marks.size(); ++i) {
      const fs::path& answer = attempt.marks[i].answer;
      if (answer.empty()) continue;
      if (!supplied.contains(i)) {
        supplied[i] = keep_supplied(course.root, assignment.exercises[i].exercise, options.out);
        for (const fs::path& file : supplied[i]) jobs.emplace(file, grader.recall(file, i, true));
      }
      if (!jobs.contains(answer)) jobs.emplace(answer, grader.recall(answer, i, false));
      jobs.at(answer).is_supplied = false;
    }
  }

  GradingCounts counts;
  std::vector<Job*> open;
  std::size_t number = 0;
  for (auto& [answer, job] : jobs) {
    if (number++ % options.share.count != options.share.index) continue;
    if (!job.result) open.push_back(&job);
    if (job.result && !job.is_supplied) ++counts.kept;
  }
  if (!open.empty() && !options.judges_nothing) counts.unrefereed = grader.run(open);
  for (const Job* job : open) {
    if (!job->result) ++counts.left;
    if (job->result && !job->is_supplied) ++counts.judged;
  }

  for (HandIn& attempt : attempts) {
    for (std::size_t i = 0; i < attempt.marks.size(); ++i) {
      Mark& mark = attempt.marks[i];
      mark.possible = assignment.exercises[i].points;
      if (mark.answer.empty()) continue;
      std::vector<const Job*> needed{&jobs.at(mark.answer)};
      for (const fs::path& file : supplied.at(i)) needed.push_back(&jobs.at(file));
      give_verdict(mark, needed, assignment.exercises[i], assignment.without_gpu);
    }
  }
  return counts;
}

void build_for_grading(const Course& course, const Assignment& assignment) {
  std::vector<std::string> targets{kSimulatorTarget, "gpu-probe"};
  for (const AssignedExercise& each : assignment.exercises) {
    const Exercise& exercise = each.exercise;
    require_parts(course, exercise.libraries);
    require_parts(course, exercise.programs);
    std::ranges::move(stand_in_targets(exercise.libraries), std::back_inserter(targets));
    std::ranges::move(Examiner::targets_for(exercise), std::back_inserter(targets));
    if (!exercise.is_timed) continue;
    for (const fs::path& solution : solutions_of(course.root, exercise))
      targets.push_back(module_target(exercise, solution));
  }
  build_targets(course, targets);
}

}  // namespace kernelcraft
