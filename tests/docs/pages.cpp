// The lessons, tasks and guides: their links lead somewhere, and their code compiles.

#include <algorithm>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "base/process.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/program.hpp"
#include "learner/selftest/expectation.hpp"
#include "markdown.hpp"

namespace kernelcraft {
namespace {

// An archive has no git to ask, so this leaves out by name what is not the course's own.
std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages;
  for (fs::recursive_directory_iterator entry(kSourceDir), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    const bool is_foreign = (name.starts_with('.') && name != ".github") || name == "workspace" ||
                            name == "deps" || name.starts_with("build");
    if (entry.depth() == 0 && is_foreign) entry.disable_recursion_pending();
    if (name.ends_with(".md")) pages.push_back(*entry);
  }
  REQUIRE_FALSE(pages.empty());
  return pages;
}

Page read_page(const fs::path& path) { return parse_page(normalize_text(read_file(path))); }

std::vector<std::string> dead_links_of(const fs::path& page) {
  std::vector<std::string> dead;
  for (const auto& [line, target] : read_page(page).links) {
    const std::size_t hash = target.find('#');
    const fs::path file = hash == 0 ? page : page.parent_path() / target.substr(0, hash);
    bool is_alive = fs::exists(file);
    if (const fs::path text = fs::is_directory(file) ? file / "README.md" : file;
        is_alive && hash != std::string::npos && text.extension() == ".md") {
      is_alive = fs::exists(text) && read_page(text).anchors.contains(target.substr(hash + 1));
    }
    if (!is_alive) dead.push_back(fmt::format("line {}: {}", line, target));
  }
  return dead;
}

// Errors and warnings, with the page's own line numbers.
std::string complaints_about(const fs::path& path) {
  const Page page = read_page(path);
  const TempDir folder;
  fs::create_directory_symlink(path.parent_path() / "support", folder.path() / "support");
  write_file(folder.path() / "page.cu",
             "#include <cuda_runtime.h>\n#include <cstddef>\n#include <cstdint>\n"
             "#include <cstdio>\n" +
                 page.cuda + (contains(page.cuda, "int main(") ? "" : "int main() {}\n"));
  const Capability needed{contains(page.cuda, "mma_intrinsics.cuh") ? 80 : 0};
  const Compilation program =
      compile_program(Course::in(kBuildDir).from_capability(needed), {{folder.path() / "page.cu"}});
  return program.succeeded ? program.diagnostics : "It does not compile.\n" + program.diagnostics;
}

TEST_CASE("the checks of a page find what is wrong with it") {
  const TempDir folder;
  const fs::path page = folder.path() / "page.md";
  write_file(page,
             "# What's `new`?\n# What's new\n"
             "[a](#whats-new) [b](page.md#whats-new-1) [c](https://example.org) `f[0](x)`\n"
             "[d](#absent) ![e](absent.svg) <img src=\"gone.svg\">\n"
             "```cuda\n__global__ void kernel() { int unused; }  // [f](in-code)\n```\n");
  CHECK(dead_links_of(page) ==
        std::vector<std::string>{"line 4: #absent", "line 4: absent.svg", "line 4: gone.svg"});
  CHECK_THAT(complaints_about(page), says(":6: ") && says("unused"));
}

TEST_CASE("every link, image and anchor leads somewhere") {
  for (const fs::path& page : all_pages()) {
    const std::vector<std::string> dead_links = dead_links_of(page);
    CAPTURE(page, dead_links);
    CHECK(dead_links.empty());
  }
}

TEST_CASE("no page has a gap left to fill") {
  for (const fs::path& page : all_pages()) {
    CAPTURE(page);
    CHECK_FALSE(contains(read_file(page), "TBD"));
  }
}

TEST_CASE("the tables of times agree with the stored measurements") {
  const Exit figures = run({.arguments = {kSourceDir / "tools/figures.py", "--check"}});
  CAPTURE(figures.output);
  CHECK(figures.succeeded());
}

TEST_CASE("a ladder's rungs are its sources other than the baseline and the solutions") {
  const auto names_of_rungs = [](const std::string& id) {
    std::vector<std::string> names;
    for (const fs::path& rung : rungs_of(kSourceDir, find_exercise(kSourceDir, id)))
      names.push_back(rung.lexically_relative(kSourceDir));
    return names;
  };
  CHECK(names_of_rungs("vector-add").empty());
  CHECK(names_of_rungs("clusters") ==
        std::vector<std::string>{"solutions/05-compute-capability/clusters.one-block.cu",
                                 "tests/right/clusters/pushes-its-edges.cu"});
  CHECK(names_of_rungs("hash-grid").size() == 2);  // on its chapter's second page
}

TEST_CASE("the CUDA code of every page compiles without warnings") {
  std::vector<fs::path> pages = all_pages();
  std::erase_if(pages, [](const fs::path& page) { return read_page(page).cuda.empty(); });
  REQUIRE_FALSE(pages.empty());
  std::vector<std::string> complaints(pages.size());
  parallel_for(pages.size(), [&](std::size_t i) { complaints[i] = complaints_about(pages[i]); });
  for (std::size_t i = 0; i < pages.size(); ++i) {
    CAPTURE(pages[i], complaints[i]);
    CHECK(complaints[i].empty());
  }
}

TEST_CASE("the lessons' own programs compile without warnings") {
  int programs = 0;
  for (const auto& chapter : fs::directory_iterator(kSourceDir / "chapters")) {
    if (!chapter.is_directory()) continue;
    for (const auto& file : fs::directory_iterator(chapter)) {
      if (file.path().extension() != ".cu") continue;
      const Compilation program = compile_program(Course::in(kBuildDir), {{file}});
      CAPTURE(file.path(), program.diagnostics);
      CHECK((program.succeeded && program.diagnostics.empty()));
      ++programs;
    }
  }
  CHECK(programs > 0);
}

TEST_CASE("every exercise has its pages, a solution and two wrong answers") {
  for (const Exercise& exercise : all_exercises(kSourceDir)) {
    CAPTURE(exercise.id);
    CHECK(fs::exists(exercise.task()));
    CHECK(fs::exists(exercise.lesson()));
    CHECK(fs::exists(kSourceDir / exercise.tree / "solutions" / exercise.chapter / "README.md"));
    CHECK_FALSE(solutions_of(kSourceDir, exercise).empty());
    const auto is_wrong = [&](const Expectation& each) {
      return each.fails && each.source != exercise.starter();
    };
    CHECK(std::ranges::count_if(expectations_for(kSourceDir, exercise), is_wrong) >= 2);
  }
}

}  // namespace
}  // namespace kernelcraft
