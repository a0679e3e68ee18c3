#include "sim/debugger/sections.hpp"

#include "ptx/lexer.hpp"
#include "ptx/text.hpp"

namespace sim::debug {
namespace {

class Assembler {
 public:
  explicit Assembler(const ptx::Unit& unit) {
    for (std::size_t index = 0; index < unit.functions.size(); ++index) {
      for (const ptx::Scope& scope : unit.functions[index].scopes) {
        if (scope.is_inlined) continue;
        for (const auto& [label, statement] : scope.labels)
          addresses_[label] = CodeAddress::of(index, statement);
      }
    }
  }

  std::vector<u8> assemble(std::string_view body) {
    std::vector<u8> bytes;
    for (ptx::Lexer in(body); !in.at(Kind::End);) {
      if (in.at(Kind::Name)) {
        addresses_[in.take().text] = bytes.size();
        in.expect(':');
        continue;
      }
      const auto type = type_named(in.expect(Kind::Directive, "a data directive"));
      if (!type || type->bytes > sizeof(u64)) in.fail("a type of data");
      do {
        const u64 value = sum(in);
        for (u32 bit = 0; bit < type->bits(); bit += 8)
          bytes.push_back(static_cast<u8>(value >> bit));
      } while (in.accept(','));
    }
    return bytes;
  }

  std::vector<std::string> symbols;

 private:
  using Kind = ptx::Token::Kind;

  u64 sum(ptx::Lexer& in) {
    u64 value = term(in);
    while (in.at('+') || in.at('-')) value += in.take().text == "+" ? term(in) : -term(in);
    return value;
  }

  u64 term(ptx::Lexer& in) {
    if (in.at(Kind::Directive)) {  // The start of a section.
      in.take();
      return 0;
    }
    if (!in.at(Kind::Name)) return in.literal().bits;
    const auto [entry, added] = addresses_.try_emplace(in.take().text, symbols.size());
    if (added) symbols.emplace_back(entry->first);
    return entry->second;
  }

  std::unordered_map<std::string_view, u64> addresses_;
};

}  // namespace

Sections assemble_sections(const ptx::Unit& unit) {
  Assembler assembler(unit);
  Sections sections;
  // The last refers to labels in the others. Lines come from the .loc directives.
  for (const char* name : {"debug_str", "debug_loc", "debug_abbrev", "debug_info"}) {
    if (const auto found = unit.sections.find(name); found != unit.sections.end())
      sections.all.push_back({text(".", name), assembler.assemble(found->second)});
  }
  sections.symbols = std::move(assembler.symbols);
  return sections;
}

}  // namespace sim::debug
