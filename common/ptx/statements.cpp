#include "ptx/statements.hpp"

#include <algorithm>

#include "ptx/lexer.hpp"

namespace kernelcraft {
namespace {

using sim::ptx::Lexer;
using sim::ptx::Token;

// A token's text leaves out a directive's dot.
const char* start_of(const Token& token) {
  return token.text.data() - (token.kind == Token::Kind::Directive ? 1 : 0);
}

const char* end_of(const Token& token) { return token.text.data() + token.text.size(); }

bool is_call(std::string_view opcode) { return opcode == "call" || opcode == "call.uni"; }

// Inline assembly may put several statements, and braces, on a line.
bool is_at_divider(const Lexer& in) {
  return in.at(Token::Kind::End) || in.at(Token::Kind::String) || in.at(';') || in.at('{') ||
         in.at('}');
}

// The token with the modifiers that follow it at once.
std::string_view take_word(Lexer& in) {
  const Token first = in.take();
  const char* end = end_of(first);
  while (in.at(Token::Kind::Directive) && start_of(in.peek()) == end) end = end_of(in.take());
  return {start_of(first), end};
}

std::string_view take_operands(Lexer& in, std::string_view opcode) {
  const char* const start = start_of(in.peek());
  const char* end = opcode.data() + opcode.size();
  while (!is_at_divider(in)) {
    const char* const next = start_of(in.peek());
    if (!is_call(opcode) && std::find(end, next, '\n') != next) break;
    end = end_of(in.take());
  }
  return end > start ? std::string_view(start, end) : std::string_view();
}

}  // namespace

std::vector<PtxStatement> ptx_statements(std::string_view ptx) {
  std::vector<PtxStatement> statements;
  for (Lexer in(ptx); !in.at(Token::Kind::End);) {
    if (in.accept('@')) {
      in.accept('!');
      in.take();
    } else if (is_at_divider(in)) {
      in.take();
    } else if (!in.accept_directive("visible") && !in.accept_directive("weak")) {
      const std::string_view opcode = take_word(in);
      if (!in.accept(':')) statements.push_back({opcode, take_operands(in, opcode)});
    }
  }
  return statements;
}

std::string_view callee_of(const PtxStatement& statement) {
  if (!is_call(statement.opcode)) return {};
  Lexer in(statement.operands);
  if (in.accept('(')) {  // the result
    while (!in.at(Token::Kind::End) && !in.accept(',')) in.take();
  }
  return in.peek().text;
}

}  // namespace kernelcraft
