#include "features/states/model/model_file.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/states/model/memory.hpp"

namespace rankscope::model {
namespace {

using ModelJson = nlohmann::ordered_json;

constexpr const char* model_format = "rankscope model";
constexpr int model_version = 1;
constexpr double largest_amount = 1e15;

template <class T>
ModelJson or_null(const std::optional<T>& value) {
  return value ? ModelJson(*value) : ModelJson();
}

ModelJson edges_json(const std::vector<Chain::Edge>& edges, std::span<const Bounds> bounds) {
  ModelJson list = ModelJson::array();
  for (size_t at = 0; at < edges.size(); ++at) {
    list.push_back(
        {{"to", edges[at].to}, {"probability", edges[at].probability}, {"count", edges[at].count}});
    if (!bounds.empty()) list.back().update({{"low", bounds[at].low}, {"high", bounds[at].high}});
  }
  return list;
}

ModelJson state_json(const Chain::Node& node, const StateFit& fit, double share) {
  ModelJson cycle = ModelJson::array();
  for (const auto& [part, mean] : node.state.cycle) cycle.push_back({{"part", part}, {"mean_s", mean}});
  return {{"name", node.state.name},
          {"share", share},
          {"low", fit.share.low},
          {"high", fit.share.high},
          {"visits", node.visits},
          {"starts", fit.starts},
          {"seconds", node.seconds},
          {"mean_holding_s", node.mean_holding},
          {"deviation_s", node.holding_deviation},
          {"distribution", family_names[static_cast<size_t>(fit.holding.family)]},
          {"shape", fit.holding.shape},
          {"slices", fit.holding.slices},
          {"fit_error", or_null(fit.holding.distance)},
          {"cycle", cycle},
          {"next", edges_json(node.edges, fit.edges)}};
}

/// A value in the file, which knows its place for errors.
struct ModelValue {
  const ModelJson& json;
  const std::string& file;
  std::string place;

