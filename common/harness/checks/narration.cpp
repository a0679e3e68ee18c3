#include "harness/checks/narration.hpp"

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "harness/session.hpp"

namespace kernelcraft {

void narrate(const Event& event) {
  if (event.type == Event::Type::calling && session().answer)
    show(fmt::format("[The test calls your answer with {}]\n", event.text));
  if (event.type == Event::Type::broken || event.type == Event::Type::leaked) notify(event.text);
  if (event.type != Event::Type::finished) return;
  for (const Check& check : event.checks) {
    // What unoptimised code costs says nothing about the answer.
    if (check.kind == Kind::efficiency || check.kind == Kind::speed) continue;
    if (check.status == Status::failed) {
      // The debugger has stopped at each finding already.
      const std::string why = check.name == kSimulatedSafety ? "" : indented(check.message, 2);
      show(fmt::format("[The check \"{}\" fails]\n{}", check.name, why));
    } else if (check.status == Status::passed && check.name == session().plan.only_case) {
      show(fmt::format("[The case \"{}\" passes]\n", check.name));
    }
  }
}

}  // namespace kernelcraft
