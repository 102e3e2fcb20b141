// A Report for a terminal.
#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/render.hpp"
#include "report/text_table.hpp"

namespace rankscope {
namespace {

constexpr uint64_t usual_findings = 5;

/// Lines after the first are indented by `indent`.
std::string wrapped(std::string lead, const std::string& text, size_t indent, size_t width) {
  std::string out = std::move(lead);
  size_t column = text_width(out);
  bool at_start = true;
  const std::string safe = printable(text);
  for (const std::string_view word : split(safe, ' ')) {
    if (!at_start && column + 1 + text_width(word) > width) {
      out.append(1, '\n').append(indent, ' ');
      column = indent;
    } else if (!at_start) {
      out += ' ';
      ++column;
    }
    out += word;
    column += text_width(word);
    at_start = false;
  }
  return out + '\n';
}

std::string show_finding(const Finding& finding, size_t number, size_t width) {
  std::string title = finding.title;
  if (finding.seconds) title += ": " + show_seconds(*finding.seconds);
  if (finding.share) title += fmt::format(", {} of all rank time", show_share(*finding.share));
  const std::string lead = fmt::format("{}. ", number);
  const std::string indent(lead.size(), ' ');
  std::string text =
      wrapped(lead, title, lead.size(), width) + wrapped(indent, finding.message, lead.size(), width);
  if (finding.next.empty()) return text;
  // A command is broken only with the shell's own continuation, so that it can be pasted.
  const std::string command = wrapped(indent + "Next: ", finding.next, lead.size() + 8, width - 2);
  for (const char& letter : command) {
    if (letter == '\n' && &letter != &command.back()) text += " \\";
    text += letter;
  }
  return text;
}

std::string show_table(const Table& table, uint64_t limit, size_t width) {
  if (table.size() == 0)
    return wrapped("", table.title + ": " + (table.when_empty.empty() ? "none" : table.when_empty), 2, width);
  std::string text = wrapped("", table.title, 0, width);
  if (!table.as_sentences) text += text_table(table, limit, width);
  for (size_t row = 0; table.as_sentences && row < std::min(table.size(), limit); ++row)
    text += wrapped("  ", std::get<std::string>(table.rows[row].back().value), 6, width);
  if (table.size() > limit)
    text += fmt::format("  ... and {} more; --limit 0 shows all\n",
                        show_count(static_cast<int64_t>(table.size() - limit)));
  return text;
}

}  // namespace

std::string printable_lines(std::string_view text, std::string_view indent) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string shown;
  for (const std::string_view part : split(text, '\n')) {
    std::string line(part);
    if (line.ends_with('\r')) line.pop_back();
    std::ranges::replace(line, '\t', ' ');
    shown.append(line.empty() ? "" : indent).append(printable(line)).append(1, '\n');
  }
  return shown;
}

void render_text(const Report& report, const RenderOptions& options, const Sink& sink) {
  const auto limit_or = [&](uint64_t usual) {
    return options.limit == 0 ? UINT64_MAX : options.limit.value_or(usual);
  };
  if (options.table)
    return sink(show_table(report.table(*options.table), limit_or(Table().rows_in_text), options.width));
  const char* separator = "";
  const auto paragraph = [&](const std::string& text) {
    if (!text.empty()) sink(std::exchange(separator, "\n") + text);
  };
  std::string summary;
  for (const std::string& sentence : report.summary) summary += wrapped("", sentence, 0, options.width);
  paragraph(summary);
  uint64_t count = 0;
  for (const Finding& finding : report.findings)
    if (!finding.part_of && ++count <= limit_or(usual_findings))
      paragraph(show_finding(finding, count, options.width));
  if (count > limit_or(usual_findings))
    paragraph(fmt::format("... and {} more; --limit 0 shows all\n", count - limit_or(usual_findings)));
  for (const Table& table : report.tables)
    if (table.in_text && (table.size() > 0 || !table.when_empty.empty()))
      paragraph(show_table(table, limit_or(table.rows_in_text), options.width));
  for (const Listing& listing : report.listings)
    paragraph(wrapped("", listing.title, 0, options.width) + printable_lines(listing.text, "  "));
}

}  // namespace rankscope
