#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

struct Attribute {
  Attribute(const char* key, std::string_view text) : name(key), value(text) {}
  Attribute(const char* key, double number);

  const char* name;
  std::string value;
};

using Attributes = std::vector<Attribute>;

// A piece of a page, which may be SVG. Text can only become one by being escaped.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html element(const char* tag, const Html& content, const Attributes& attributes = {});

  // An element that has no end tag, such as <img>.
  static Html leaf(const char* tag, const Attributes& attributes);

  bool empty() const { return markup_.empty(); }
  Html& operator+=(const Html& more);
  friend Html operator+(Html first, const Html& second) { return first += second; }

  // A whole page that may load no other file, and run no script.
  std::string as_page(std::string_view title, std::string_view style_sheet) const;

 private:
  std::string markup_;
};

using HtmlRows = std::vector<std::vector<Html>>;
Html html_table(const std::vector<Html>& headings, const HtmlRows& rows);

}  // namespace kernelcraft
