// The options of `report`, and --html, which writes it as one page with pictures.
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "features/report/feature.hpp"
#include "features/report/kept.hpp"
#include "features/report/pictures.hpp"
#include "report/text_table.hpp"

namespace rankscope {
namespace {

constexpr std::string_view opening = R"(<!doctype html><meta name="generator" content="rankscope">)";

constexpr std::string_view head = R"(<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; overflow-wrap: anywhere } h2 { font-size: 1.15rem; margin-top: 2rem }
li { margin-bottom: .8rem } figure { margin: 0 } figcaption, .next { font-size: .85rem; opacity: .85 }
pre { font-size: .8rem; overflow-x: auto } svg text { font-size: 11px; fill: currentColor }
.warning { border-left: 4px solid #e69f00; padding-left: .6rem }
</style>)";

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : text)
    safe += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return safe;
}

std::string prose(const std::string& text) { return escaped(printable(text)); }

std::string findings_list(const std::vector<Finding>& findings) {
  std::string items;
  for (const Finding& finding : findings) {
    if (finding.part_of) continue;
    const std::string cost = finding.seconds && finding.share
                                 ? fmt::format(": {}, {} of all rank time", show_seconds(*finding.seconds),
                                               show_share(*finding.share))
                                 : "";
    items += fmt::format("<li><b>{}{}</b><br>{}", prose(finding.title), cost, prose(finding.message));
    if (!finding.next.empty())
      items += fmt::format(R"(<br><span class="next">Next: <code>{}</code></span>)", prose(finding.next));
  }
  return items.empty() ? "" : "<h2>Findings</h2><ol>" + items + "</ol>";
}

std::string page_of(const Run& run, const Report& report) {
  std::string page = fmt::format("{0}{1}<title>{2}</title><h1>{2}</h1><p>", opening, head, prose(run.name));
  for (const std::string& sentence : report.summary) page += prose(sentence) + "<br>";
  for (const std::string& warning : run.trace.warnings)
    page += R"(<p class="warning">)" + prose(capitalised(warning));
  const auto& scene = run.engine.get<Scene>();
  page += findings_list(report.findings) + timeline_figure(scene, run.selection) +
          matrix_figure(scene, run.selection);
  constexpr size_t width = 125;
  for (const Table& table : report.tables)
    if (table.in_text && table.size() > 0)
      page += fmt::format("<h2>{}</h2><pre>{}</pre>", prose(table.title),
                          escaped(text_table(table, table.rows_in_text, width)));
  if (!run.trace.properties.empty()) page += "<h2>The run</h2><p>";
  for (const auto& [name, value] : run.trace.properties)
    page += fmt::format("{}: <code>{}</code><br>", prose(name), prose(value));
  return page + "\n";
}

/// An earlier page may be replaced, and nothing else.
void check_free(const Path& path) {
  if (!exists(path)) return;
  std::string start(opening.size(), '\0');
  const bool is_empty_file = is_regular_file(path) && file_size(path) == 0;
  if (is_regular_file(path)) std::ifstream(path).read(start.data(), std::ssize(start));
  if (start != opening && !is_empty_file)
    throw Error("{}: exists and is not a page of rankscope's; choose another name", path.string());
}

Report analyse_and_draw(const Request& request) {
  const auto path = request.arguments.text("html");
  if (path) check_free(*path);
  Report report = kept_report(request, make_report);
  if (path) write_file(*path, page_of(request.run(), report));
  return report;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .help = "Where the time went, and what to look at next",
          .analyse = analyse_and_draw,
          .options = {{"gains", "", "Predict by replay what fixing each top finding would gain"},
                      {.name = "html",
                       .value_name = "FILE",
                       .help = "Also write the report as one page with pictures",
                       .writes_file = true}},
          .is_shared = true};
}

}  // namespace rankscope
