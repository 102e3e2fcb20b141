// The load files of all ranks of a DARMA/vt run, joined: a task is an element, and a phase is a step.
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/loads/mesh_draft.hpp"
#include "features/mesh/loads/vt_file.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::loads {
namespace {

/// STEM.RANK.json or STEM.RANK.json.br
struct VtFileName {
  std::string stem;
  uint32_t rank;
};

std::optional<VtFileName> vt_file_name(const Path& path) {
  const Path name = path.extension() == ".br" ? path.stem() : path.filename();
  const std::string number = name.stem().extension();
  if (name.extension() != ".json" || number.empty()) return std::nullopt;
  const auto rank = number_in<uint32_t>(number.substr(1));
  return rank ? std::optional(VtFileName{name.stem().stem(), *rank}) : std::nullopt;
}

/// Goes by names once one file is known, so that a damaged file is an error and not a missing rank.
std::vector<Path> recognise_loads(const Path& path) {
  const bool is_folder = is_directory(path);
  if (!is_folder && !is_vt_file(path)) return {};
  if (!is_folder && !vt_file_name(path)) return {path};
  const Path folder = is_folder ? path : path.parent_path();
  std::map<std::string, std::vector<Path>> by_stem;
  std::error_code problem;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, problem))
    if (const auto name = vt_file_name(entry.path())) by_stem[name->stem].push_back(entry.path());
  std::vector<Path> files;
  for (const auto& [stem, run] : by_stem)
    if (is_folder ? std::ranges::any_of(run, is_vt_file)
                  : stem == vt_file_name(path).value_or(VtFileName()).stem)
      files.insert(files.end(), run.begin(), run.end());
  std::ranges::sort(files);
  return files;
}

class VtRun {
 public:
  explicit VtRun(const Path& path)
      : path_(path),
        paths_(recognise_loads(path)),
        files_(map_in_parallel(paths_.size(), [&](size_t i) { return read_vt_file(paths_[i]); })) {
    for (size_t i = 0; i < files_.size(); ++i) add_rank(i);
    for (const VtFile& file : files_)
      for (const auto& [id, phase] : file.phases) survey(id, *phase);
    if (collections_.empty()) throw Error("{}: holds no tasks", path.string());
  }

  Trace read() {
    const int ranks = file_of_rank_.rbegin()->first + 1;
    MeshDraft draft(ranks, dimensions());
    for (const int64_t id : phase_ids_) draft.add(snapshot(id));
    Trace trace = draft.finish("vt");
    std::vector<int> missing;
    for (int rank = 0; rank < ranks; ++rank)
      if (!file_of_rank_.contains(rank)) missing.push_back(rank);
    for (const int rank : missing) trace.ranks[rank].ending = Ending::missing;
    trace.complete = missing.empty();
    if (!missing.empty())
      trace.warnings.push_back(
          fmt::format("{}: there is no file of {}", path_.string(), show_ranks(missing)));
    skipped_.warn("records were left out", trace.warnings);
    return trace;
  }

 private:
  using Rows = std::unordered_map<uint64_t, size_t>;

  void add_rank(size_t file) {
    const auto rank = static_cast<int64_t>(
        files_[file].rank.value_or(vt_file_name(paths_[file]).value_or(VtFileName()).rank));
    if (!Draft::can_keep_ranks(rank, files_.size()))
      throw Error("{}: rank {} is too high for {} files", paths_[file].string(), rank, files_.size());
    if (const auto [other, is_new] = file_of_rank_.emplace(static_cast<int>(rank), file); !is_new)
      throw Error("{}: is of rank {}, as is {}; for one of several runs in a folder, name one of its files",
                  paths_[file].string(), rank, paths_[other->second].string());
  }

  void survey(int64_t id, const VtPhase& phase) {
    phase_ids_.insert(id);
    for (const VtTask& task : phase.tasks) {
      collections_.emplace(task.name.collection, collections_.size());
      if (task.is_migratable) index_sizes_.insert(task.index.size());
    }
  }

