// Reports as text, CSV and JSON, with names that come from untrusted traces.
#include "report/render.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/text_table.hpp"
#include "support/answer.hpp"

namespace rankscope::test {
namespace {

std::string rendered(decltype(render_text) render, const Report& report, const RenderOptions& options = {}) {
  std::string text;
  render(report, options, [&](std::string_view piece) { text += piece; });
  return text;
}

Report with_name(const std::string& name) { return {.tables = {{"names", "Names", {{"name"}}, {{name}}}}}; }

TEST(Render, JsonKeepsAnyName) {
  const auto read_back = [](const std::string& name) {
    return nlohmann::json::parse(rendered(render_json, with_name(name)))["tables"]["names"][0]["name"]
        .get<std::string>();
  };
  const std::string hostile = std::string("\"\\\n\x1b[2J\x7f</script>é😀") + '\0';
  EXPECT_EQ(read_back(hostile), hostile);
  EXPECT_EQ(read_back("a\xff-\xed\xa0\x80"), "a\ufffd-\ufffd\ufffd\ufffd");
}

TEST(Render, UnknownValuesAreNullOrEmpty) {
  const Report report{.tables = {{"t",
                                  "T",
                                  {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}},
                                  {{Cell(), std::nan(""), -0.5, true, std::vector{1, 2}}}}}};
  EXPECT_PRED2(contains, rendered(render_json, report),
               R"({"a": null, "b": null, "c": -0.5, "d": true, "e": [1, 2]})");
  EXPECT_EQ(rendered(render_csv, report), "a,b,c,d,e\n,,-0.5,true,1 2\n");
}

TEST(Render, CsvQuotesAndDefusesFormulas) {
  EXPECT_EQ(rendered(render_csv, with_name("f(a, \"b\")")), "name\n\"f(a, \"\"b\"\")\"\n");
  for (const std::string formula : {"=1+1", "+1", "-1", "@x", " =1"})
    EXPECT_EQ(rendered(render_csv, with_name(formula)), "name\n'" + formula + "\n");
  EXPECT_EQ(std::ranges::count(rendered(render_csv, with_name("a\nb")), '\n'), 2);
}

TEST(Render, TextCannotSteerATerminal) {
  const std::string name = "a\x1b[2J\r\a\u009b\xff-z";
  Report report = with_name(name);
  report.summary = {name};
  report.tables[0].title = report.tables[0].fields[0].name = name;
  report.findings = {{.title = name, .message = name, .next = name}};
  const std::string text = rendered(render_text, report);
  for (const char* control : {"\x1b", "\r", "\a", "\u009b", "\xff"}) EXPECT_FALSE(contains(text, control));
  EXPECT_PRED2(contains, text, "-z");
}

TEST(Render, TextAlignsNumbersRightAndNamesLeft) {
  const Table table{"t",
                    "T",
                    {{"name"}, {"calls", Unit::count}, {"total_s", Unit::seconds}},
                    {{"é", 12'345, 1.5}, {"longer", 7, 0.0041}}};
  EXPECT_EQ(text_table(table, 10, 80),
            "  name     calls    total\n"
            "  é       12,345   1.50 s\n"
            "  longer       7  4.10 ms\n");
}

TEST(Render, TextFitsEveryWidth) {
  std::string name = "begin";
  std::string sentence;
  for (int i = 0; i < 60; ++i) {
    name += "é_";
    sentence += "several words ";
  }
  const Report report{.summary = {sentence},
                      .tables = {{"t",
                                  "T",
                                  {{"name"}, {"spare", Unit::plain, 1}, {"n", Unit::count}},
                                  {{name + "end", name, 1'234'567}}}},
                      .findings = {{.title = "Title", .message = sentence, .next = sentence}}};
  for (size_t width = 40; width <= 130; ++width) {
    const std::string text = rendered(render_text, report, {.width = width});
    for (const std::string_view line : split(text, '\n')) ASSERT_LE(text_width(line), width) << line;
    ASSERT_EQ(valid_utf8(text), text);
    for (const char* kept : {"begin", "end", "1,234,567"}) ASSERT_PRED2(contains, text, kept);
  }
}

TEST(Render, OnlyTextIsShortened) {
  const Report report{.tables = {{"t", "T", {{"n"}}, std::vector<Row>(25, Row{1})}}};
  EXPECT_PRED2(contains, rendered(render_text, report), "and 5 more");
  EXPECT_EQ(std::ranges::count(rendered(render_csv, report), '\n'), 26);
  EXPECT_EQ(nlohmann::json::parse(rendered(render_json, report))["tables"]["t"].size(), 25U);
}

TEST(Render, AnUnknownTableGetsTheChoices) {
  EXPECT_PRED2(contains, error_of([] { rendered(render_csv, with_name("x"), {.table = "other"}); }), "names");
}

}  // namespace
}  // namespace rankscope::test
