// ./course book and ./course lesson. The book is read in the same browser as the report.

#include <fmt/format.h>

#include "base/process.hpp"
#include "browser.hpp"
#include "judge/catalog/catalog.hpp"
#include "learner/workspace/lesson.hpp"

namespace kernelcraft {
namespace {

using nlohmann::json;

Command course(const fs::path& root, std::vector<std::string> words) {
  words.insert(words.begin(), root / "course");
  return {.arguments = words,
          .environment = {{"KERNELCRAFT_BUILD_DIR", root == kSourceDir ? kBuildDir : root / "b"},
                          {"KERNELCRAFT_WORKSPACE", root / "no workspace"}},
          .time_limit = Seconds(600)};
}

// Follows every link from the front page, and returns those that lead nowhere.
constexpr const char* kCrawl = R"((async () => {
  const pages = new Map(), broken = [];
  const links = [['', new URL('/index.html', location)], ['', new URL('/toc.html', location)]];
  for (const [from, link] of links) {
    if (!pages.has(link.pathname)) {
      const reply = await fetch(link.pathname);
      const text = reply.ok && link.pathname.endsWith('.html') ? await reply.text() : '';
      const page = new DOMParser().parseFromString(text, 'text/html');
      pages.set(link.pathname, reply.ok && page);
      for (const each of page.querySelectorAll('[href], [src]')) {
        const target = new URL(each.getAttribute('href') ?? each.getAttribute('src'), link);
        if (target.origin == location.origin) links.push([link.pathname, target]);
        else if (each.localName != 'a') broken.push(`${link.pathname} loads ${target}`);
      }
    }
    const page = pages.get(link.pathname), id = decodeURIComponent(link.hash.slice(1));
    if (!page || (id && !page.getElementById(id))) broken.push(`${from} links to ${link}`);
  }
  return {broken, pages: pages.size};
})())";

struct BookReader : Browser {
  std::string site;

  std::string search(const std::string& words) {
    visit(site + "index.html?search=" + replace_all(words, " ", "%20"));
    return value_of(R"(new Promise(function look(done) {
      const found = [...document.querySelectorAll('#mdbook-searchresults a')];
      const header = document.getElementById('mdbook-searchresults-header').textContent;
      header ? done(found.map(link => link.pathname).join(' ')) : setTimeout(look, 20, done);
    }))");
  }

  void check_links() {
    visit(site);
    const json found = value_of(kCrawl);
    CHECK(found.at("broken") == json::array());
    CHECK(found.at("pages") > 3 * all_exercises(kSourceDir).size());
  }

  void check_search() {
    CHECK_THAT(search("bank conflict"), says("section-bank-conflicts") && !says("solutions"));
    CHECK_THAT(search("tail launch"), says("section-tail-launches"));
    CHECK_THAT(search("attention"), says("/chapters/"));
    CHECK(search("xylophone").empty());
  }

  // The book and the course's program each find an exercise's section, and must agree.
  void check_sections() {
    for (const Exercise& exercise : all_exercises(kSourceDir)) {
      if (!exercise.tree.empty()) continue;
      const std::string title = lesson_section(exercise).title;
      if (title.empty()) continue;
      CAPTURE(exercise.id);
      CHECK(value_of(fmt::format(R"((async () => {{
        const read = async to => new DOMParser().parseFromString(await (await fetch(to)).text(), 'text/html');
        const signpost = await read('/lesson/{}.html');
        const section = await read('/lesson/' + signpost.querySelector('a').getAttribute('href'));
        return section.querySelector('main h1').textContent;
      }})())",
                                 exercise.id)) == replace_all(title, "`", ""));
    }
  }

  void check_folds() {
    const std::string shown = "document.querySelector('main').innerText";
    visit(site + "chapters/02-memory-model/section-bank-conflicts.html");
    CHECK_THAT(value_of(shown), says("rows of 34 floats") && !says("Any odd length"));
    visit(site + "solutions/02-memory-model/section-transpose.html");
    CHECK_THAT(value_of(shown), !says("Why it is right"));
    CHECK_THAT(value_of("document.querySelector('summary').click(), " + shown),
               says("Why it is right"));
  }

  void check_dark_phone() {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", 375}, {"height", 700}, {"deviceScaleFactor", 2}, {"mobile", true}});
    call("Emulation.setEmulatedMedia",
         {{"features", {{{"name", "prefers-color-scheme"}, {"value", "dark"}}}}});
    visit(site + "chapters/02-memory-model/section-bank-conflicts.html");
    const auto red_of = [&](const std::string& selector) {
      return value_of("+getComputedStyle(document.querySelector('" + selector +
                      "')).backgroundColor.match(/\\d+/)[0]");
    };
    CHECK(red_of("html") < 64);
    CHECK(red_of("main img") > 192);
    CHECK(value_of("document.querySelector('main img').width") <= 375);
    CHECK(value_of("document.querySelector('.content').scrollWidth") <= 375);
  }
};

