// The page of `./course report`, as a browser shows it.

#include "browser.hpp"
#include "made_up.hpp"

namespace kernelcraft {
namespace {

struct Reader : Browser {
  Reader() { open(page_of(made_up_history())); }

  std::string text_in(const std::string& selector) {
    return value_of("[...document.querySelectorAll('" + selector +
                    "')].map(each => each.textContent).join('|')");
  }
  int count_of(const std::string& selector) {
    return value_of("document.querySelectorAll('" + selector + "').length");
  }
  bool is_dark() {
    return value_of("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128");
  }
  void prefer(const char* scheme) {
    call("Emulation.setEmulatedMedia",
         {{"features", {{{"name", "prefers-color-scheme"}, {"value", scheme}}}}});
  }
  std::string tab() {
    press("Tab", 9);
    return value_of("document.activeElement.localName");
  }
};

TEST_CASE_METHOD(Reader, "the report shows attempts, findings and pictures, from one file") {
  CHECK(requests() == 1);
  CHECK(text_in(".tile.measured small") == "gold on a GPU");
  CHECK_THAT(text_in("svg text"), says("baseline 1.00x") && says("pass 2.00x") &&
                                      says("gold 6.00x") && says("CUB DeviceReduce 8.00x"));
  CHECK(count_of("svg .attempt.simulated") == 1);
  CHECK_THAT(text_in(".meter"), says("320 GB/s, 64% of the 500"));

  CHECK(text_in(".noted th") == "2");
  CHECK(text_in(".noted .note") == "reduce.cu:2: a race");
  CHECK(text_in(".noted .chip") == "shared load: 2 passes, 1 would do");
  CHECK(count_of("svg .cell.unwritten") == 2);  // one of them is in the key

  const std::string centre_of =
      "(lane => [...document.querySelectorAll('svg .lane')].find(each => each.textContent == lane)"
      ".getAttribute";
  CHECK(value_of(centre_of + "('x'))(0)") == value_of(centre_of + "('x'))(16)"));
  CHECK(value_of(centre_of + "('y'))(0)") != value_of(centre_of + "('y'))(16)"));
  CHECK(value_of(centre_of + "('y'))(0)") == value_of(centre_of + "('y'))(15)"));
  CHECK(count_of("[aria-label] > svg") == count_of("svg"));
}

TEST_CASE_METHOD(Reader, "the report follows the system's theme, and works by keyboard") {
  prefer("light");
  CHECK_FALSE(is_dark());
  prefer("dark");
  CHECK(is_dark());
  REQUIRE(tab() == "input");
  press("ArrowRight", 39);
  CHECK_FALSE(is_dark());

  REQUIRE(tab() == "a");
  press("Enter", 13);
  CHECK(value_of("document.querySelector(':target').id") == "x-reduce");
  REQUIRE(tab() == "a");  // the lesson
  REQUIRE(tab() == "summary");
  press("Enter", 13);
  CHECK(value_of("document.activeElement.parentElement.open") == true);
}

TEST_CASE_METHOD(Reader, "the report fits a narrow screen") {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", 360}, {"height", 640}, {"deviceScaleFactor", 1}, {"mobile", false}});
  CHECK(value_of("document.documentElement.scrollWidth") <= 360);
}

TEST_CASE_METHOD(Reader, "a learner's text stays text in the report") {
  const std::string text = R"(</code></pre><img src="x"><script>a && "größer"</script>)";
  open(page_of(made_up_history(text)));
  CHECK(count_of("img, script") == 0);
  CHECK_THAT(text_in(".listing code"), says("// " + text));
  CHECK_THAT(text_in(".note"), says(text));
}

}  // namespace
}  // namespace kernelcraft
