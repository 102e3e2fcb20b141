#include "features/io/tables.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/loops/phases.hpp"
#include "features/common/describe.hpp"

namespace rankscope::io {
namespace {

constexpr size_t io_rows_in_text = 10;

/// The columns of a Sum go between `before` and `after`.
std::vector<Field> sum_fields(std::vector<Field> before, const std::vector<Field>& after = {}) {
  before.insert(before.end(), {{"bytes_read", Unit::bytes},
                               {"bytes_written", Unit::bytes},
                               {"calls", Unit::count, 1},
                               {"read_s", Unit::seconds, 2},
                               {"write_s", Unit::seconds, 2},
                               {"metadata_s", Unit::seconds, 2}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

Row sum_row(Row before, const Sum& sum, const Row& after = {}) {
  before.insert(before.end(), {sum.read.bytes, sum.write.bytes, sum.calls(), seconds(sum.read.time),
                               seconds(sum.write.time), seconds(sum.metadata.time)});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

bool is_incidental_file(std::string_view path, const Sum& sum) {
  constexpr std::array roots = {"/usr/lib", "/usr/local/lib", "/lib/", "/etc/", "/proc/", "/sys/"};
  constexpr std::array parts = {"/site-packages/", "/lib/python"};
  if (sum.bytes() == 0 || path.find("/__pycache__/") != path.npos) return true;
  return sum.write.bytes == 0 &&
         (path.ends_with(".py") ||
          std::ranges::any_of(roots, [&](auto root) { return path.starts_with(root); }) ||
          std::ranges::any_of(parts, [&](auto part) { return path.find(part) != path.npos; }));
}

/// With its last slash. It is that of the busiest file that has one, which is mostly where the job ran.
std::string main_directory(const Trace& trace, const std::vector<PathUse>& paths) {
  for (const PathUse& use : paths)
    if (const std::string& path = trace.files[use.file]; path.starts_with('/') && !path.starts_with("/dev/"))
      return path.rfind('/') > 0 ? path.substr(0, path.rfind('/') + 1) : "";
  return "";
}

std::string layers_text(const PathUse& use) {
  std::string text;
  for (size_t layer = 0; layer < use.layers.size(); ++layer)
    if (use.layers[layer]) text += (text.empty() ? "" : "+") + layer_names()[layer];
  return text;
}

std::string size_text(int64_t bytes) {
  if (bytes >= 1 << 20) return fmt::format("{} MiB", bytes >> 20);
  return bytes >= 1 << 10 ? fmt::format("{} KiB", bytes >> 10) : fmt::format("{} B", bytes);
}

/// By file: do several ranks use it? It stays shared when only one of them is selected.
std::vector<bool> shared_files(const Trace& trace) {
  std::vector<int> first_user(trace.files.size(), -1);
  std::vector<bool> is_shared(first_user.size());
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank) {
    const IoCalls calls(trace.ranks[rank]);
    for (size_t index = 0; index < calls.size(); ++index) {
      int& first = first_user[calls[index].file];
      if (first < 0) first = rank;
      if (first != rank) is_shared[calls[index].file] = true;
    }
  }
  return is_shared;
}

void stream_files(const Trace& trace, const Tallies& tallies, const RowVisitor& visit) {
  std::vector<std::tuple<std::string_view, int, const std::pair<FileKey, FileUse>*>> uses;
  for (const RankTally& rank : tallies)
    for (const auto& use : rank.files) uses.emplace_back(trace.files[use.first.file], rank.rank, &use);
  std::ranges::sort(uses);
  const std::vector<bool> is_shared = shared_files(trace);
  for (const auto& [path, rank, entry] : uses) {
    const auto& [key, use] = *entry;
    if (!visit(sum_row({std::string(path), rank, name_of(key.layer)}, use.sum,
                       {text_or_null(use.steps.access()), bool{is_shared[key.file]}, key.is_child})))
      return;
  }
}

Row path_row(const Trace& trace, const std::string& directory, const PathUse& use) {
  const std::string& path = trace.files[use.file];
  const bool is_within = path.starts_with(directory) && path.size() > directory.size();
  return sum_row(
      {path, path.substr(is_within ? directory.size() : 0), use.ranks, layers_text(use)}, use.sum,
      {seconds(use.sum.time()), text_or_null(use.steps.access()), use.ranks.size() > 1, use.is_incidental});
}

}  // namespace

std::vector<PathUse> merge_paths(const Scope& scope, const Tallies& tallies) {
  std::vector<PathUse> paths(scope.trace.files.size());
  for (const RankTally& rank : tallies)
    for (const auto& [key, use] : rank.files) {
      if (!scope.counts(key.is_child)) continue;
      PathUse& path = paths[key.file];
      path.file = key.file;
      path.sum.add(use.sum);
      path.steps.add(use.steps);
      path.layers.at(static_cast<size_t>(key.layer)) = true;
      if (path.ranks.empty() || path.ranks.back() != rank.rank) path.ranks.push_back(rank.rank);
    }
  std::erase_if(paths, [](const PathUse& path) { return path.ranks.empty(); });
  for (PathUse& path : paths)
    path.is_incidental = scope.files.empty() && is_incidental_file(scope.trace.files[path.file], path.sum);
  std::ranges::sort(paths, {}, [&](const PathUse& path) {
    return std::tuple(path.is_incidental, -path.sum.bytes(), std::string_view(scope.trace.files[path.file]));
  });
  return paths;
}

Table files_table(const Scope& scope, std::shared_ptr<const Tallies> tallies) {
  Table table{.name = "files",
              .title = "Files by rank and layer",
              .fields = sum_fields(
                  {{"path"}, {"rank", Unit::number}, {"layer"}},
                  {{"access", Unit::plain, 1}, {"shared", Unit::remark, 3}, {"under_mpiio", Unit::remark}}),
              .in_text = false};
  for (const RankTally& rank : *tallies) table.streamed_rows += rank.files.size();
  table.stream = [&trace = scope.trace, tallies = std::move(tallies)](const RowVisitor& visit) {
    stream_files(trace, *tallies, visit);
  };
  return table;
}

Table paths_table(const Trace& trace, std::shared_ptr<const std::vector<PathUse>> paths) {
  const std::string directory = main_directory(trace, *paths);
  constexpr int hidden = Field::never_in_text;
  Table table{
      .name = "paths",
      .title = directory.empty() ? "Files" : fmt::format("Files (names are relative to {})", directory),
      .fields = sum_fields({{"path", Unit::plain, hidden}, {"name"}, {"ranks"}, {"layers", Unit::plain, 1}},
                           {{"seconds", Unit::seconds},
                            {"access", Unit::plain, 1},
                            {"shared", Unit::plain, hidden},
                            {"incidental", Unit::plain, hidden}}),
      .when_empty = ""};
  for (Field& field : table.fields)
    if (field.name.ends_with("_s")) field.expendable = hidden;
  table.rows_in_text =
      std::clamp<size_t>(std::ranges::count(*paths, false, &PathUse::is_incidental), 1, io_rows_in_text);
  table.streamed_rows = paths->size();
  table.stream = [&trace, directory, paths = std::move(paths)](const RowVisitor& visit) {
    for (const PathUse& use : *paths)
      if (!visit(path_row(trace, directory, use))) return;
  };
  return table;
}

Table ranks_table(const Tallies& tallies) {
  std::vector<const RankTally*> sorted;
  sorted.reserve(tallies.size());
  for (const RankTally& rank : tallies) sorted.push_back(&rank);
  std::ranges::stable_sort(sorted, std::greater(), [](const RankTally* rank) { return rank->total.time(); });
  Table table{"ranks", "Ranks, by their time in I/O",
              sum_fields({{"rank", Unit::number}}, {{"seconds", Unit::seconds}})};
  table.rows_in_text = io_rows_in_text;
  for (const RankTally* rank : sorted)
    table.rows.push_back(sum_row({rank->rank}, rank->total, {seconds(rank->total.time())}));
  return table;
}

Table sites_table(const Trace& trace, const Tallies& tallies) {
  std::vector<std::pair<SiteKey, SiteUse>> sites;
  std::ranges::move(merge_sites(tallies), std::back_inserter(sites));
  std::ranges::stable_sort(sites, [&](const auto& a, const auto& b) {
    if (a.second.sum.time() != b.second.sum.time()) return a.second.sum.time() > b.second.sum.time();
    return std::tie(trace.locations[a.first.location], trace.functions[a.first.function].name) <
           std::tie(trace.locations[b.first.location], trace.functions[b.first.function].name);
  });
  Table table{"sites",
              "Sites",
              {{"function", Unit::function},
               site_field,
               {"caller", Unit::function, 1},
               {"path", Unit::site, 2},
               {"calls", Unit::count},
               {"bytes", Unit::bytes},
               {"seconds", Unit::seconds},
               {"ranks", Unit::plain, 3},
               {"layer", Unit::plain, Field::never_in_text},
               {"under_mpiio", Unit::remark},
               through_field}};
  table.rows_in_text = io_rows_in_text;
  for (const auto& [key, use] : sites) {
    const Location& location = trace.locations[key.location];
    table.rows.push_back({trace.functions[key.function].name, site_cell(location), caller_cell(location),
                          use.files.size() == 1 ? Cell(trace.files[use.files.begin()->first]) : Cell(),
                          use.sum.calls(), use.sum.bytes(), seconds(use.sum.time()), use.ranks,
                          name_of(key.layer), key.is_child, through_cell(trace, SiteId(key.site))});
  }
  return table;
}

Table sizes_table(const Tallies& tallies) {
  std::map<std::tuple<bool, IoLayer, size_t>, Sum> bins;
  for (const RankTally& rank : tallies)
    for (const auto& [kind, sums] : rank.sizes)
      for (size_t bin = 0; bin < sums.size(); ++bin)
        if (sums[bin].calls() > 0) bins[{kind.second, kind.first, bin}].add(sums[bin]);
  Table table{.name = "sizes",
              .title = "Sizes of requests",
              .fields = {{"layer"},
                         {"size"},
                         {"from_bytes", Unit::bytes, Field::never_in_text},
                         {"below_bytes", Unit::bytes, Field::never_in_text},
                         {"reads", Unit::count},
                         {"writes", Unit::count},
                         {"bytes", Unit::bytes},
                         {"seconds", Unit::seconds},
                         {"under_mpiio", Unit::remark}},
              .when_empty = ""};
  for (const auto& [key, sum] : bins) {
    const auto [is_child, layer, bin] = key;
    const bool is_last = bin + 1 == size_bins.size();
    const std::string size =
        size_text(size_bins[bin]) + (is_last ? " or more" : " to < " + size_text(size_bins[bin + 1]));
    table.rows.push_back({name_of(layer), size, size_bins[bin], is_last ? Cell() : Cell(size_bins[bin + 1]),
                          sum.read.calls, sum.write.calls, sum.bytes(), seconds(sum.time()), is_child});
  }
  return table;
}

Table phases_table(const Engine& engine, const Scope& scope) {
  Table table{.name = "phases",
              .title = "Phases, each with those within it",
              .fields = sum_fields({{"phase"}}, {{"seconds", Unit::seconds}}),
              .when_empty = "",
              .rows_in_text = io_rows_in_text};
  if (!has_io(scope.trace)) return table;
  for (NamedVisits& phase : all_phases(engine)) {
    Scope within = scope;
    within.selection.keep_intervals(std::move(phase.visits));
    Sum total;
    for (const Sum& sum : map_ranks(scope.trace, scope.selection, [&](int number, const Rank&) {
           Sum own;
           within.for_each_piece(number, [&](const Piece& piece) {
             if (scope.counts(piece.call->is_child())) own.add(piece);
           });
           return own;
         }))
      total.add(sum);
    if (total.calls() > 0 || total.time() > 0)
      table.rows.push_back(sum_row({phase.name}, total, {seconds(total.time())}));
  }
  return table;
}

}  // namespace rankscope::io