TEST_CASE_METHOD(BookReader, "the book has no broken link, and can be searched and read") {
  std::string said;
  Command serving = course(kSourceDir, {"book", "--port", "0"});
  serving.on_output = [&](std::string_view text) { said += text; };
  serving.passed_limit = [&](int) -> std::optional<std::string> {
    if (!contains(said, "Ctrl-C")) return std::nullopt;
    const std::size_t start = said.find("http://127.0.0.1:");
    site = said.substr(start, said.find(' ', start) - start);
    check_links();
    check_search();
    check_sections();
    check_folds();
    check_dark_phone();
    return "read to the end";
  };
  const Exit exit = run(serving);
  CHECK_THAT(said, !says("warning") && !says("WARN"));
  CHECK(exit.passed_limit == "read to the end");
}

// A course of one short chapter, with no solutions, and files that are nobody else's business.
struct SmallCourse {
  SmallCourse() {
    fs::create_directories(root);
    for (const char* name : {"course", "tools"})
      fs::copy(kSourceDir / name, root / name, fs::copy_options::recursive);
    write_file(root / "README.md",
               "# Front\n[a](workspace/first.cu) [b](private/chapters/01-own/README.md) "
               "[c](chapters/01-only/first/hidden.cpp) [d](../outside.txt) [e](docs/link.txt)\n");
    for (const char* name : {"workspace/first.cu", "private/chapters/01-own/README.md",
                             "chapters/01-only/first/hidden.cpp", "../outside.txt"})
      write_file(root / name, "# SECRET\n");
    fs::create_directory(root / "docs");
    fs::create_symlink("../../outside.txt", root / "docs/link.txt");
    write_file(root / "chapters/01-only/README.md",
               "# Only\n<!-- SECRET -->\n## One\n<details><summary>Why?</summary>\n\nBecause.\n\n"
               "</details>\n\n**Now do [`first`](first/README.md).**\n## Two\n```text\n## Code\n"
               "{{#include /etc/passwd}}\n```\n\n**Now do [`second`](second/README.md).**\n");
    for (const auto& [id, order] : {std::pair{"first", "1"}, {"second", "2"}}) {
      const fs::path exercise = root / "chapters/01-only" / id;
      write_file(exercise / "exercise.toml", std::string("order = ") + order);
      write_file(exercise / "README.md", "# A task\n");
    }
  }

  Exit type(const std::vector<std::string>& words) const { return run(course(root, words)); }

  TempDir folder;
  fs::path root = folder.path() / "my course";
  fs::path out = folder.path() / "the site";
};

TEST_CASE_METHOD(SmallCourse, "a book holds only what its copy of the course publishes") {
  REQUIRE(type({"book", "--out", out}).succeeded());
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(out)) {
    CAPTURE(file.path());
    if (file.is_regular_file()) CHECK_FALSE(contains(read_file(file), "SECRET"));
  }
  CHECK_THAT(read_file(out / "toc.html"), says("Exercise: second") && !says("Solutions"));
  CHECK_THAT(read_file(out / "chapters/01-only/section-two.html"), says("{{#include"));
}

TEST_CASE_METHOD(SmallCourse, "--out replaces an earlier book, and nothing else") {
  const Exit refused = type({"book", "--out", root / "workspace"});
  CHECK(refused.code == 2);
  CHECK_THAT(refused.output, says("is not empty"));
  CHECK(fs::exists(root / "workspace/first.cu"));

  REQUIRE(type({"book", "--out", out}).succeeded());
  write_file(out / "CNAME", "mine");
  write_file(root / "chapters/01-only/README.md", "# Only\n## New\n[gone](#two)\n");
  CHECK_THAT(type({"book", "--out", out}).output, says("the link to #two leads nowhere"));
  CHECK(fs::exists(out / "chapters/01-only/section-new.html"));
  CHECK_FALSE(fs::exists(out / "chapters/01-only/section-two.html"));
  CHECK(fs::exists(out / "CNAME"));
}

TEST_CASE_METHOD(SmallCourse, "lesson prints one section, with its answers at the end") {
  CHECK_THAT(type({"lesson"}).output,
             says("Question 1. Why?\n\n**Now do `first`.**\n\n# Answers\n\nAnswer 1. Because.") &&
                 !says("Two"));
  write_file(root / "no workspace/progress.json", R"({"exercises":{"first":{"state":"passed"}}})");
  CHECK_THAT(type({"lesson"}).output, says("# Two") && says("## Code") && !says("Why?"));

  const Exit unknown = type({"lesson", "frist"});
  CHECK(unknown.code == 2);
  CHECK_THAT(unknown.output, says("Did you mean \"first\"?"));
}

TEST_CASE_METHOD(SmallCourse, "on a desktop, lesson opens its section of the book") {
  Command typing = course(root, {});
  typing.arguments = {"script", "-qec", shell_quote((root / "course").string()) + " lesson second",
                      "/dev/null"};
  typing.environment.insert({{"DISPLAY", ":none"}, {"BROWSER", "echo opening %s"}});
  if (!run({.arguments = {"sh", "-c", "command -v script"}}).succeeded())
    SKIP("util-linux's script is not installed.");
  CHECK_THAT(run(typing).output, says("opening file://") && says("/lesson/second.html"));
  CHECK_THAT(read_file(root / "b/book/site/lesson/second.html"), says("section-two.html"));
}

}  // namespace
}  // namespace kernelcraft
