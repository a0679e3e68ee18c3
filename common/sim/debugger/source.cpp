#include "sim/debugger/source.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "sim/debugger/words.hpp"
#include "sim/decode/source_map.hpp"

namespace sim::debug {
namespace {

struct Program {
  std::string folder, main_file;
};

Program& program() {
  static Program& instance = *new Program;
  return instance;
}

template <class Visit>
void for_each_stop(Visit visit) {
  for (const DebugInfo* info : all_debug_info()) {
    for (const auto& [name, function] : info->functions) {
      for (const Point& point : function.points) {
        if (point.begins_line) visit(function, point);
      }
    }
  }
}

const std::string* file_named(std::string_view name) {
  const std::string* found = nullptr;
  std::set<std::string> known;
  for_each_stop([&](const FunctionInfo&, const Point& point) {
    if (text("/", *point.line.file).ends_with(text("/", name))) found = point.line.file;
    known.insert(file_name(*point.line.file));
  });
  if (found) return found;
  reject("No device code comes from a file \"", name, "\". These have some: ", listing(known), ".");
}

Spot function_named(std::string_view name) {
  name.remove_prefix(name.rfind(':', name.find('<')) + 1);
  std::optional<SourceLine> first;
  std::set<std::string> known;
  for_each_stop([&](const FunctionInfo&, const Point& point) {
    if (!point.begins_function) return;
    const std::string& function = point.begins_function->function;
    known.insert(function.substr(0, function.find('<')));
    if (is_function_named(*point.begins_function, name) && (!first || point.line < *first))
      first = point.line;
  });
  if (first) return {*first, std::string(name)};
  reject("There is no kernel or device function \"", name, "\"",
         name == "main" ? ": the debugger does not stop in host code" : "",
         ". There are: ", listing(known), ".");
}

}  // namespace

void read_sources(const std::string& nvcc_folder, const std::string& name) {
  program() = {std::filesystem::weakly_canonical(nvcc_folder), name};
  for (const auto& entry : std::filesystem::directory_iterator(nvcc_folder)) {
    if (entry.path().extension() != ".ptx") continue;
    std::ostringstream contents;
    contents << std::ifstream(entry.path()).rdbuf();
    const std::string ptx = contents.str();
    debug_info_of(parse_for_running(ptx));
  }
}

SourceLine first_kernel() {
  std::optional<std::tuple<bool, bool, u32, const std::string*>> best;
  for_each_stop([&](const FunctionInfo& function, const Point& point) {
    const std::tuple rank(file_name(*point.line.file) != program().main_file, !function.is_kernel,
                          point.line.number, point.line.file);
    if (!best || rank < *best) best = rank;
  });
  if (!best)
    reject("The program has no kernel of its own, and the debugger does not stop in host code.");
  return {std::get<3>(*best), std::get<2>(*best)};
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string place_of(SourceLine line) {
  return line.file ? text(file_name(*line.file), ":", line.number) : "an unknown line";
}

std::string without_folder(std::string message) {
  for (std::size_t at = 0; (at = message.find(program().folder + "/", at)) != std::string::npos;)
    message.erase(at, message.rfind('/', message.find(':', at)) + 1 - at);
  return message;
}

std::set<std::string> users_files() {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(program().folder)) {
    if (!entry.path().string().ends_with(".cpp1.ii")) continue;
    std::ifstream preprocessed(entry.path());
    // The user's files are reached from the folder, and so have relative paths: # 1 "sum.cu"
    for (std::string line; std::getline(preprocessed, line);) {
      if (line.starts_with("# 1 \"") && line[5] != '/')
        paths.insert(text(program().folder, "/", line.substr(5, line.rfind('"') - 5)));
    }
  }
  return paths;
}

const std::vector<std::string>& lines_of(const std::string& path) {
  static auto& files = *new std::map<std::string, std::vector<std::string>>;
  const auto [entry, added] = files.try_emplace(path);
  if (!added) return entry->second;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    // The text must not drive the terminal.
    std::erase_if(line, [](u8 letter) { return letter < ' ' && letter != '\t'; });
    entry->second.push_back(line);
  }
  return entry->second;
}

std::string listed(SourceLine line) {
  const std::vector<std::string>& lines = lines_of(*line.file);
  return text(padded(text(line.number), 4), "  ",
              line.number - 1 < lines.size() ? lines[line.number - 1] : "");
}

Spot spot_named(std::string_view name, const std::string* current_file) {
  const std::size_t colon = name.rfind(':');
  const std::string_view last = name.substr(colon + 1);
  if (last.empty() || last.find_first_not_of("-0123456789") != std::string_view::npos) {
    const std::size_t first_colon = name.find(':');
    const bool has_file = name.substr(0, first_colon).find('.') != std::string_view::npos;
    return function_named(has_file ? name.substr(first_colon + 1) : name);
  }
  const std::string* file = colon != std::string_view::npos ? file_named(name.substr(0, colon))
                            : current_file                  ? current_file
                                                            : first_kernel().file;
  const u32 number = Words::whole_number(last, "a line");
  if (number - 1 >= lines_of(*file).size())
    reject(file_name(*file), " has lines 1 to ", lines_of(*file).size(), ".");
  return {{file, number}};
}

SourceLine line_with_code(SourceLine line) {
  std::optional<SourceLine> next;
  for_each_stop([&](const FunctionInfo&, const Point& point) {
    if (point.line.file == line.file && point.line >= line && (!next || point.line < *next))
      next = point.line;
  });
  if (next) return *next;
  reject("There is no device code at ", place_of(line),
         " or after it. The debugger does not stop in host code.");
}

bool is_function_named(const SourceScope& function, std::string_view name) {
  return function.function == name || function.function.starts_with(text(name, "<"));
}

}  // namespace sim::debug
