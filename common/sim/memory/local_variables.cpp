#include "sim/memory/local_variables.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "ptx/text.hpp"

namespace sim {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool is_in_word(char letter) { return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_'; }

/// The identifier that ends the text.
std::string_view last_word_of(std::string_view code) {
  std::size_t start = code.size();
  while (start > 0 && is_in_word(code[start - 1])) --start;
  return code.substr(start);
}

/// nvcc puts its own prefix before most names.
std::string_view as_the_source_has_it(std::string_view name) {
  constexpr std::string_view kEndOfPrefix = "_const_";
  const std::size_t end =
      name.starts_with("__cuda_local_var_") ? name.find(kEndOfPrefix) : kNowhere;
  return end == kNowhere ? name : name.substr(end + kEndOfPrefix.size());
}

enum class Mention : u8 { Reads, Updates, MaySet };

/// What a statement does with the variable, whose name stands between `before` and `after`.
Mention classify(const LocalVariable& variable, std::string_view name, std::string_view before,
                 std::string_view after) {
  std::size_t subscripts = 0;
  for (int brackets = 0; !after.empty(); after.remove_prefix(1)) {
    if (after[0] == '[') subscripts += brackets++ == 0;
    if (after[0] == ']' && brackets-- == 0) break;
    if (brackets > 0 || after[0] == ']' || after[0] == ')' || after[0] == ' ') continue;
    if (after[0] != '.') break;
    // Any other member than that of a vector type may be an array, which is passed as a pointer.
    if (after.size() < 3 || !std::strchr("xyzw", after[1]) || is_in_word(after[2]))
      return Mention::MaySet;
    after.remove_prefix(1);
  }
  before = before.substr(0, before.find_last_not_of("( ") + 1);
  // A quote ends the constraint of an operand of asm.
  if (subscripts != variable.dimensions || before.ends_with('&') || before.ends_with('"'))
    return Mention::MaySet;
  for (const char* step : {"++", "--"}) {
    if (before.ends_with(step) || after.starts_with(step)) return Mention::Updates;
  }
  if (after.size() < 2) return Mention::Reads;
  if (after[1] == '=' && std::strchr("+-*/|&^", after[0])) return Mention::Updates;
  if (after[0] != '=' || after[1] == '=') return Mention::Reads;
  // Only a whole statement such as "sum = sum + x;" is sure to read before it writes.
  const std::string_view value = after.substr(0, after.find(';'));
  const std::size_t again = value.find(name);
  // In "x = cell.x;" the second is a member.
  const bool reads_itself = again != kNowhere && !is_in_word(value[again - 1]) &&
                            !std::strchr(".>", value[again - 1]) &&
                            !is_in_word(after[std::min(again + name.size(), after.size() - 1)]);
  const bool is_plain =
      before.empty() && value.find(" , ") == kNowhere && value.find('?') == kNowhere;
  return reads_itself && is_plain ? Mention::Updates : Mention::MaySet;
}

}  // namespace

/// nvcc writes one declaration or statement on each line.
class LocalVariables::Reader {
 public:
  Reader(LocalVariables& all, const std::filesystem::path& folder) : all_(all), folder_(folder) {}

  void read(std::string_view line) {
    if (line.starts_with("# ")) return move_to(line);
    if (line.starts_with("__global__ ") || line.starts_with("___device__(")) {
      begin_function(line);
    } else if (function_ && !declare(line)) {
      note_mentions(line);
      just_declared_ = nullptr;
    }
    ++site_.line;
  }

 private:
  void move_to(std::string_view marker) {
    site_.line = static_cast<u32>(std::strtoul(marker.data() + 2, nullptr, 10));
    const std::size_t quote = marker.find('"');
    if (quote != kNowhere) site_.file = marker.substr(quote + 1, marker.rfind('"') - quote - 1);
  }

  void begin_function(std::string_view head) {
    in_scope_.clear();
    function_ = nullptr;
    if (head.ends_with(';')) return;
    const std::string name(last_word_of(head.substr(0, head.rfind('('))));
    const auto [entry, is_new] = all_.functions_.try_emplace(name);
    if (is_new) function_ = &entry->second;
    if (is_new && head.starts_with("__global__")) all_.kernels_.emplace(readable_name(name), name);
  }

