// METIS's graph files, and the partitions that gpmetis writes beside them.
#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/loads/mesh_draft.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::loads {
namespace {

using GraphWords = std::vector<std::string_view>;

/// Nothing for a line that is all comment. An empty line is a vertex without neighbours.
std::optional<GraphWords> graph_words(std::string_view line) {
  constexpr std::string_view blanks = " \t\r";
  const size_t comment = line.find('%');
  line = line.substr(0, comment);
  GraphWords words;
  for (size_t at = line.find_first_not_of(blanks); at != std::string::npos;) {
    const size_t end = line.find_first_of(blanks, at);
    words.push_back(line.substr(at, end - at));
    at = line.find_first_not_of(blanks, end);
  }
  return words.empty() && comment != std::string::npos ? std::nullopt : std::optional(std::move(words));
}

class GraphText {
 public:
  explicit GraphText(const Path& path) : input_(path) {}

  std::optional<GraphWords> next() {
    while (const auto line = input_.next_line())
      if (auto words = graph_words(*line)) return words;
    if (!input_.damage().empty()) throw Error("{}: {}", place(), input_.damage());
    return std::nullopt;
  }

  std::optional<GraphWords> next_filled() {
    auto words = next();
    while (words && words->empty()) words = next();
    return words;
  }

  uint64_t whole(std::string_view word, std::string_view what, uint64_t least, uint64_t most) const {
    const auto number = number_in<uint64_t>(word);
    if (number && *number >= least && *number <= most) return *number;
    throw Error("{}: {} is '{}', but must be a whole number from {} to {}", place(), what, excerpt(word),
                least, most);
  }

  uint64_t amount(std::string_view word, std::string_view what) const {
    return whole(word, what, 0, static_cast<uint64_t>(largest_amount));
  }

  std::string place() const { return input_.place(); }
  uint64_t line() const { return input_.line_number(); }

