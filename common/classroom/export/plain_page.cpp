#include "classroom/export/plain_page.hpp"

namespace kernelcraft::returns {
namespace {

constexpr std::string_view kStyle = R"(
  :root { color-scheme: light dark; --ink: #1f2933; --paper: #fbfcfd; --shade: #eef1f4; --rule: #cbd2d9; --accent: #1565c0; --bad: #b3261e; }
  @media (prefers-color-scheme: dark) {
    :root { --ink: #e1e6eb; --paper: #15191e; --shade: #222831; --rule: #3b4450; --accent: #7db7f5; --bad: #ff9c94; }
  }
  body { font: 16px/1.5 sans-serif; color: var(--ink); background: var(--paper); max-width: 62em; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
  h1 { line-height: 1.2; }
  p { white-space: pre-line; }
  pre { font-size: 0.875em; background: var(--shade); padding: 1em; white-space: pre-wrap; overflow-wrap: anywhere; }
  a { color: var(--accent); }
  table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1em 0; }
  th, td { text-align: left; vertical-align: top; padding: 0.25em 1.5em 0.25em 0; border-bottom: 1px solid var(--rule); }
  tr > :last-child { padding-right: 0; }
  .unbroken, .marks td + td { white-space: nowrap; }
  .name { display: inline-block; width: max-content; max-width: min(20em, 30vw); }
  .pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1em; }
  .pair > div { min-width: 0; }
  .pair pre { white-space: pre; overflow: auto; max-height: 40em; }
  .failed { color: var(--bad); }
  .bar { height: 1.4em; width: calc(var(--share) * min(25em, 25vw)); background: var(--accent); }
  .marks { font-size: 0.875em; }
  .marks th, .marks td { padding-right: 1em; }
  .marks tr > :first-child { position: sticky; left: 0; background: var(--paper); }
  @media (max-width: 36em) {
    body { font-size: 14px; margin: 1em auto; }
    th, td { padding-right: 0.75em; }
  }
)";

}  // namespace

Html unbroken(std::string_view text) {
  return Html::element("span", text, {{"class", "unbroken"}});
}

bool has_failed(const Mark& mark) {
  return mark.state == Mark::State::graded && mark.result->first_failure() != nullptr;
}

Html marked_if_failed(const Mark& mark, const Html& content) {
  return has_failed(mark) && !mark.overridden
             ? Html::element("span", content, {{"class", "failed"}})
             : content;
}

std::string plain_page(std::string_view title, const Html& content) {
  return (Html::element("h1", title) + content).as_page(title, kStyle);
}

}  // namespace kernelcraft::returns
