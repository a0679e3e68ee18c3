#include <algorithm>
#include <charconv>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace sim::ptx {
namespace {

using Kind = Token::Kind;

constexpr u64 kMaxVariableBytes = u64{1} << 40;
constexpr int kMaxScopeDepth = 64;

class Parser {
 public:
  explicit Parser(std::string_view source) : in_(source) {}

  Unit unit() {
    while (!in_.at(Kind::End)) top_level();
    return std::move(unit_);
  }

 private:
  std::string_view name() { return in_.expect(Kind::Name, "a name"); }
  bool at_variable() const { return in_.at(Kind::Directive) && space_named(in_.peek().text); }

  void top_level() {
    if (in_.accept_directive("version")) {
      in_.take();
    } else if (in_.accept_directive("address_size")) {
      if (in_.peek().text != "64") in_.fail("an address size of 64");
      in_.take();
    } else if (in_.accept_directive("target")) {
      target();
    } else if (in_.accept_directive("file")) {
      const u32 index = in_.small_integer();
      unit_.files[index] = in_.expect(Kind::String, "a file name");
      while (in_.accept(',')) in_.take();
    } else if (in_.accept_directive("section")) {
      section();
    } else if (in_.accept_directive("pragma") || in_.accept_directive("alias")) {
      in_.skip_past(';');
    } else {
      definition();
    }
  }

  void target() {
    do {
      const std::string_view word = name();
      unit_.is_debuggable |= word == "debug";
      if (word.starts_with("sm_")) {
        std::from_chars(word.data() + 3, word.data() + word.size(), unit_.architecture);
        unit_.is_specific = word.ends_with('a');
      }
    } while (in_.accept(','));
  }

  void section() {
    const std::string_view title = in_.take().text;
    const std::string_view::iterator start = in_.peek().text.end();
    in_.expect('{');
    while (!in_.at('}') && !in_.at(Kind::End)) in_.take();
    unit_.sections[title] = {start, in_.peek().text.begin()};
    in_.expect('}');
  }

  void definition() {
    Linkage linkage = Linkage::Internal;
    if (in_.accept_directive("visible")) linkage = Linkage::Visible;
    if (in_.accept_directive("weak") || in_.accept_directive("common")) linkage = Linkage::Weak;
    if (in_.accept_directive("extern")) linkage = Linkage::External;
    if (at_variable()) return variables(unit_.variables, linkage);

    Function function;
    function.linkage = linkage;
    function.is_kernel = in_.accept_directive("entry");
    if (!function.is_kernel && !in_.accept_directive("func")) in_.fail("a declaration");
    function.result_count = parameters(function);
    function.name = name();
    function.parameter_count = parameters(function);
    function_attributes(function);
    if (in_.accept(';')) return;

    function.scopes.emplace_back();
    publish_variables(function, 0, 0);
    latest_location_.clear();
    in_.expect('{');
    body(function, 0, 0);
    unit_.functions.push_back(std::move(function));
  }

  u32 parameters(Function& function) {
    if (!in_.accept('(') || in_.accept(')')) return 0;
    u32 count = 0;
    do {
      function.variables.push_back(declarator(variable_attributes()));
      ++count;
    } while (in_.accept(','));
    in_.expect(')');
    return count;
  }

  void function_attributes(Function& function) {
    while (in_.at(Kind::Directive)) {
      const std::string_view attribute = in_.take().text;
      if (attribute == "pragma") in_.skip_past(';');
      Dim3 shape;
      for (u32* length : {&shape.x, &shape.y, &shape.z}) {
        if (in_.at(Kind::Number)) *length = in_.small_integer();
        in_.accept(',');
      }
      if (attribute == "maxntid") function.max_threads = shape.volume();
      if (attribute == "reqntid") function.required_threads = shape.volume();
      if (attribute == "reqnctapercluster") function.required_cluster = shape;
      if (attribute == "explicitcluster") function.needs_cluster = true;
      if (attribute == "maxclusterrank") function.max_cluster_blocks = shape.x;
    }
  }

  Variable variable_attributes() {
    if (!at_variable()) in_.fail("a state space");
    Variable variable;
    variable.space = *space_named(in_.take().text);
    u32 width = 1;
    bool describes_pointee = false;
    while (in_.at(Kind::Directive)) {
      const std::string_view word = in_.take().text;
      if (const auto type = type_named(word)) {
        variable.type = *type;
      } else if (word == "align") {
        const u32 alignment = in_.small_integer();
        if (!std::has_single_bit(alignment)) in_.fail("an alignment that is a power of two");
        if (!describes_pointee) variable.alignment = alignment;
      } else if (word == "attribute") {
        in_.expect('(');
        variable.managed = in_.accept_directive("managed");
        in_.skip_past(')');
      } else if (word == "v2" || word == "v4") {
        width = word == "v2" ? 2 : 4;
      } else if (word == "ptr") {
        describes_pointee = true;
      }
    }
    if (variable.type.bytes == 0) in_.fail("a type");
    variable.bytes = variable.type.bytes * width;
    variable.alignment = std::max(variable.alignment, static_cast<u32>(variable.bytes));
    return variable;
  }

  Variable declarator(Variable variable) {
    variable.name = name();
    if (in_.accept('<')) {
      variable.numbered = in_.small_integer();
      in_.expect('>');
    }
    while (in_.accept('[')) {
      const u128 bytes = u128{variable.bytes} * (in_.at(']') ? 0 : in_.literal().bits);
      if (bytes > kMaxVariableBytes) in_.fail("an array of at most 2^40 bytes");
      variable.bytes = static_cast<u64>(bytes);
      in_.expect(']');
    }
    if (in_.accept('=')) {
      const bool braced = in_.accept('{');
      do {
        variable.initializers.push_back(initializer());
      } while (braced && in_.accept(','));
      if (braced) in_.expect('}');
      variable.bytes =
          std::max<u64>(variable.bytes, variable.initializers.size() * variable.type.bytes);
    }
    return variable;
  }

