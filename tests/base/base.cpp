#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/cancel.hpp"
#include "base/demangle.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

using namespace std::literals;

Command shell(const std::string& script) {
  return {.arguments = {"sh", "-c", script}, .time_limit = Seconds(60)};
}

// A zombie has ended too: not every container has an init process that reaps it.
bool ends_soon(std::string_view pid) {
  for (int attempt = 0; attempt < 500; ++attempt) {
    try {
      if (contains(read_file(fs::path("/proc") / trim(pid) / "stat"), ") Z ")) return true;
    } catch (const CourseError&) {
      return true;
    }
    std::this_thread::sleep_for(Seconds(0.01));
  }
  return false;
}

TEST_CASE("text as editors save it becomes UTF-8 with LF") {
  CHECK(normalize_text("\xEF\xBB\xBFx\r\ny\rz\n") == "x\ny\nz\n");
  CHECK(normalize_text("\xFF\xFEx\0\xE9\0\r\0\n\0"s) == "xé\n");
  CHECK(normalize_text("\xFE\xFF\x65\xE5\xD8\x3D\xDE\x80") == "日🚀");
  CHECK(normalize_text("").empty());
}

TEST_CASE("a quoted word comes through a shell unchanged") {
  for (const std::string word : {"a b", "it's", "$(echo x)", "", "*", "\"\\", "~", "a\nb"}) {
    CHECK(run(shell("printf '[%s]' " + shell_quote(word))).output == "[" + word + "]");
  }
  CHECK(shell_quote("workspace/vector-add.cu") == "workspace/vector-add.cu");
}

TEST_CASE("output cannot drive the terminal") {
  CHECK(printable("\x1b[2J\ré\t\n") == "?[2J?é\t\n");
}

TEST_CASE("a mistyped name finds the one that was meant") {
  const std::vector<std::string> ids{"reduce", "scan", "vector-add", "bank-conflicts"};
  CHECK(nearest("Vector_Add", ids) == "vector-add");
  CHECK(nearest("bank", ids) == "bank-conflicts");
  CHECK(nearest("workspace/reduce.cu", ids) == "reduce");
}

TEST_CASE("a file is replaced only when that is asked for") {
  const TempDir folder;
  const fs::path file = folder.path() / "new folder/file";
  CHECK(write_file(file, "first", IfExists::keep));
  CHECK_FALSE(write_file(file, "second", IfExists::keep));
  CHECK(read_file(file) == "first");
  CHECK(write_file(file, "third"));
  CHECK(read_file(file) == "third");
  CHECK(std::distance(fs::directory_iterator(file.parent_path()), {}) == 1);
  CHECK_THAT(error_of([&] { write_file(file / "below", ""); }), says(file));
}

TEST_CASE("the temporary folders of a killed run are removed, and no others") {
  const TempDir parent;
  const auto left_long_ago = [&](const char* name) {
    write_file(parent.path() / name / "file", "");
    fs::last_write_time(parent.path() / name, fs::file_time_type::clock::now() - 1h);
    return parent.path() / name;
  };
  const fs::path killed = left_long_ago("kernelcraft-run-killed");
  const fs::path foreign = left_long_ago("kernelcraft-notes");
  fs::create_directory_symlink(foreign, parent.path() / "kernelcraft-run-link");
  fs::create_directory(parent.path() / "kernelcraft-run-new");
  remove_abandoned_temp_dirs(parent.path());
  CHECK_FALSE(fs::exists(killed));
  CHECK(fs::exists(foreign / "file"));
  CHECK(fs::exists(parent.path() / "kernelcraft-run-new"));

  const fs::path running = parent.path().parent_path();
  fs::last_write_time(running, fs::file_time_type::clock::now() - 1h);
  remove_abandoned_temp_dirs(running.parent_path());
  CHECK(fs::exists(parent.path()));
}

TEST_CASE("stored JSON that is nested too deeply is refused") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(parse_stored_json(nested(kDeepestJson)).is_array());
  CHECK_THROWS_AS(parse_stored_json(nested(1'000'000)), std::invalid_argument);
}

TEST_CASE("threads that write one file never mix their content") {
  const TempDir folder;
  const fs::path file = folder.path() / "file";
  parallel_for(40, [&](std::size_t i) { write_file(file, std::string(1000 + i, "ab"[i % 2])); });
  const std::string content = read_file(file);
  CHECK(content == std::string(content.size(), "ab"[content.size() % 2]));
}

TEST_CASE("parallel ranges cover each index once, and pass an error on") {
  std::vector<int> visits(1001);
  parallel_ranges(visits.size(), 64, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) ++visits[i];
  });
  CHECK(std::ranges::count(visits, 1) == 1001);
  const auto job = [](std::size_t i) {
    if (i == 7) throw CourseError("seven");
  };
  CHECK(error_of([&] { parallel_for(100, job); }) == "seven");
}

TEST_CASE("a child's output, status and signal are reported") {
  const Exit exit = run(shell("echo out; echo err >&2; exit 3"));
  CHECK(exit.output == "out\nerr\n");
  CHECK(exit.code == 3);
  CHECK(run(shell("kill -SEGV $$")).signal == SIGSEGV);
  CHECK_THAT(error_of([] { run({.arguments = {"/no/such/program"}}); }),
             says("Cannot start /no/such/program: No such file"));
}

TEST_CASE("a child that hangs or floods its output is stopped") {
  for (const std::string script : {"sleep 600", "exec >&- 2>&-; sleep 600", "yes"}) {
    Command command = shell(script);
    command.time_limit = Seconds(0.2);
    const Exit exit = run(command);
    CHECK(exit.timed_out);
    CHECK_FALSE(exit.succeeded());
  }
  const Exit flood = run(shell("yes | head -c 5000000"));
  CHECK(flood.succeeded());
  CHECK(flood.output_was_cut);
  CHECK(flood.output.size() == Exit::kOutputLimit);
}

TEST_CASE("a grandchild does not outlive the command") {
  const Exit exit = run(shell("sleep 600 & echo $!"));
  REQUIRE(exit.succeeded());
  CHECK(ends_soon(exit.output));
}

TEST_CASE("a wait for a lock can be cancelled after it has begun") {
  const TempDir folder;
  const FileLock held(folder.path() / "lock");
  int asked = 0;
  const CancelWhen later([&] { return ++asked > 3; });
  CHECK_THROWS_AS(FileLock(folder.path() / "lock"), Cancelled);
}

TEST_CASE("cancelled work takes its processes with it") {
  std::string pid;
  Command command = shell("sleep 600 & echo $!; wait");
  command.on_output = [&](std::string_view text) { pid += text; };
  const CancelWhen started([&] { return pid.ends_with('\n'); });
  CHECK_THROWS_AS(run(command), Cancelled);
  CHECK(ends_soon(pid));
}

TEST_CASE("the channel is apart from the output, and can move the time limit") {
  std::vector<std::string> lines;
  Command command = shell("echo printed; printf 'one\\ntwo\\n' >&3; sleep 30");
  command.on_channel_line = [&](std::string_view line) {
    lines.emplace_back(line);
    return Seconds(0.1);
  };
  const Exit exit = run(command);
  CHECK(lines == std::vector<std::string>{"one", "two"});
  CHECK(exit.output == "printed\n");
  CHECK(exit.timed_out);
}

TEST_CASE("only C++ symbols are demangled") {
  CHECK(demangle_symbol("_Z3addPKfi") == "add(float const*, int)");
  CHECK(demangle_symbol("f") == "f");
}

}  // namespace
}  // namespace kernelcraft