  bool declare(std::string_view line) {
    const bool is_declaration = (line.starts_with(' ') || line.starts_with("{  ")) &&
                                line.ends_with(';') && line.find_first_of("=(") == kNowhere;
    if (!is_declaration) return false;
    const std::string_view name = last_word_of(line.substr(0, line.find_first_of("[;")));
    in_scope_.erase(std::string(name));
    const bool is_users = site_.file.find("/include/") == kNowhere && !name.starts_with("__T");
    if (!is_users || line.find("static ") != kNowhere || line.find("extern ") != kNowhere)
      return true;
    just_declared_ = in_scope_[std::string(name)] = &function_->variables.emplace_back(
        LocalVariable{.name = std::string(as_the_source_has_it(name)),
                      .declared = {(folder_ / site_.file).lexically_normal(), site_.line},
                      .dimensions = static_cast<std::size_t>(std::ranges::count(line, '[')),
                      .is_fragment = line.find("wmma8fragment") != kNowhere});
    return true;
  }

  void note_mentions(std::string_view line) {
    for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
      for (end = start; end < line.size() && is_in_word(line[end]);) ++end;
      const std::string_view word = line.substr(start, end - start);
      if (word.starts_with("_Z")) function_->mentions.emplace(word);
      const auto found = word.empty() ? in_scope_.end() : in_scope_.find(word);
      if (found == in_scope_.end() || (start > 0 && std::strchr(".>", line[start - 1]))) continue;
      LocalVariable& variable = *found->second;
      const Mention mention = classify(variable, word, line.substr(0, start), line.substr(end));
      const bool is_assignment = line.find_first_not_of('(') == start;
      // Several variables may be declared before the first is given its value.
      variable.has_initializer |=
          mention == Mention::MaySet && is_assignment &&
          (&variable == just_declared_ || site_.line == variable.declared.line) &&
          variable.lines.empty() && !is_in_branch_;
      variable.may_be_set |= mention == Mention::MaySet;
      if (mention == Mention::Updates && variable.first_update == 0)
        variable.first_update = site_.line;
      variable.lines.insert(site_.line);
    }
    is_in_branch_ = line.starts_with("if ");
  }

  LocalVariables& all_;
  const std::filesystem::path& folder_;
  Site site_;
  Function* function_ = nullptr;
  std::map<std::string, LocalVariable*, std::less<>> in_scope_;
  const LocalVariable* just_declared_ = nullptr;
  bool is_in_branch_ = false;
};

/// Without iostreams, whose locales clash between the program's C++ library and the simulator's.
LocalVariables::LocalVariables(const std::filesystem::path& folder) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    std::FILE* const file =
        entry.path().extension() == ".gpu" ? std::fopen(entry.path().c_str(), "r") : nullptr;
    if (!file) continue;
    Reader reader(*this, folder);
    char* line = nullptr;
    for (std::size_t room = 0; getline(&line, &room, file) > 0;) {
      const std::string_view whole = line;
      reader.read(whole.substr(0, whole.find_last_not_of(" \n") + 1));
    }
    std::free(line);
    std::fclose(file);
  }
}

const std::vector<const LocalVariable*>& LocalVariables::never_set_in(const std::string& kernel) {
  const auto [entry, is_new] = never_set_.try_emplace(kernel);
  std::vector<const LocalVariable*>& found = entry->second;
  // Overloads have one readable name, and only one of them may be the kernel that runs.
  if (!is_new || kernels_.count(kernel) != 1) return found;
  std::set<std::string_view> seen;
  for (std::vector<std::string_view> open{kernels_.find(kernel)->second}; !open.empty();) {
    const auto function = functions_.find(open.back());
    open.pop_back();
    if (function == functions_.end() || !seen.insert(function->first).second) continue;
    open.insert(open.end(), function->second.mentions.begin(), function->second.mentions.end());
    for (const LocalVariable& variable : function->second.variables) {
      if (variable.first_update != 0 && !variable.may_be_set) found.push_back(&variable);
    }
  }
  return found;
}

std::vector<const LocalVariable*> LocalVariables::suspects_at(const Site& site) const {
  const std::filesystem::path file = std::filesystem::path(site.file).filename();
  std::vector<const LocalVariable*> used, first_used;
  for (const auto& [name, function] : functions_) {
    for (const LocalVariable& variable : function.variables) {
      if (variable.has_initializer || !variable.lines.contains(site.line) ||
          std::filesystem::path(variable.declared.file).filename() != file)
        continue;
      // Each instance of a template has its own.
      const auto is_same = [&](const LocalVariable* other) {
        return other->name == variable.name && other->declared == variable.declared;
      };
      if (std::ranges::any_of(used, is_same)) continue;
      used.push_back(&variable);
      if (*variable.lines.begin() == site.line) first_used.push_back(&variable);
    }
  }
  return first_used.empty() ? used : first_used;
}

}  // namespace sim
