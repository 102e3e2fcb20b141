// The views of `states` in plain text.
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "features/states/study.hpp"
#include "report/plot.hpp"
#include "report/text_table.hpp"

namespace rankscope::states {
namespace {

constexpr size_t strip_columns = 64, most_strips = 16, most_curves = 4, longest_label = 30;
constexpr char unlisted_mark = '?';

/// A line's label, and the rest of it.
using LabelledLines = std::vector<std::pair<std::string, std::string>>;

std::string aligned_labels(LabelledLines lines) {
  size_t margin = 0;
  for (auto& [label, rest] : lines) {
    label = printable(label);
    if (text_width(label) > longest_label) label = fmt::format("{:.{}}...", label, longest_label - 3);
    margin = std::max(margin, text_width(label));
  }
  std::string text;
  for (const auto& [label, rest] : lines)
    text.append(label).append(margin + 1 - text_width(label), ' ').append(rest).append(1, '\n');
  return text;
}

/// A letter for each state: for a plotted one, the first free initial of a word of its name if there is any.
std::string state_marks(const Study& study) {
  std::string marks(study.all().states.size(), unlisted_mark), taken;
  for (const StateId state : study.census.plotted) {
    std::string name = lower_case(short_function(study.name(state)));
    // The background recedes, so that the rest stands out.
    if (name == "computing" || name == "no_function" || name == "no_phase") {
      marks[state] = '_';
      continue;
    }
    if (name.starts_with("mpi_")) name.erase(0, 4);
    std::string initials;
    for (const std::string_view word : split(name, '_')) initials += word.substr(0, 1);
    const std::string choices = initials + name + "abcdefghijklm";
    marks[state] = *std::ranges::find_if(choices, [&](char mark) {
      return mark >= 'a' && mark <= 'z' && taken.find(mark) == std::string::npos;
    });
    taken += marks[state];
  }
  return marks;
}

std::string marked_name(const Study& study, const std::string& marks, StateId state) {
  return fmt::format("{} {}", marks[state], printable(short_function(study.name(state))));
}

/// Blank only for nothing at all.
char shade(double share) {
  constexpr std::string_view shades = ".:-=+*#";
  return share > 0 ? shades[std::min(shades.size() - 1, static_cast<size_t>(share * shades.size()))] : ' ';
}

std::string both_ends(const std::string& left, const std::string& right, size_t columns) {
  return fmt::format(" {}{:>{}}", left, " " + right, columns - std::min(columns, text_width(left)));
}

template <class Strip>
LabelledLines entity_strips(const Study& study, const std::string& marks, const Strip& states_of) {
  const std::vector<Sequence>& entities = study.all().entities;
  LabelledLines lines(std::min(most_strips, entities.size()));
  for (size_t entity = 0; entity < lines.size(); ++entity) {
    std::string strip;
    for (const StateId state : states_of(entities[entity])) strip += state.exists() ? marks[state] : ' ';
    lines[entity] = {entities[entity].entity, fmt::format("|{:{}}|", strip, strip_columns)};
  }
  if (entities.size() > most_strips)
    lines.emplace_back("", fmt::format(" ... and {} more; --entity chooses", entities.size() - most_strips));
  return lines;
}

Listing time_picture(const Study& study) {
  const std::string marks = state_marks(study);
  const Interval span = study.census.span;
  LabelledLines lines = entity_strips(
      study, marks, [&](const Sequence& sequence) { return dominant_states(sequence, span, strip_columns); });
  lines.emplace_back(
      "", both_ends(show_seconds(seconds(span.begin)), show_seconds(seconds(span.end)), strip_columns));
  const ByPlotted present = presence(study.all(), study.census, strip_columns);
  const size_t plotted = study.census.plotted.size();
  for (size_t row = 0; row < std::min(present.size(), study.census.pooled.size()); ++row) {
    std::string strip;
    for (const double entities : present[row])
      strip += shade(entities / static_cast<double>(study.all().entities.size()));
    lines.emplace_back(row < plotted ? marked_name(study, marks, study.census.plotted[row]) : "? the others",
                       "|" + strip + "|");
  }
  std::string text = aligned_labels(lines);
  for (const StateId state : study.census.plotted)
    if (const std::string name = marked_name(study, marks, state); text_width(name) > longest_label)
      text += name + '\n';
  return {"State against time: the main state of each entity, then each state's share, from . to #", text};
}

Listing events_picture(const Study& study) {
  const std::string marks = state_marks(study);
  LabelledLines lines = entity_strips(study, marks, [](const Sequence& sequence) {
    std::vector<StateId> first(std::min(strip_columns, sequence.visits.size()));
    for (size_t event = 0; event < first.size(); ++event) first[event] = sequence.visits[event].state;
    return first;
  });
  lines.emplace_back("", both_ends("1", std::to_string(strip_columns), strip_columns));
  std::string text = aligned_labels(lines);
  for (const StateId state : study.census.plotted) text += marked_name(study, marks, state) + '\n';
  return {"State against event number", text};
}

Listing spectrum_picture(const Study& study) {
  Plot plot{{"period", true, show_seconds}, {"share of the variance", false, show_share}};
  for (size_t row = 0; row < std::min(most_curves, study.spectra.size()); ++row) {
    PlotSeries& series =
        plot.series.emplace_back(PlotSeries{printable(study.name(study.census.plotted[row]))});
    // A column holds several points, and only the highest says anything.
    const std::vector<Peak>& points = study.spectra[row];
    for (size_t first = 0, end = 0; first < points.size(); first = end) {
      const double column = std::pow(points.back().hertz / points.front().hertz, 1.0 / plot.columns);
      while (end < points.size() && points[end].hertz <= points[first].hertz * column) ++end;
      const Peak peak = std::ranges::max(std::span(points).subspan(first, end - first), {}, &Peak::power);
      series.points.push_back({1 / peak.hertz, peak.power});
    }
  }
  return {"Spectrum", draw_plot(plot)};
}

Listing holding_picture(const Study& study) {
  size_t first = SIZE_MAX, end = 0;
  for (size_t row = 0; row < study.census.plotted.size(); ++row)
    for (size_t bin = 0; bin < study.holding[row].size(); ++bin)
      if (study.holding[row][bin] > 0)
        std::tie(first, end) = std::pair(std::min(first, bin), std::max(end, bin + 1));
  const size_t width = std::max<size_t>(1, strip_columns / (end - first));
  LabelledLines lines;
  for (size_t row = 0; row < study.census.plotted.size(); ++row) {
    const double most = std::ranges::max(study.holding[row]);
    std::string strip;
    for (size_t bin = first; bin < end; ++bin) strip.append(width, shade(study.holding[row][bin] / most));
    lines.emplace_back(short_function(study.name(study.census.plotted[row])), "|" + strip + "|");
  }
  lines.emplace_back("", both_ends(show_seconds(holding_edge(first)), show_seconds(holding_edge(end)),
                                   width * (end - first)));
  return {"Holding times on a log scale, from . for few visits to # for a state's most",
          aligned_labels(lines)};
}

Listing matrix_picture(const Study& study) {
  const std::string marks = state_marks(study);
  std::unordered_map<std::string_view, size_t> place;
  LabelledLines lines(study.census.plotted.size() + 1);
  for (const StateId state : study.census.plotted) {
    place.emplace(study.name(state), place.size());
    lines[0].second += fmt::format("{:>5}", marks[state]);
  }
  for (const sequences::Chain::Node& node : study.chain.nodes) {
    const auto from = place.find(node.state.name);
    if (from == place.end()) continue;
    std::vector<std::string> cells(place.size(), ".");
    for (const sequences::Chain::Edge& edge : node.edges)
      if (const auto to = place.find(study.chain.nodes[edge.to].state.name); to != place.end())
        cells[to->second] = edge.probability < 0.01 ? "<1" : fmt::format("{:.0f}", 100 * edge.probability);
    lines[from->second + 1] = {marked_name(study, marks, study.census.plotted[from->second]),
                               fmt::format("{:>5}", fmt::join(cells, ""))};
  }
  return {"Transitions from row to column, in percent", aligned_labels(lines)};
}

Listing occupancy_picture(const Study& study) {
  Plot plot{{"time", false, show_seconds}, {"share of the time so far", false, show_share}};
  const ByPlotted shares = cumulative_shares(study.all(), study.census, plot.columns);
  for (size_t row = 0; row < std::min(most_curves, study.census.plotted.size()); ++row) {
    PlotSeries& series =
        plot.series.emplace_back(PlotSeries{printable(study.name(study.census.plotted[row]))});
    for (size_t bin = 0; bin < shares[row].size(); ++bin)
      series.points.push_back({bin_edge(study.census.span, bin + 1, shares[row].size()), shares[row][bin]});
  }
  return {"Occupancy", draw_plot(plot)};
}

}  // namespace

std::vector<Listing> study_pictures(const Study& study, std::string_view show) {
  const std::vector<std::string> names = {"time",   "events",    "spectrum", "holding",
                                          "matrix", "occupancy", "all",      "none"};
  constexpr std::array draw = {time_picture,    events_picture, spectrum_picture,
                               holding_picture, matrix_picture, occupancy_picture};
  std::vector<Listing> pictures;
  for (const std::string_view part : split(show, ',')) {
    const std::string name = lower_case(trimmed(part));
    if (std::ranges::count(names, name) == 0)
      throw Error("--show: '{}' is not {}{}", name, show_list(names, "or"), suggestion(name, names));
    for (size_t index = 0; index < draw.size() && study.census.visits > 0; ++index)
      if (name == "all" || name == names[index]) pictures.push_back(draw[index](study));
  }
  std::erase_if(pictures, [](const Listing& picture) { return picture.text.empty(); });
  return pictures;
}

}  // namespace rankscope::states
