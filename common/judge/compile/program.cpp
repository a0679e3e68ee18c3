#include "judge/compile/program.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/nvcc_steps.hpp"
#include "judge/compile/own_files.hpp"
#include "judge/compile/vendor.hpp"

namespace kernelcraft {
namespace {

// Each has its price, so a program gets it only once it has shown that it needs it.
struct Needs {
  bool relocatable_code = false;
  bool openmp = false;

  bool operator==(const Needs&) const = default;
};

bool is_host_source(const fs::path& file) {
  return std::set<fs::path>{".cpp", ".cc", ".cxx", ".c"}.contains(file.extension());
}

void require_usable(const ProgramSources& sources) {
  for (const fs::path& folder : sources.include_folders) {
    if (!fs::is_directory(folder))
      throw CourseError(fmt::format("-I takes a folder, and {} is none.", shown(folder)));
  }
  if (sources.files.size() == 1) return;
  std::set<fs::path> seen;
  for (const fs::path& file : sources.files) {
    if (file.extension() != ".cu" && !is_host_source(file)) {
      throw CourseError(fmt::format(
          "{} is not a .cu, .cpp, .cc, .cxx or .c file. Headers are found by #include and -I, and "
          "the program's own arguments follow --.",
          shown(file)));
    }
    if (!seen.insert(fs::weakly_canonical(file)).second)
      throw CourseError(fmt::format("{} is given twice.", shown(file)));
  }
}

// nvcc takes the language from the extension, and names its intermediate files after the stem.
std::string name_of_copy(const fs::path& file, bool is_alone, std::set<std::string>& stems) {
  static const std::regex kNotPlain(R"(^\W|[^\w.-])");
  const std::string plain = std::regex_replace(file.stem().string().substr(0, 80), kNotPlain, "_");
  std::string stem = plain;
  for (int number = 2; !stems.insert(stem).second; ++number)
    stem = fmt::format("{}-{}", plain, number);
  return stem + (is_alone ? ".cu" : file.extension().string());
}

// Without the toolkit's stub, the simulator's stand-in for the driver or the driver itself will do.
Arguments driver_flags(const Course& course, const fs::path& folder) {
  if (fs::exists(course.cuda_library_dir / "stubs/libcuda.so")) return {"-lcuda"};
  if (!fs::exists(course.build_dir / "common/sim/libcuda.so.1")) return {};
  fs::create_directory_symlink(course.build_dir / "common/sim", folder / "simulator");
  return {"-Lsimulator", "-l:libcuda.so.1"};
}

class ProgramBuild {
 public:
  ProgramBuild(const Course& course, const ProgramSources& sources, Needs needs)
      : needs(needs), course_(course), sources_(sources), folder_(compilation.folder.path()) {}

  // False if the files turn out to have a further need, so that all must be compiled again.
  bool run() {
    if (!take_sources()) return true;
    const Needs assumed = needs;
    if (needs.relocatable_code && !asked_.has("-rdc")) asked_.options.emplace_back("-rdc=true");
    if (needs.openmp) flags_.emplace_back("-Xcompiler=-fopenmp");
    const std::string nvcc = nvcc_for(course_, asked_, folder_);
    Exit exit;
    Arguments objects;
    for (const std::string& copy : copies_) {
      run_calls(course_, nvcc, {call_for(copy)}, compilation, exit);
      needs.relocatable_code |= !asked_.has("-rdc") && asks_for_relocatable_code(exit.output);
      if (!exit.succeeded()) break;
      note_headers_of(copy);
      if (needs != assumed) break;
      objects.push_back(object_of(copy));
    }
    if (needs != assumed) return false;
    if (exit.succeeded()) run_calls(course_, nvcc, {call_for(objects)}, compilation, exit);
    conclude(course_, exit, false, compilation);
    return true;
  }

  Compilation compilation;
  Needs needs;

 private:
  // A kernel launches a kernel, or uses a function, a variable or a template of another file.
  static bool asks_for_relocatable_code(const std::string& output) {
    return std::ranges::any_of(
        std::array{"separate compilation", "Unresolved extern", "treated as a static definition",
                   "whole program compilation mode"},
        [&](const char* words) { return contains(output, words); });
  }

  // The option lines of each file count for all, since their objects must fit together.
  bool take_sources() {
    std::set<std::string> stems{compilation.output().stem()};
    for (const fs::path& file : sources_.files) {
      const std::string& copy =
          copies_.emplace_back(name_of_copy(file, sources_.files.size() == 1, stems));
      const auto asked = take_source(file, copy, known_nvcc_options(), compilation);
      if (!asked) return false;
      for (const std::string& option : asked->options) {
        if (std::ranges::count(asked_.options, option) == 0) asked_.options.push_back(option);
      }
      fs::create_directory_symlink(fs::absolute(file).parent_path(), folder_ / beside(copy));
      needs.openmp |= uses_openmp(folder_ / copy);
    }
    if (sources_.is_for_debugging) asked_.turn_to_debugging();
    flags_ = vendor_flags(course_, folder_);
    flags_.emplace_back("--keep");
    for (std::size_t index = 0; index < sources_.include_folders.size(); ++index) {
      const std::string link = fmt::format("include-{}", index + 1);
      fs::create_directory_symlink(fs::absolute(sources_.include_folders[index]), folder_ / link);
      flags_.push_back("-I" + link);
    }
    // Most books include <nvToolsExt.h>, which has moved into this folder and needs no library
    // there.
    fs::create_directory_symlink(course_.cuda_include_dir / "nvtx3", folder_ / "nvtx");
    append(flags_, {"-isystem", "nvtx", "-isystem", "vendor/include/nvtx3"});
    return true;
  }

