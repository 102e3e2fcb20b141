#include "features/report/kept.hpp"

#include "base/error.hpp"
#include "base/sharing.hpp"
#include "features/common/selection_options.hpp"
#include "format/log.hpp"
#include "trace/model/index_place.hpp"

namespace rankscope {
namespace {

/// Adds cells to what a Packer or an Unpacker takes.
template <class Archive>
class ReportArchive {
 public:
  explicit ReportArchive(Archive& archive) : archive_(archive) {}

  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

 private:
  template <class T>
  void visit(T& value) {
    if constexpr (std::is_same_v<T, Report> || std::is_same_v<T, Table>) {
      visit_fields(*this, value);
    } else if constexpr (std::is_same_v<T, std::vector<Table>> || std::is_same_v<T, std::vector<Row>> ||
                         std::is_same_v<T, Row>) {
      size_t size = value.size();
      archive_(size);
      value.resize(size);
      for (auto& item : value) visit(item);
    } else if constexpr (std::is_same_v<T, Cell>) {
      size_t kind = value.value.index();
      archive_(kind);
      become(value, kind);
      std::visit(archive_, value.value);
    } else if constexpr (!std::is_same_v<T, decltype(Table::stream)>) {
      archive_(value);
    }
  }

  template <size_t candidate = 0>
  static void become(Cell& cell, size_t kind) {
    if constexpr (candidate < std::variant_size_v<decltype(Cell::value)>) {
      if (candidate == kind && cell.value.index() != kind) cell.value.emplace<candidate>();
      become<candidate + 1>(cell, kind);
    }
  }

  Archive& archive_;
};

/// Each question with its packed report, the latest last.
using KeptReports = std::vector<std::pair<std::string, std::string>>;

uint64_t seal_of(const IndexPlace& index, std::string_view bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(),
                              XXH3_64bits(index.stamp.data(), index.stamp.size()));
}

/// None if the file is missing, damaged or of another index.
KeptReports read_kept(const IndexPlace& index) try {
  const MappedFile file(index.reports());
  if (file.text().size() < sizeof(uint64_t)) return {};
  Unpacker in(file.text().data());
  if (in.next<uint64_t>() != seal_of(index, file.text().substr(sizeof(uint64_t)))) return {};
  return in.next<KeptReports>();
} catch (const Error&) {
  return {};
}

void keep(const IndexPlace& index, std::string question, Report& report) {
  constexpr size_t most = 8;
  if (std::ranges::any_of(report.tables, [](const Table& table) { return table.stream != nullptr; })) return;
  Packer packed, all, seal;
  ReportArchive{packed}(report);
  KeptReports kept = read_kept(index);
  if (kept.size() >= most) kept.erase(kept.begin());
  kept.emplace_back(std::move(question), std::move(packed.fields()));
  all(kept);
  seal(seal_of(index, all.fields()));
  try {
    write_file(index.reports(), seal.fields() + all.fields());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): read-only or full, and it is only a cache
  }
}

std::string question_of(const Request& request) {
  Packer packer;
  packer(request.run().name, request.arguments.has("gains"));
  for (const Option& option : selection_options()) packer(request.arguments.all(option.name));
  return std::move(packer.fields());
}

/// A smaller trace is reported on in a moment.
bool is_worth_keeping(const IndexPlace& index) {
  constexpr size_t fewest_bytes = 4'000'000;
  std::error_code problem;
  const uintmax_t size = file_size(index.path, problem);
  return !problem && size >= fewest_bytes;
}

}  // namespace

Report kept_report(const Request& request, Report (*make)(const Request&)) {
  const IndexPlace* index = index_place(request.run().trace);
  const std::string question = question_of(request);
  const std::string packed = from_leader([&] {
    for (auto& [asked, answer] : index != nullptr ? read_kept(*index) : KeptReports())
      if (asked == question) return std::move(answer);
    return std::string();
  });
  Report report;
  if (packed.empty()) {
    report = make(request);
    if (spmd::is_leader() && index != nullptr && is_worth_keeping(*index)) keep(*index, question, report);
  } else {
    Unpacker in(packed.data());
    ReportArchive{in}(report);
  }
  return report;
}

}  // namespace rankscope
