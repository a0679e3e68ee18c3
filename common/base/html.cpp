#include "base/html.hpp"

#include <fmt/format.h>

#include "base/markup.hpp"

namespace kernelcraft {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";

std::string spelt(const Attributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes)
    text += fmt::format(" {}=\"{}\"", name, markup(value));
  return text;
}

Html row_of(const char* cell_tag, const std::vector<Html>& cells) {
  Html row;
  for (const Html& cell : cells) row += Html::element(cell_tag, cell);
  return Html::element("tr", row) += "\n";
}

}  // namespace

Attribute::Attribute(const char* key, double number)
    : name(key), value(fmt::format("{:.5g}", number)) {}

Html::Html(std::string_view text) : markup_(markup(text)) {}

Html Html::element(const char* tag, const Html& content, const Attributes& attributes) {
  Html html;
  html.markup_ = fmt::format("<{0}{1}>{2}</{0}>", tag, spelt(attributes), content.markup_);
  return html;
}

Html Html::leaf(const char* tag, const Attributes& attributes) {
  Html html;
  html.markup_ = fmt::format("<{}{}/>", tag, spelt(attributes));
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

std::string Html::as_page(std::string_view title, std::string_view style_sheet) const {
  return fmt::format("{}<style>{}</style>\n<title>{}</title>\n{}\n</html>\n", kHead, style_sheet,
                     markup(title), markup_);
}

Html html_table(const std::vector<Html>& headings, const HtmlRows& rows) {
  Html table = row_of("th", headings);
  for (const std::vector<Html>& row : rows) table += row_of("td", row);
  return Html::element("table", table);
}

}  // namespace kernelcraft