  void expect(bool holds, std::string_view what) const {
    if (!holds) throw Error("{}: {} must be {}", file, place.empty() ? "the file" : place, what);
  }
  ModelValue operator[](const char* key) const {
    static const ModelJson missing;
    expect(json.is_object(), "an object");
    const auto found = json.find(key);
    return {found == json.end() ? missing : *found, file, place + "/" + key};
  }
  std::vector<ModelValue> items() const {
    expect(json.is_array(), "a list");
    std::vector<ModelValue> list;
    list.reserve(json.size());
    for (const ModelJson& item : json) list.push_back({item, file, fmt::format("{}/{}", place, list.size())});
    return list;
  }
  std::string text() const {
    expect(json.is_string(), "a text");
    return json.get<std::string>();
  }
  double number(double lowest = 0, double highest = largest_amount) const {
    if (!json.is_number() || json.get<double>() < lowest || json.get<double>() > highest)
      expect(false, fmt::format("a number from {:g} to {:g}", lowest, highest));
    return json.get<double>();
  }
  int64_t whole(double highest = largest_amount) const {
    const double value = number(0, highest);
    expect(value == std::floor(value), "a whole number");
    return static_cast<int64_t>(value);
  }
  uint32_t state(size_t count) const { return static_cast<uint32_t>(whole(static_cast<double>(count) - 1)); }
  std::optional<double> if_known() const {
    return json.is_null() ? std::nullopt : std::optional(number(-HUGE_VAL, HUGE_VAL));
  }
  Bounds bounds() const { return {(*this)["low"].number(0, 1), (*this)["high"].number(0, 1)}; }
};

std::vector<Chain::Edge> read_edges(const ModelValue& list, size_t states) {
  std::vector<Chain::Edge> edges;
  double sum = 0;
  for (const ModelValue& item : list.items()) {
    edges.push_back({item["to"].state(states), item["count"].whole(), item["probability"].number(0, 1)});
    sum += edges.back().probability;
  }
  list.expect(edges.empty() || std::abs(sum - 1) < 1e-3,
              fmt::format("probabilities that add up to 1, not {:g}", sum));
  return edges;
}

Holding read_holding(const ModelValue& state) {
  const auto* family = std::ranges::find(family_names, state["distribution"].text());
  state["distribution"].expect(family != family_names.end(),
                               show_list({family_names.begin(), family_names.end()}, "or"));
  Holding holding{.family = static_cast<Family>(family - family_names.begin()),
                  .distance = state["fit_error"].if_known()};
  if (holding.family == Family::gamma || holding.family == Family::lognormal)
    holding.shape = state["shape"].number(1e-15);
  if (holding.family != Family::empirical) return holding;
  for (const ModelValue& slice : state["slices"].items()) holding.slices.push_back(slice.number());
  state["slices"].expect(!holding.slices.empty(), "a list of at least one number");
  return holding;
}

void read_state(const ModelValue& state, size_t states, Model& model) {
  Chain::Node node{{state["name"].text()},        state["visits"].whole(),
                   state["seconds"].number(),     state["mean_holding_s"].number(),
                   state["deviation_s"].number(), read_edges(state["next"], states)};
  for (const ModelValue& part : state["cycle"].items())
    node.state.cycle.emplace_back(part["part"].text(), part["mean_s"].number());
  StateFit fit{
      .holding = read_holding(state), .share = state.bounds(), .starts = state["starts"].whole(UINT32_MAX)};
  for (const ModelValue& edge : state["next"].items()) fit.edges.push_back(edge.bounds());
  model.chain.nodes.push_back(std::move(node));
  model.states.push_back(std::move(fit));
}

Context read_context(const ModelValue& item, size_t states) {
  Context context{.edges = read_edges(item["next"], states)};
  for (const ModelValue& state : item["history"].items()) context.history.push_back(state.state(states));
  item["history"].expect(context.history.size() > 1 && context.history.size() <= highest_order,
                         fmt::format("a list of 2 to {} states", highest_order));
  return context;
}

Check read_check(const ModelValue& item) {
  const std::vector<std::string> names = {"stationarity", "memory", "held_back", "pooling"};
  item["check"].expect(std::ranges::count(names, item["check"].text()) == 1, show_list(names, "or"));
  const ModelValue passed = item["passed"];
  passed.expect(passed.json.is_null() || passed.json.is_boolean(), "true, false or null");
  return {item["check"].text(),
          passed.json.is_null() ? std::nullopt : std::optional(passed.json.get<bool>()),
          item["statistic"].if_known(),
          item["p_value"].if_known(),
          item["effect"].if_known(),
          item["verdict"].text()};
}

bool shares_follow(const Chain& chain, std::span<const ModelValue> states) {
  const std::vector<double> shares = long_run_shares(chain);
  for (size_t at = 0; at < shares.size(); ++at) {
    const ModelJson& stored = states[at]["share"].json;
    if (!stored.is_number() || std::abs(stored.get<double>() - shares[at]) > 1e-4) return false;
  }
  return true;
}

void drop_stale_parts(Model& model) {
  model.has_intervals = false;
  model.checks.clear();
  for (StateFit& fit : model.states) {
    fit.share = {};
    std::ranges::fill(fit.edges, Bounds());
    fit.holding.distance.reset();
  }
}

ModelJson parse_model_json(const std::string& file, std::string_view text) {
  try {
    return ModelJson::parse(text, [&](int depth, ModelJson::parse_event_t, const ModelJson&) {
      if (depth > 16) throw Error("{}: nested too deeply for a model", file);
      return true;
    });
  } catch (const ModelJson::exception& problem) {
    const std::string_view cause = problem.what();
    throw Error("{}: not a model in JSON: {}", file, printable(cause.substr(cause.find(' ') + 1, 200)));
  }
}

}  // namespace

std::string model_json(const Model& model) {
  std::string text = fmt::format(R"({{"format": "{}", "version": {},)"
                                 "\n"
                                 R"( "states": [)",
                                 model_format, model_version);
  const auto add_line = [&](const ModelJson& item) {
    text += text.ends_with('[') ? "\n  " : ",\n  ";
    text += item.dump(-1, ' ', false, ModelJson::error_handler_t::replace);
  };
  const std::vector<double> shares = long_run_shares(model.chain);
  for (size_t at = 0; at < shares.size(); ++at) {
    ModelJson state = state_json(model.chain.nodes[at], model.states[at], shares[at]);
    // Else the next reader would take what is left of the intervals for real ones.
    if (!model.has_intervals) state["share"] = nullptr;
    add_line(state);
  }
  text += "],\n \"contexts\": [";
  for (const Context& context : model.contexts)
    add_line({{"history", context.history}, {"next", edges_json(context.edges, {})}});
  text += "],\n \"checks\": [";
  for (const Check& check : model.checks)
    add_line({{"check", check.name},
              {"passed", or_null(check.passed)},
              {"statistic", or_null(check.statistic)},
              {"p_value", or_null(check.p_value)},
              {"effect", or_null(check.effect)},
              {"verdict", check.verdict}});
  return text + "]}\n";
}

Model parse_model(const std::string& file, std::string_view text) {
  const ModelJson json = parse_model_json(file, text);
  const ModelValue root{json, file, ""};
  if (!json.is_object() || root["format"].json != model_format)
    throw Error("{}: not a model; 'rankscope model RUN --save FILE.json' writes one", file);
  if (const int64_t version = root["version"].whole(); version != model_version)
    throw Error("{}: a model of version {}, but this rankscope reads version {}; use a newer one", file,
                version, model_version);
  Model model;
  const std::vector<ModelValue> states = root["states"].items();
  for (const ModelValue& state : states) read_state(state, states.size(), model);
  root["states"].expect(std::ranges::any_of(model.states, [](const StateFit& fit) { return fit.starts > 0; }),
                        "a list in which some state has 'starts' above 0");
  for (const ModelValue& item : root["contexts"].items())
    model.contexts.push_back(read_context(item, states.size()));
  for (const ModelValue& item : root["checks"].items()) model.checks.push_back(read_check(item));
  if (!shares_follow(model.chain, states)) drop_stale_parts(model);
  return model;
}

}  // namespace rankscope::model