  Initializer initializer() {
    Initializer result;
    if (!in_.at(Kind::Name)) {
      result.literal = in_.literal();
      if (!in_.accept('(')) return result;
      result.mask = result.literal.bits;
    }
    result.symbol = name();
    if (result.symbol == "generic" && in_.accept('(')) {
      result.symbol = name();
      in_.expect(')');
    }
    result.literal = offset();
    if (result.mask != 0) in_.expect(')');
    return result;
  }

  void variables(std::vector<Variable>& into, Linkage linkage) {
    Variable common = variable_attributes();
    common.linkage = linkage;
    do {
      into.push_back(declarator(common));
    } while (in_.accept(','));
    in_.expect(';');
  }

  static void publish_variables(Function& function, u32 scope, std::size_t first) {
    for (auto index = static_cast<u32>(first); index < function.variables.size(); ++index) {
      function.scopes[scope].variables[function.variables[index].name] = index;
    }
  }

  void body(Function& function, u32 scope, int depth) {
    if (depth > kMaxScopeDepth) in_.fail("the end of deeply nested braces");
    while (!in_.accept('}')) {
      if (in_.accept(';')) continue;
      if (in_.accept('{')) {
        function.scopes.emplace_back().parent = static_cast<int>(scope);
        body(function, static_cast<u32>(function.scopes.size() - 1), depth + 1);
      } else if (in_.accept_directive("loc")) {
        location(function);
      } else if (in_.accept_directive("pragma")) {
        in_.skip_past(';');
      } else if (at_variable()) {
        const std::size_t first = function.variables.size();
        variables(function.variables, Linkage::Internal);
        publish_variables(function, scope, first);
      } else {
        label_or_statement(function, scope);
      }
    }
  }

  Position position() { return {in_.small_integer(), in_.small_integer(), in_.small_integer()}; }

  void location(Function& function) {
    Location location{position()};
    while (in_.accept(',')) {
      if (name() == "inlined_at") {
        // The caller is named by position only. Its latest .loc tells where it was inlined in turn.
        const Position caller = position();
        if (!latest_location_.contains(caller)) add_location(function, {caller});
        location.inlined_at = latest_location_[caller];
      } else {
        name();
        offset();
      }
    }
    add_location(function, location);
  }

  void add_location(Function& function, const Location& location) {
    latest_location_[location.position] = static_cast<int>(function.locations.size());
    function.locations.push_back(location);
  }

  void label(Function& function, u32 scope, std::string_view label) {
    if (in_.accept_directive("branchtargets")) {
      do {
        function.scopes[scope].branch_tables[label].push_back(name());
      } while (in_.accept(','));
    } else if (in_.accept_directive("callprototype") || in_.accept_directive("calltargets")) {
      in_.skip_past(';');
    } else {
      function.scopes[scope].labels[label] = static_cast<u32>(function.statements.size());
    }
  }

  void label_or_statement(Function& function, u32 scope) {
    Statement statement;
    if (in_.accept('@')) {
      statement.guard_negated = in_.accept('!');
      statement.guard = name();
    }
    const std::string_view word = name();
    if (in_.accept(':')) return label(function, scope, word);

    statement.opcode = word;
    statement.scope = scope;
    statement.location = static_cast<int>(function.locations.size()) - 1;
    while (in_.at(Kind::Directive)) statement.modifiers.push_back(in_.take().text);
    // Operands that are not understood matter only if the statement is ever executed.
    try {
      if (!in_.at(';')) statement.operands = operands(0);
    } catch (const Unsupported&) {
      statement.opcode = {};
    }
    for (; !in_.at(';') && !in_.at(Kind::End); in_.take()) statement.opcode = {};
    statement.source = {word.begin(), in_.peek().text.begin()};
    in_.expect(';');
    function.statements.push_back(std::move(statement));
  }

  std::vector<Operand> operands(int depth) {
    if (depth > 2) in_.fail("a plain operand");
    std::vector<Operand> result;
    do {
      Operand first = operand(depth);
      if (in_.accept('|')) {
        result.emplace_back().kind = Operand::Kind::Pair;
        result.back().items = {std::move(first), operand(depth)};
      } else {
        result.push_back(std::move(first));
      }
    } while (in_.accept(','));
    return result;
  }

  Literal offset() { return in_.accept('+') || in_.at('-') ? in_.literal() : Literal{}; }

  Operand operand(int depth) {
    Operand result;
    if (in_.at('{') || in_.at('(')) {
      const char closer = in_.take().text == "{" ? '}' : ')';
      result.kind = Operand::Kind::List;
      if (!in_.at(closer)) result.items = operands(depth + 1);
      in_.expect(closer);
      return result;
    }
    const bool is_address = in_.accept('[');
    result.negated = in_.accept('!');
    if (in_.at(Kind::Name)) {
      result.kind = Operand::Kind::Name;
      result.name = name();
      if (in_.at(Kind::Directive)) result.component = in_.take().text;
      result.literal = offset();
    } else {
      result.literal = in_.literal();
    }
    if (is_address) {
      result.kind = Operand::Kind::Address;
      if (in_.accept(',')) result.items = operands(depth + 1);
      in_.expect(']');
    }
    return result;
  }

  Lexer in_;
  Unit unit_;
  std::map<Position, int> latest_location_;
};

}  // namespace

Unit parse(std::string_view source) { return Parser(source).unit(); }

}  // namespace sim::ptx
