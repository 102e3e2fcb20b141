#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/common/quoting_error.hpp"
#include "features/patterns/feature.hpp"
#include "features/patterns/tables.hpp"

namespace rankscope {
namespace {

using namespace patterns;

/// For work whose errors may quote a pattern's text.
template <class Work>
auto quoting(const Work& work) {
  try {
    return work();
  } catch (const Error& problem) {
    throw QuotingError(problem);
  }
}

void add_summary(const Found& found, Report& report) {
  std::optional<double> share;
  if (found.messages > 0) share = static_cast<double>(found.explained) / static_cast<double>(found.messages);
  Table table{"summary",
              "Summary",
              {{"messages", Unit::count},
               {"explained", Unit::count},
               {"share", Unit::share},
               {"instances", Unit::count},
               {"broken", Unit::count}},
              {{found.messages, found.explained, share, found.whole, found.broken}}};
  table.is_record = true;
  table.in_text = false;
  report.tables.push_back(std::move(table));
  // Rounding must not hide the one message that is left over.
  const double most_shown = found.explained < found.messages ? 0.999 : 1;
  report.summary.insert(
      report.summary.begin(),
      share ? fmt::format("Patterns explain {} of {}, in {}{}.", show_share(std::min(*share, most_shown)),
                          show_count(found.messages, "message"), show_count(found.whole, "instance"),
                          found.broken > 0 ? fmt::format("; {} more broke", show_count(found.broken)) : "")
            : "No point-to-point message is sent in this selection.");
}

void add_suggestions(const Found& found, Report& report) {
  constexpr size_t most_listed = 3;
  Table table{"suggestions",
              "Repeating traffic that no pattern explains",
              {{"name"},
               {"ranks"},
               {"repeats", Unit::count},
               {"messages", Unit::count},
               site_field,
               caller_field,
               {"source", Unit::plain, Field::never_in_text}}};
  const auto is_selected = [&](int rank) { return found.run.selection.has_rank(rank); };
  for (const Suggestion& one : suggest_patterns(found.graph, found.matches)) {
    if (std::ranges::none_of(one.ranks, is_selected)) continue;
    const Location& location = found.run.trace.location_of(one.site);
    table.rows.push_back({one.name, one.ranks, one.repeats, one.messages, site_cell(location),
                          caller_cell(location), one.source});
    if (table.rows.size() > most_listed) continue;
    report.listings.push_back(
        {fmt::format("No pattern explains {} in {} on {}. To name them, keep this for --file:",
                     show_count(one.messages, "message"), show_count(one.repeats, "repeat"),
                     show_ranks(one.ranks)),
         one.source});
  }
  table.in_text = table.rows.size() > most_listed;
  report.tables.push_back(std::move(table));
}

/// A pattern of the user's, or a mistyped value, would otherwise look like something that the run lacks.
void warn_of_idle_patterns(const Found& found, Report& report) {
  const SearchOptions& options = found.plan.options;
  for (const auto* list : {&options.own, &options.expected, &options.others})
    for (const Wanted& wanted : *list) {
      const Pattern& pattern = *wanted.pattern;
      // Of several expected patterns, one may have left its messages to another.
      if (pattern.is_builtin ? wanted.parameters.empty() : list == &options.expected && list->size() > 1)
        continue;
      if (found.matches.has({&pattern})) continue;
      try {
        build_example(wanted);
        if (!pattern.is_builtin)
          report.warnings.push_back(
              fmt::format("pattern '{0}' was not found; --show {0} draws what it looks for", pattern.name));
      } catch (const Error& problem) {
        const std::string_view fault = split(problem.what(), '\n').front();
        report.warnings.push_back(pattern.is_builtin
                                      ? fmt::format("{}; --show {} lists its values", fault, pattern.name)
                                      : fmt::format("pattern '{}' was not found: {}", pattern.name, fault));
      }
    }
}

/// All patterns, or the one of that name, which may fix parameters.
Report describe_library(const Library& library, const std::optional<std::string>& name) {
  const Wanted wanted = name ? parse_wanted(library, *name, "--show") : Wanted();
  Table listed{"library",
               "Patterns",
               {{"name"}, {"title"}, {"replaces"}, {"source", Unit::plain, Field::never_in_text}}};
  listed.rows_in_text = UINT64_MAX;
  for (const Pattern& pattern : library.patterns())
    if (name ? &pattern == wanted.pattern : !pattern.is_part)
      listed.rows.push_back({pattern.name, pattern.title, text_or_null(pattern.replaces), pattern.source});
  if (!name) return {.tables = {listed}};

  const Built example = build_example(wanted);
  Table slots{"reference", "Reference", {{"source", Unit::number}, {"destination", Unit::number}, {"text"}}};
  for (const Slot& slot : example.reference.slots)
    slots.rows.push_back(
        {peer_cell(slot.source), peer_cell(slot.destination), label_of(example.reference, slot)});
  slots.in_text = listed.in_text = false;
  const std::string parameters = show_parameters(example.variant.parameters);
  const std::string heading =
      fmt::format("Its reference graph on {}{}", show_count(std::ssize(example.reference.places), "rank"),
                  parameters.empty() ? "" : ", with " + parameters);
  return {.tables = {slots, listed},
          .listings = {{capitalised(wanted.pattern->title), wanted.pattern->source},
                       {heading, draw(example.reference)}}};
}

Report analyse(const Request& request) {
  const Arguments& arguments = request.arguments;
  if (arguments.has("list") || arguments.has("show")) {
    if (arguments.has("expect")) throw Error("--expect checks nothing together with --list or --show");
    return quoting([&] { return describe_library(Plan(request).library, arguments.text("show")); });
  }
  if (request.runs.empty())
    throw Error("patterns needs a TRACE, or --list or --show; see 'rankscope patterns --help'");
  const auto found =
      quoting([&] { return std::make_shared<const Found>(request.run(), request, arguments.has("each")); });
  Report report;
  report.tables.push_back(instances_table(found, arguments.has("each")));
  add_outline(*found, report);
  add_summary(*found, report);
  check_expectations(*found, request, report);
  add_breaks(*found, report);
  std::ranges::move(find_hand_written(*found), std::back_inserter(report.findings));
  add_suggestions(*found, report);
  warn_of_idle_patterns(*found, report);
  for (const std::string& name : found->matches.too_large)
    report.warnings.push_back(fmt::format("pattern '{}' was left out where it has too many messages", name));
  return report;
}

}  // namespace

Command patterns_command() {
  return {
      .name = "patterns",
      .help = "The run as known patterns of communication, and where one broke",
      .analyse = analyse,
      .options = {{.name = "file",
                   .value_name = "FILE",
                   .help = "Add your own patterns",
                   .repeats = true,
                   .reads_file = true,
                   .is_body = true},
                  {"only", "PATTERN", "Search for this pattern alone", 0, true},
                  {"expect", "PATTERN", "Exit with 1 if it is broken or absent; with --phase, from any visit",
                   0, true},
                  {"each", "", "List each instance, with no folding"},
                  {"gap", "N", "How many unrelated events a rank may have within an instance; 8 by default"},
                  {"list", "", "List the patterns that are known; needs no trace"},
                  {"show", "PATTERN", "Show a pattern's text and reference graph; needs no trace"}},
      .fewest_traces = 0};
}

std::vector<Finding> find_hand_written_collectives(const Run& run) {
  constexpr double least_share = 0.01;
  const auto sends = [](const Rank& rank) {
    return std::ranges::any_of(rank.envelopes, &Envelope::is_message);
  };
  // Between two ranks, a collective is just a message.
  if (std::ranges::count_if(run.trace.ranks, sends) < 3 || !may_have_collectives(run.trace)) return {};
  std::vector<Finding> findings = find_hand_written(Found(run, {}));
  std::erase_if(findings, [](const Finding& finding) { return finding.share.value_or(0) < least_share; });
  for (Finding& finding : findings) finding.next = run.command_line("patterns");
  return findings;
}

}  // namespace rankscope