  int dimensions() const {
    const bool all_placed = !index_sizes_.empty() && *index_sizes_.begin() > 0 && *index_sizes_.rbegin() <= 3;
    return all_placed ? std::max(2, static_cast<int>(*index_sizes_.rbegin())) : 0;
  }

  /// The numbers of the first collection stay as they are.
  std::optional<uint64_t> id_of(const std::optional<VtName>& name) const {
    const auto found = name ? collections_.find(name->collection) : collections_.end();
    if (!name || found == collections_.end()) return std::nullopt;
    return name->number + (found->second << 48);
  }

  Item item_of(const VtTask& task, int rank) const {
    Item item{id_of(task.name).value_or(0), rank, !task.is_migratable,
              static_cast<uint64_t>(std::llround(task.bytes))};
    item.has_position = !task.index.empty();
    if (!item.has_position) return item;
    std::copy_n(task.index.begin(), std::min<size_t>(task.index.size(), dimensions()), item.centre.begin());
    std::fill_n(item.extent.begin(), dimensions(), 1.0);
    return item;
  }

  void add_task(const VtTask& task, int rank, Snapshot& step, Rows& rows) const {
    Item item = item_of(task, rank);
    // Work that belongs to no object may have the same id on every rank.
    if (item.is_pinned && rows.contains(item.id)) item.id += static_cast<uint64_t>(rank) << 40;
    if (const auto [other, is_new] = rows.emplace(item.id, step.items.size()); !is_new)
      throw Error("{}: phase {} has task {}, which rank {} has already",
                  paths_[file_of_rank_.at(rank)].string(), step.number, task.name.number,
                  step.items[other->second].rank);
    step.items.push_back(std::move(item));
    step.costs.push_back(static_cast<float>(task.seconds));
  }

  void add_links(const std::vector<const VtPhase*>& phases, const Rows& rows, Snapshot& step) {
    std::map<std::pair<uint64_t, uint64_t>, double> sent;
    for (const VtPhase* phase : phases)
      for (const VtMessage& message : phase->messages) {
        const auto from = id_of(message.from);
        const auto to = id_of(message.to);
        if (!from || !to || !rows.contains(*from) || !rows.contains(*to))
          skipped_.add("communications with an end that is no task of their phase", "phase", step.number);
        else if (from != to)
          sent[{*from, *to}] += message.bytes;
      }
    for (const auto& [ends, bytes] : sent)
      step.items[rows.at(ends.first)].links.push_back(
          {ends.second, static_cast<uint64_t>(std::llround(std::min(bytes, largest_amount)))});
  }

  Snapshot snapshot(int64_t id) {
    Snapshot step{id};
    Rows rows;
    std::vector<const VtPhase*> phases;
    for (const auto& [rank, file] : file_of_rank_) {
      const auto found = files_[file].phases.find(id);
      if (found == files_[file].phases.end()) {
        skipped_.add("phases that a rank's file lacks", "phase", id);
        continue;
      }
      phases.push_back(found->second.get());
      for (const VtTask& task : found->second->tasks) add_task(task, rank, step, rows);
    }
    add_links(phases, rows, step);
    return step;
  }

  Path path_;
  std::vector<Path> paths_;
  std::vector<VtFile> files_;
  std::map<int, size_t> file_of_rank_;
  std::set<int64_t> phase_ids_;
  std::map<std::optional<uint64_t>, uint64_t> collections_;  ///< numbered as they are met
  std::set<size_t> index_sizes_;                             ///< of the tasks that may migrate
  Tally skipped_;
};

}  // namespace
}  // namespace rankscope::loads

namespace rankscope {

InputFormat vt_input() {
  return {"vt load files", loads::recognise_loads,
          [](const Path& path) { return loads::VtRun(path).read(); }};
}

}  // namespace rankscope
