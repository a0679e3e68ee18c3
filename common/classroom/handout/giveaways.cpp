#include "classroom/handout/giveaways.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/handout/needed_files.hpp"
#include "classroom/similarity/phrases.hpp"
#include "judge/catalog/catalog.hpp"

namespace kernelcraft {
namespace {

// Of the phrases that a solution adds to its starter. Withholding too much does little harm, so
// this is far less than a flag on a student's answer takes.
constexpr std::size_t kLeastPercentGivenAway = 40;
constexpr std::size_t kLeastGivenAway = 8;
// A phrase that more starters than this have is an idiom, such as the index of a thread.
constexpr int kMostStarters = 4;

class Secrets {
 public:
  Secrets(const fs::path& root, const Assignment& assignment, const Bundle& copy,
          PackNotes& notes) {
    std::map<std::uint64_t, int> starters_with;
    for (const auto& [path, file] : copy) {
      if (path.filename() != "starter.cu") continue;
      const Phrases phrases(file.content);
      for (const std::uint64_t hash : phrases.hashes()) ++starters_with[hash];
    }
    for (const auto& [exercise, points, hints] : assignment.exercises) {
      const Phrases starter(copy.at(place_in_copy(exercise) / "starter.cu").content);
      const std::vector<fs::path> solutions = solutions_of(root, exercise);
      bool is_checkable = !solutions.empty();
      for (const fs::path& solution : solutions) {
        std::vector<std::uint64_t> added = Phrases(read_file(solution), starter).hashes();
        std::erase_if(added,
                      [&](std::uint64_t hash) { return starters_with[hash] > kMostStarters; });
        is_checkable = is_checkable && added.size() >= kLeastGivenAway;
        secrets_.push_back({exercise.id, std::move(added)});
      }
      if (is_checkable) continue;
      notes.warnings.push_back(
          fmt::format("The solution of {} is {}, so read its hints and its lesson yourself.",
                      exercise.id, solutions.empty() ? "not here" : "too short to search for"));
    }
  }

  // The exercise whose answer the text gives away, if any.
  std::optional<std::string> told_by(std::string_view text) const {
    const Phrases phrases(text);
    for (const auto& [id, added] : secrets_) {
      const std::size_t shared =
          std::ranges::count_if(added, [&](std::uint64_t hash) { return phrases.has(hash); });
      if (shared >= kLeastGivenAway && 100 * shared >= kLeastPercentGivenAway * added.size())
        return id;
    }
    return std::nullopt;
  }

 private:
  struct Secret {
    std::string exercise;
    std::vector<std::uint64_t> added;
  };
  std::vector<Secret> secrets_;
};

class Censor {
 public:
  Censor(Bundle& copy, const fs::path& root, const Assignment& assignment,
         const std::vector<Exercise>& exercises, PackNotes& notes)
      : copy_(copy),
        assignment_(assignment),
        exercises_(exercises),
        notes_(notes),
        secrets_(root, assignment, copy, notes) {}

  void blank_code_blocks(const fs::path& path, std::string& page) {
    std::string kept;
    std::optional<std::string> block;
    for (const std::string_view line : split_lines(page)) {
      const bool is_fence = trim(line).starts_with("```");
      if (is_fence && block) {
        const std::optional<std::string> id = secrets_.told_by(*block);
        if (id)
          notes_.withheld.push_back(
              fmt::format("A code block in {}: it gives {} away.", path.string(), *id));
        kept += id ? fmt::format("// Withheld, because {} is assigned.\n", *id) : *block;
        block.reset();
        kept.append(line).push_back('\n');
      } else {
        (block ? *block : kept).append(line).push_back('\n');
        if (is_fence) block.emplace();
      }
    }
    page = kept + block.value_or("");
  }

  void blank_hints(const fs::path& path, std::string& manifest) {
    toml::table table = toml::parse(normalize_text(manifest));
    if (!table.contains("hints")) return;
    bool has_changed = false;
    for (toml::node& node : *table["hints"].as_array()) {
      std::string& hint = node.as_string()->get();
      const std::optional<std::string> id = secrets_.told_by(hint);
      if (!id) continue;
      hint = fmt::format("This hint is withheld, because {} is assigned.", *id);
      notes_.withheld.push_back(fmt::format("A hint in {}: it gives {} away.", path.string(), *id));
      has_changed = true;
    }
    if (!has_changed) return;
    std::ostringstream text;
    text << table << '\n';
    manifest = text.str();
  }

  // A source goes only if no assigned exercise needs it, and takes along those that do.
  void leave_out_source(const fs::path& path) {
    const std::optional<std::string> id = secrets_.told_by(copy_.at(path).content);
    if (!id) return;
    std::vector<std::string> users;
    std::vector<fs::path> places{path};
    for (const Exercise& exercise : exercises_) {
      if (!needs(exercise, path)) continue;
      if (is_assigned(exercise)) {
        notes_.warnings.push_back(
            fmt::format("{} gives much of {} away, but {} needs it, so it stays.", path.string(),
                        *id, exercise.id));
        return;
      }
      users.push_back(exercise.id);
      places.push_back(place_in_copy(exercise));
    }
    for (const fs::path& place : places) remove_from(copy_, place);
    notes_.withheld.push_back(fmt::format("{}{}: it gives {} away.", path.string(),
                                          users.empty() ? "" : ", and with it " + join(users, ", "),
                                          *id));
  }

 private:
  bool is_assigned(const Exercise& exercise) const {
    return std::ranges::any_of(assignment_.exercises, [&](const AssignedExercise& each) {
      return each.exercise.id == exercise.id;
    });
  }

  // A chapter's C++ support is linked into all of its tests. Its CUDA support is included by name.
  bool needs(const Exercise& exercise, const fs::path& source) const {
    const fs::path place = place_in_copy(exercise);
    if (lies_in(source, "common") || lies_in(source, place)) return true;
    if (!lies_in(source, place.parent_path() / "support")) return false;
    if (source.extension() != ".cuh") return true;
    return std::ranges::any_of(copy_, [&](const auto& each) {
      const bool is_in_reach =
          lies_in(each.first, place) || lies_in(each.first, source.parent_path());
      return is_in_reach && contains(each.second.content, source.filename().string() + '"');
    });
  }

  Bundle& copy_;
  const Assignment& assignment_;
  const std::vector<Exercise>& exercises_;
  PackNotes& notes_;
  Secrets secrets_;
};

}  // namespace

void withhold_giveaways(Bundle& copy, const fs::path& root, const Assignment& assignment,
                        const std::vector<Exercise>& exercises, PackNotes& notes) {
  Censor censor(copy, root, assignment, exercises, notes);
  std::vector<fs::path> sources;
  for (const auto& [path, file] : copy) {
    const fs::path kind = path.extension();
    if (kind == ".cu" || kind == ".cuh" || kind == ".cpp" || kind == ".hpp")
      sources.push_back(path);
  }
  for (const fs::path& source : sources) {
    if (copy.contains(source)) censor.leave_out_source(source);
  }
  for (auto& [path, file] : copy) {
    if (path.extension() == ".md") censor.blank_code_blocks(path, file.content);
    if (path.filename() == "exercise.toml") censor.blank_hints(path, file.content);
  }
}

}  // namespace kernelcraft
