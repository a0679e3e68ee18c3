// Option lines, the nvcc calls that are made of them, and the reading of PTX.

#include <algorithm>

#include "helpers.hpp"
#include "judge/catalog/nvcc_options.hpp"
#include "judge/compile/nvcc_calls.hpp"

namespace kernelcraft {
namespace {

OptionLines read(const std::string& text) { return read_option_lines(text, known_nvcc_options()); }

std::vector<std::string> calls_for(const std::string& options, std::vector<std::string> more = {}) {
  Course course;
  course.nvcc_flags = {"-O3", "-lineinfo"};
  course.architectures = {86};
  const NvccJob job{"a.cu",  "out",           {"-shared"},
                    {"-MD"}, std::move(more), read("// nvcc: " + options)};
  std::vector<std::string> calls;
  for (const Arguments& call : nvcc_calls(course, job)) calls.push_back(join(call, " "));
  return calls;
}

TEST_CASE("options are read in each of nvcc's spellings") {
  const OptionLines lines = read(
      "// nvcc: -rdc true --dlink-time-opt\n"
      "int code;\n"
      "  //nvcc:\t--ftz=true -O2 -Xptxas -v  // and why\n"
      "// nvcc:\n"
      "// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a]");
  CHECK(lines.options == Arguments{"-rdc=true", "-dlto", "-ftz=true", "-O=2", "-Xptxas=-v",
                                   "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"});
  CHECK((lines.has("-rdc") && lines.chooses_targets() && !lines.has("-G")));
  CHECK((!lines.error && lines.warnings.empty()));
}

TEST_CASE("an option that is not allowed, or a bad value, is refused with its line") {
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"-ccbin g++", "\"-ccbin\" is not an option that can be used here"},
           {"-run", "\"-run\" is not"},
           {"-Xcompiler=-Wall", "\"-Xcompiler\" is not"},
           {"-o other", "\"-o\" is not"},
           {"--options-file more", "\"--options-file\" is not"},
           {"other.cu", "\"other.cu\" is not"},
           {"--use-fast-math", "Did you mean \"-use_fast_math\"?"},
           {"--rdc=true", "Did you mean \"-rdc\"?"},
           {"-rdc", "-rdc takes a value such as true, not \"\""},
           {"-rdc -dlto", "not \"-dlto\""},
           {"-G=1", "-G takes no value"},
           {"-Xptxas -v,-o,other", "-Xptxas takes a value such as -v"},
           {"-arch=native", "-arch takes a value such as sm_80"},
           {"-arch=sm_80;", "not \"sm_80;\""},
           {"-gencode arch=compute_80, code=sm_80", "-gencode takes a value such as arch="},
           {"-code=" + join(Arguments(100'000, "sm_80"), ","), "-code takes a value"},
           {join(Arguments(33, "-G"), " "), "The limit is 32 options"}}) {
    const OptionLines lines = read("// nvcc: -fmad=false\n// nvcc: " + words + "\n");
    const OptionLines::Remark error = lines.error.value_or(OptionLines::Remark{});
    CHECK(error.line == 2);
    CHECK_THAT(error.text, says(message));
    CHECK(lines.options.empty());
  }
  const OptionLines narrow = read_option_lines("// nvcc: -G", {"-rdc", "-dlto"});
  CHECK_THAT(narrow.error.value_or(OptionLines::Remark{}).text, says("These are: -rdc, -dlto."));
}

TEST_CASE("what only looks like an option line has no effect, and gets a warning") {
  for (const char* line : {"int x;  // nvcc: -G", "/* nvcc: -G */", "// NVCC: -G", "// nvcc -G"}) {
    CAPTURE(line);
    const OptionLines lines = read(line);
    CHECK((lines.options.empty() && !lines.error && lines.warnings.size() == 1));
  }
  for (const char* line : {"// // nvcc: -G", "// nvcc reads this twice", "// with nvcc -G"}) {
    CAPTURE(line);
    const OptionLines lines = read(line);
    CHECK((lines.options.empty() && !lines.error && lines.warnings.empty()));
  }
  const OptionLines ignored =
      read_option_lines("// nvcc: a note\n// nvcc: -G\n// nvcc -G a.cu", {});
  CHECK((ignored.options.empty() && !ignored.error));
  REQUIRE(ignored.warnings.size() == 1);
  CHECK(ignored.warnings.front().line == 2);
}

TEST_CASE("a file's options replace those of the course that they would contradict") {
  const std::string targets =
      "-gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86";
  CHECK(calls_for("") == Arguments{"-O3 -lineinfo " + targets + " -MD a.cu -o out -shared"});
  CHECK(calls_for("-G -O0") == Arguments{targets + " -G -O=0 -MD a.cu -o out -shared"});
  CHECK(calls_for("-arch sm_75") == Arguments{"-O3 -arch=sm_75 -MD a.cu -o out -shared"});
}

TEST_CASE("several sources are compiled apart, and -dlto is spelt as each step needs it") {
  const std::vector<std::string> calls = calls_for("-rdc=true -dlto", {"exercise/b.cu"});
  REQUIRE(calls.size() == 3);
  CHECK_THAT(calls[0], says("code=lto_86") && says("-c a.cu -o a.o -MD") && !says("-dlto"));
  CHECK_THAT(calls[1], says("code=lto_86") && says("-c exercise/b.cu -o b.o") && !says("-MD"));
  CHECK_THAT(calls[2], says("code=sm_86") && says("-rdc=true -dlto a.o b.o -o out"));
  CHECK_THAT(calls_for("-dlto").front(), says("-rdc=true"));
}

}  // namespace
}  // namespace kernelcraft