 private:
  TextInput input_;
};

struct GraphHeader {
  uint64_t vertices = 0, edges = 0;
  bool has_sizes = false, has_edge_weights = false;
  size_t weights = 0;  ///< of each vertex
  std::string place;
};

GraphHeader read_graph_header(GraphText& text) {
  constexpr uint64_t most_weights = 64;
  const GraphWords words = text.next_filled().value_or(GraphWords());
  if (words.size() < 2 || words.size() > 4)
    throw Error("{}: a METIS graph begins with 'vertices edges [fmt [ncon]]'", text.place());
  GraphHeader header{text.whole(words[0], "the number of vertices", 1, INT32_MAX),
                     text.amount(words[1], "the number of edges")};
  const std::string_view code = words.size() > 2 ? words[2] : "0";
  if (code.size() > 3 || code.find_first_not_of("01") != std::string::npos)
    throw Error("{}: fmt is '{}', but must be up to three digits, each 0 or 1", text.place(), excerpt(code));
  const auto is_set = [&](size_t digit) {
    return digit < code.size() && code[code.size() - 1 - digit] == '1';
  };
  const uint64_t weights = words.size() > 3 ? text.whole(words[3], "ncon", 0, most_weights) : 0;
  if (weights > 0 && !is_set(1))
    throw Error("{}: ncon is {}, but fmt says that vertices have no weights", text.place(), weights);
  header.has_edge_weights = is_set(0);
  header.weights = is_set(1) ? std::max<uint64_t>(1, weights) : 0;
  header.has_sizes = is_set(2);
  header.place = text.place();
  return header;
}

void add_vertex(const GraphText& text, const GraphHeader& header, const GraphWords& words, Snapshot& graph) {
  Item vertex{.id = graph.items.size() + 1};
  const size_t leading = header.weights + (header.has_sizes ? 1 : 0);
  if (words.size() < leading)
    throw Error("{}: vertex {} lacks the size or weights that fmt announces", text.place(), vertex.id);
  if (header.has_edge_weights && (words.size() - leading) % 2 != 0)
    throw Error("{}: the last neighbour of vertex {} lacks its edge weight", text.place(), vertex.id);
  auto word = words.begin();
  if (header.has_sizes) vertex.bytes = text.amount(*word++, "the size");
  graph.costs.push_back(0);  // a graph has no times
  if (header.weights == 0) graph.costs.push_back(1);
  for (size_t i = 0; i < header.weights; ++i)
    graph.costs.push_back(static_cast<float>(text.amount(*word++, "a vertex weight")));
  while (word != words.end()) {
    const uint64_t other = text.whole(*word++, "a neighbour", 1, header.vertices);
    if (other == vertex.id) throw Error("{}: vertex {} is its own neighbour", text.place(), other);
    vertex.links.push_back({other, header.has_edge_weights ? text.amount(*word++, "an edge weight") : 1});
  }
  std::ranges::sort(vertex.links, {}, &Link::id);
  if (const auto twice = std::ranges::adjacent_find(vertex.links, {}, &Link::id); twice != vertex.links.end())
    throw Error("{}: vertex {} lists {} twice", text.place(), vertex.id, twice->id);
  graph.items.push_back(std::move(vertex));
}

void check_edges(const Path& path, const GraphHeader& header, const std::vector<Item>& vertices,
                 const std::vector<uint64_t>& lines) {
  uint64_t ends = 0;
  for (const Item& vertex : vertices) {
    ends += vertex.links.size();
    for (const Link& link : vertex.links) {
      const std::vector<Link>& others = vertices[link.id - 1].links;
      const auto back = std::ranges::lower_bound(others, vertex.id, {}, &Link::id);
      const bool is_there = back != others.end() && back->id == vertex.id;
      if (is_there && back->bytes == link.bytes) continue;
      throw Error("{}:{}: vertex {} has an edge to {}, but line {} {}", path.string(), lines[vertex.id - 1],
                  vertex.id, link.id, lines[link.id - 1], is_there ? "gives it another weight" : "lacks it");
    }
  }
  if (ends / 2 != header.edges)
    throw Error("{}: announces {} edges, but there are {}, counting each once", header.place, header.edges,
                ends / 2);
}

Snapshot read_vertices(const Path& path, GraphText& text, const GraphHeader& header) {
  Snapshot graph;
  std::vector<uint64_t> lines;
  while (graph.items.size() < header.vertices) {
    const auto words = text.next();
    if (!words)
      throw Error("{}: the file ends after {} of {} vertices", text.place(), lines.size(), header.vertices);
    add_vertex(text, header, *words, graph);
    lines.push_back(text.line());
  }
  if (text.next_filled())
    throw Error("{}: more than the {} vertices announced; an empty line counts as one", text.place(),
                header.vertices);
  check_edges(path, header, graph.items, lines);
  return graph;
}

/// N, if the file is called GRAPH.part.N.
std::optional<int> parts_in_name(const Path& graph, const Path& file) {
  const std::string prefix = graph.filename().string() + ".part.";
  const std::string name = file.filename();
  return name.starts_with(prefix) ? number_in<int>(name.substr(prefix.size())) : std::nullopt;
}

std::vector<Path> partitions_beside(const Path& graph) {
  std::vector<Path> files;
  std::error_code problem;
  for (const auto& entry :
       std::filesystem::directory_iterator(graph.has_parent_path() ? graph.parent_path() : ".", problem))
    if (parts_in_name(graph, entry.path()) > 0) files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

void read_owners(const Path& path, int parts, std::vector<Item>& vertices) {
  if (!Draft::can_keep_ranks(parts - 1, vertices.size()))
    throw Error("{}: {} parts are too many for {} vertices", path.string(), parts, vertices.size());
  GraphText text(path);
  for (Item& vertex : vertices) {
    const auto words = text.next_filled();
    if (!words || words->size() != 1)
      throw Error("{}: expected the part of vertex {} of {}, alone on its line", text.place(), vertex.id,
                  vertices.size());
    vertex.rank = static_cast<int>(text.whole(words->front(), "the part", 0, parts - 1));
  }
  if (text.next_filled()) throw Error("{}: the graph has only {} vertices", text.place(), vertices.size());
}

Trace read_graph(const Path& path) {
  GraphText text(path);
  const GraphHeader header = read_graph_header(text);
  Snapshot graph = read_vertices(path, text, header);
  const std::vector<Path> partitions = partitions_beside(path);
  const int parts = partitions.size() == 1 ? parts_in_name(path, partitions[0]).value_or(1) : 1;
  if (partitions.size() == 1) read_owners(partitions[0], parts, graph.items);

  std::vector<std::string> metrics{"weight"};
  for (size_t weight = 2; weight <= header.weights; ++weight)
    metrics.push_back(fmt::format("weight{}", weight));
  MeshDraft draft(parts, 0, metrics);
  draft.add(std::move(graph));
  Trace trace = draft.finish("metis");
  if (partitions.size() == 1)
    trace.properties.emplace_back("partition", valid_utf8(partitions[0].filename().string()));
  if (partitions.size() > 1)
    trace.warnings.push_back(fmt::format(
        "{}: {} partitions lie beside it, so none is used and rank 0 owns all; keep only one .part.N there",
        path.string(), partitions.size()));
  return trace;
}

/// Rows of whole numbers could be anything, so without a telling name all that is seen must fit.
bool looks_like_graph(const Path& path) {
  std::string head = head_of(path);
  std::ranges::replace(head, '\r', '\n');
  const Path extension = (path.extension() == ".gz" ? path.stem() : path).extension();
  const bool is_named = extension == ".graph" || extension == ".mgraph" || extension == ".metis";
  size_t rows = 0;
  for (const std::string_view line : split(head, '\n')) {
    const GraphWords words = graph_words(line).value_or(GraphWords());
    if (words.empty()) continue;
    if (is_named) return number_in<int64_t>(words[0]).has_value();
    if (rows++ == 0 && (words.size() < 2 || words.size() > 4)) return false;
    if (!std::ranges::all_of(words, [](auto word) { return number_in<uint64_t>(word).has_value(); }))
      return false;
  }
  return rows > 1;
}

std::vector<Path> recognise_graph(const Path& path) {
  if (!looks_like_graph(path)) return {};
  std::vector<Path> files = partitions_beside(path);
  files.insert(files.begin(), path);
  return files;
}

}  // namespace
}  // namespace rankscope::loads

namespace rankscope {

InputFormat metis_input() { return {"METIS graphs", loads::recognise_graph, loads::read_graph}; }

}  // namespace rankscope
