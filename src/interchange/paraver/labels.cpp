#include "interchange/paraver/labels.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::paraver {
namespace {

std::optional<int64_t> take_number(std::string_view& text) {
  const size_t end = std::min(text.find_first_of(" \t"), text.size());
  const auto number = number_in<int64_t>(text.substr(0, end));
  text = trimmed(text.substr(end));
  return number;
}

/// Extrae shortens a long name, and gives it whole in brackets: "a..z [abc_xyz]".
std::string_view in_full(std::string_view label) {
  const size_t bracket = label.find(" [");
  if (bracket == std::string_view::npos || !label.ends_with(']')) return label;
  return label.substr(bracket + 2, label.size() - bracket - 3);
}

bool is_unresolved(std::string_view name) {
  return name == "Unresolved" || name == "_NOT_Found" || name == ".";
}

}  // namespace

std::optional<Path> companion(const Path& trace, std::string_view extension) {
  Path path = trace;
  if (path.extension() == ".gz") path.replace_extension();
  path.replace_extension(extension);
  std::error_code problem;
  return path != trace && is_regular_file(path, problem) ? std::optional(path) : std::nullopt;
}

Labels::Labels(const Path& trace) {
  if (const auto path = companion(trace, ".pcf")) read_pcf(*path);
  if (const auto path = companion(trace, ".row")) read_row(*path);
}

void Labels::read_pcf(const Path& path) {
  enum class Section : uint8_t { other, types, values } section = Section::other;
  TextInput input(path);
  while (const auto whole = input.next_line()) {
    std::string_view line = trimmed(*whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (line == "EVENT_TYPE") {
      section = Section::types;
      blocks_.emplace_back();
    } else if (line == "VALUES" && section == Section::types) {
      section = Section::values;
    } else if (line.starts_with("PRECISION")) {
      continue;
    } else if (const auto first = take_number(line); !first) {
      if (std::isdigit(static_cast<unsigned char>(trimmed(*whole)[0])) == 0) section = Section::other;
    } else if (section == Section::values) {
      blocks_.back()[*first] = valid_utf8(line);
    } else if (const auto type = take_number(line); type && section == Section::types) {
      types_[*type] = {valid_utf8(line), *first, blocks_.size() - 1};
    }
  }
}

void Labels::read_row(const Path& path) {
  std::vector<std::string>* names = nullptr;
  TextInput input(path);
  while (const auto whole = input.next_line()) {
    const std::string_view line = trimmed(*whole);
    if (line.starts_with("LEVEL "))
      names = line.starts_with("LEVEL NODE ")     ? &nodes_
              : line.starts_with("LEVEL THREAD ") ? &threads_
                                                  : nullptr;
    else if (names != nullptr && !line.empty())
      names->push_back(valid_utf8(line));
  }
}

std::string Labels::type_name(int64_t type) const {
  const auto found = types_.find(type);
  return found == types_.end() ? "" : found->second.name;
}

std::string Labels::value_name(int64_t type, int64_t value) const {
  const auto found = types_.find(type);
  if (found == types_.end()) return "";
  const auto& values = blocks_[found->second.block];
  const auto name = values.find(value);
  return name == values.end() ? "" : name->second;
}

bool Labels::is_hardware_counter(int64_t type) const {
  constexpr int64_t counter_gradient = 7;
  const auto found = types_.find(type);
  return type / 1'000'000 == 42 || (found != types_.end() && found->second.gradient == counter_gradient);
}

std::string Labels::mpi_function(int64_t type, int64_t value) const {
  static const auto numbered = split(
      "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv "
      "Scatter Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group "
      "Comm_free Comm_remote_group Comm_remote_size Comm_test_inter Comm_compare Scan Init Finalize Bsend "
      "Ssend Rsend Ibsend Issend Irsend Test Cancel Sendrecv Sendrecv_replace Cart_create Cart_shift "
      "Cart_coords Cart_get Cart_map Cart_rank Cart_sub Cartdim_get Dims_create Graph_get Graph_map "
      "Graph_create Graph_neighbors Graphdims_get Graph_neighbors_count Topo_test Waitany Waitsome Probe "
      "Iprobe Win_create Win_free Put Get Accumulate Win_fence Win_start Win_complete Win_post Win_wait "
      "Win_test Win_lock Win_unlock Pack Unpack Op_create Op_free Reduce_scatter",
      ' ');
  if (std::string name = value_name(type, value); !name.empty()) return name;
  if (value >= 1 && value <= std::ssize(numbered)) return fmt::format("MPI_{}", numbered[value - 1]);
  return fmt::format("MPI_call_{}", value);
}

std::string Labels::function(int64_t type, int64_t value) const {
  const std::string label = value_name(type, value);
  if (is_unresolved(label)) return "";
  return label.find("..") == std::string::npos ? label : std::string(in_full(label));
}

Location Labels::source_line(int64_t type, int64_t value) const {
  const std::string label = value_name(type, value);
  std::string_view rest = in_full(label);  // "71 (balance.F90, epoch2d)"
  const int64_t line = take_number(rest).value_or(0);
  if (line <= 0 || line > INT32_MAX || !rest.starts_with('(')) return {};
  const std::string_view file = rest.substr(1, rest.find_first_of(",)") - 1);
  if (is_unresolved(file)) return {};
  return {.file = std::string(file), .line = static_cast<uint32_t>(line)};
}

}  // namespace rankscope::paraver
