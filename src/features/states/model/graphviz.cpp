// Draws a model for Graphviz.
#include <fmt/core.h>

#include "base/text.hpp"
#include "features/states/model/model_file.hpp"

namespace rankscope::model {
namespace {

/// Graphviz reads both backslash escapes and HTML entities in a label.
std::string label_text(std::string_view name) {
  std::string text;
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
    if (letter == '&') text += "amp;";
  }
  return text;
}

}  // namespace

std::string model_graphviz(const Model& model) {
  const std::vector<double> shares = long_run_shares(model.chain);
  std::string text = "digraph model {\n  node [shape=box, style=rounded];\n";
  for (size_t at = 0; at < shares.size(); ++at) {
    const Chain::Node& node = model.chain.nodes[at];
    text += fmt::format("  s{} [label=\"{}\\n{}, {} a visit\"{}];\n", at, label_text(node.state.name),
                        show_share(shares[at]), show_seconds(node.mean_holding),
                        node.state.cycle.empty() ? "" : ", peripheries=2");
    for (const Chain::Edge& edge : node.edges)
      text += fmt::format("  s{} -> s{} [label=\"{:.3g}\", penwidth={:.1f}];\n", at, edge.to,
                          edge.probability, 0.5 + 2.5 * edge.probability);
  }
  return text + "}\n";
}

}  // namespace rankscope::model