  static bool uses_openmp(const fs::path& file) {
    static const std::regex kUse(R"(^\s*#\s*(pragma\s+omp\b|include\s*[<"]omp\.h))");
    const std::string text = read_source(file);
    return std::ranges::any_of(split_lines(text), [](std::string_view line) {
      line = line.substr(0, 200);
      return contains(line, "omp") && std::regex_search(line.begin(), line.end(), kUse);
    });
  }

  // The link to the folder of a source.
  std::string beside(const std::string& copy) const {
    return copy == copies_.front() ? "beside" : "beside-" + fs::path(copy).stem().string();
  }

  Arguments call_for(const std::string& copy) const {
    Arguments flags = flags_;
    append(flags, {"-Xcompiler=-iquote," + beside(copy), "-MD", "-MF", copy + ".d"});
    return compiling_call(course_, asked_, copy, flags);
  }

  Arguments call_for(const Arguments& objects) const {
    Arguments flags = flags_;
    // The simulator stands in for some functions of other libraries too, so it must come first.
    append(flags, {"-ldl", "-lpthread", "-Xlinker=--no-as-needed", "-lcudart"});
    // Headers include each other, so a library counts only if one of its functions is called.
    flags.emplace_back("-Xlinker=--as-needed");
    for (const std::string& library : libraries_) append(flags, link_flags_for(library));
    if (reads_driver_header_) append(flags, driver_flags(course_, folder_));
    return linking_call(course_, asked_, objects, compilation.output().filename(), flags);
  }

  void note_headers_of(const std::string& copy) {
    for (const fs::path header : prerequisites_in(folder_ / (copy + ".d"))) {
      // The program's own files are reached through the links in the private folder.
      if (header.is_relative() && *header.begin() != "vendor") {
        needs.openmp |= uses_openmp(folder_ / header);
        continue;
      }
      reads_driver_header_ |= header.filename() == "cuda.h";
      libraries_.merge(libraries_named_in(header.filename().string()));
    }
  }

  const Course& course_;
  const ProgramSources& sources_;
  const fs::path folder_;
  std::vector<std::string> copies_;
  OptionLines asked_;
  Arguments flags_;
  std::set<std::string> libraries_;
  bool reads_driver_header_ = false;
};

// The part of the toolkit that holds the header which the compiler could not find.
std::optional<std::string> missing_part(const Course& course, const Compilation& compilation) {
  static const std::regex kMissing(R"(fatal error: ([\w./]{1,100}): No such file)");
  std::smatch header;
  if (!std::regex_search(compilation.diagnostics, header, kMissing)) return std::nullopt;
  std::optional<std::string> part = part_with_header(header.str(1));
  return part && !is_installed(course, *part) ? part : std::nullopt;
}

void explain_failure(const ProgramSources& sources, std::string& diagnostics) {
  if (contains(diagnostics, "undefined reference to `main'")) {
    diagnostics = fmt::format(
        "{} has {} main(), so it is not a program. An exercise's file is run by ./course check.",
        sources.files.size() == 1 ? shown(sources.files.front()) : "None of the files",
        sources.files.size() == 1 ? "no" : "a");
  } else if (contains(diagnostics, "ndefined reference to")) {
    diagnostics += "\nIf another file defines it, name that file too: ./course run A.cu B.cu";
  } else if (contains(diagnostics, "No such file or directory")) {
    diagnostics += "\nIf the header lies in another folder, name that folder with -I.";
  }
}

Compilation build_with_needs(const Course& course, const ProgramSources& sources) {
  // Each further round has a need or a part more than the last, so the rounds come to an end.
  for (Needs needs;;) {
    ProgramBuild build(course, sources, needs);
    const bool is_done = build.run();
    needs = build.needs;
    if (!is_done) continue;
    Compilation& compilation = build.compilation;
    if (compilation.succeeded) return std::move(compilation);
    if (const auto part = missing_part(course, compilation)) {
      require_parts(course, {*part});
      continue;
    }
    return std::move(compilation);
  }
}

}  // namespace

Compilation compile_program(const Course& course, const ProgramSources& sources) {
  require_usable(sources);
  Compilation program = build_with_needs(course, sources);
  if (program.succeeded) return program;
  // nvcc's own default is C++17, and C++20 took names such as lerp that older programs define.
  if (contains(program.diagnostics, ": error: ") && !contains(program.diagnostics, "ld returned")) {
    Course older = course;
    std::ranges::replace(older.nvcc_flags, "-std=c++20", "-std=c++17");
    if (Compilation second = build_with_needs(older, sources); second.succeeded) return second;
  }
  explain_failure(sources, program.diagnostics);
  return program;
}

void build_stand_ins(const Course& course, const Compilation& program) {
  std::set<std::string> called;
  for (const std::string& function : program.imports()) {
    if (function.starts_with("fftw")) called.insert("cufftw");
    called.merge(libraries_named_in(function));
  }
  const std::vector<std::string> targets = stand_in_targets({called.begin(), called.end()});
  if (!targets.empty()) build_targets(course, targets);
}

}  // namespace kernelcraft
