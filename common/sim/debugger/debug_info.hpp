// What nvcc -G says about the source of one unit of PTX. Places in the code are numbers of
// statements.
#pragma once

#include <map>

#include "ptx/syntax.hpp"
#include "sim/debugger/data_type.hpp"

namespace sim::debug {

/// Where a variable is, in a stretch of the code.
struct Storage {
  enum class Kind : u8 { Unknown, Register, Memory, Constant };

  Kind kind = Kind::Unknown;
  std::string name;  ///< Of the register, or of the PTX variable that `offset` counts from.
  u64 offset = 0;
  std::vector<u8> constant;
  bool is_listed = false;  ///< One of several, between which the variable moves.
  u32 begin = 0, end = ~u32{0};
};

struct SourceVariable {
  /// Whether it depends on the way that a thread has come where it is, and whether it is set.
  bool moves() const {
    return !storage.empty() && (storage[0].is_listed || storage[0].kind == Storage::Kind::Register);
  }

  std::string name;
  const DataType* type = nullptr;
  u32 line = 0;
  bool is_parameter = false;
  bool is_static = false;  ///< In shared, global or constant memory.
  std::vector<Storage> storage;
  u32 first_storage = 0;  ///< All storage of a function is numbered.
};

struct SourceLine {
  const std::string* file = nullptr;  ///< Equal paths have one address. Null if unknown.
  u32 number = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// A function, a call that was inlined, or a pair of braces.
struct SourceScope {
  std::string function;  ///< Empty for braces.
  const DataType* result = nullptr;
  u32 begin = 0, end = 0;
  SourceLine call;
  std::vector<SourceVariable> variables;
  std::vector<SourceScope> inner;
};

/// From here on, a variable is in one of its storages.
struct Move {
  const SourceVariable* variable;
  u32 storage;
};

/// The moment before a statement.
struct Point {
  SourceLine own_line;
  /// The same, but for inlined code of the toolkit that of the user's call, which may have no code
  /// of its own. The following are about this one.
  SourceLine line;
  bool is_stop = false;      ///< It is the user's code, and comes after the function's prologue.
  bool begins_line = false;  ///< The first such statement of its line.
  const SourceScope* begins_function = nullptr;
  u32 inlined_calls = 0;  ///< That it lies in.
  std::vector<Move> moves;
};

struct FunctionInfo {
  /// Those that hold the statement, outermost first.
  std::vector<const SourceScope*> scopes_at(u32 statement) const;

  SourceScope scope;
  bool is_kernel = false;
  std::vector<Point> points;  ///< One more than there are statements.
  u32 storage_count = 0;
};

struct DebugInfo {
  std::map<std::string, FunctionInfo, std::less<>> functions;  ///< By their names in the PTX.
  std::vector<SourceVariable> statics;                         ///< Those of functions too.
  std::multimap<std::string, std::pair<const DataType*, i64>> enumerators;
};

/// Reads the unit, unless an equal one has been read. Throws Unsupported.
const DebugInfo& debug_info_of(const ptx::Unit& unit);
/// All that have been read.
std::vector<const DebugInfo*> all_debug_info();

/// The path of one of the unit's files, as a SourceLine has it.
const std::string* source_file(const ptx::Unit& unit, u64 number);
/// Fills in all but the points.
void read_dwarf(const ptx::Unit& unit, DebugInfo& info);

}  // namespace sim::debug
