// The list of methods, and the checks that every problem and answer goes through.
#include "features/mesh/balancers/balancer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/text.hpp"
#include "features/mesh/balancers/methods.hpp"
#include "features/mesh/balancers/protocol.hpp"
#include "features/mesh/balancers/workers.hpp"

namespace rankscope::balancers {
namespace {

/// Nanoseconds for each element, in all and on each level of a bisection into the parts. They are what
/// `--partition-time measured` gives for meshes of some 10,000 elements.
struct Effort {
  double once = 0, on_each_level = 0;
};
constexpr Effort geometric_effort{140, 15};

struct KnownMethod {
  std::string_view name;
  Effort effort;
  std::vector<int32_t> (*in_process)(const Problem&) = nullptr;
  std::string_view plugin, package;
  bool needs_positions = false;

  Path library() const { return parts_folder() / fmt::format("balancer-{}.so", plugin); }
};

constexpr std::array<KnownMethod, 8> known_methods{{
    {"greedy", {80, 20}, greedy},
    {"diffusion", {100, 10}, diffusion},
    {"rcb", geometric_effort, nullptr, "zoltan", "libtrilinos-zoltan-dev", true},
    {"rib", {180, 15}, nullptr, "zoltan", "libtrilinos-zoltan-dev", true},
    {"hsfc", {170, 25}, nullptr, "zoltan", "libtrilinos-zoltan-dev", true},
    {"hypergraph", {1000, 3800}, nullptr, "zoltan", "libtrilinos-zoltan-dev"},
    {"metis", {100, 400}, nullptr, "metis", "libmetis-dev"},
    {"scotch", {200, 1000}, nullptr, "scotch", "libscotch-dev"},
}};

const KnownMethod* find_known_method(std::string_view name) {
  const auto* found = std::ranges::find(known_methods, name, &KnownMethod::name);
  return found == known_methods.end() ? nullptr : found;
}

struct PluginName {
  Path library;
  std::string method;
};

PluginName parse_plugin_name(const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool has_name = colon != std::string::npos && text.find('/', colon) == std::string::npos;
  const std::string path = has_name ? text.substr(0, colon) : text;
  if (path.find('/') == std::string::npos && !path.ends_with(".so")) {
    const std::string nearest = suggestion(text, balancer_names());
    throw Error("unknown method '{}'{}", printable(text),
                nearest.empty() ? "; use " + show_list(balancer_names(), "or") + ", or the path of a plug-in"
                                : nearest);
  }
  return {std::filesystem::absolute(path), has_name ? text.substr(colon + 1) : ""};
}

/// Empty if the costs will do as they are. Where nothing costs anything, elements are balanced by number.
std::vector<float> mended_costs(std::span<const float> costs) {
  const auto is_load = [](float cost) { return std::isfinite(cost) && cost > 0; };
  if (std::ranges::all_of(costs, [&](float cost) { return cost == 0 || is_load(cost); }) &&
      std::ranges::any_of(costs, is_load))
    return {};
  std::vector<float> mended(costs.size(), 1);
  if (std::ranges::any_of(costs, is_load))
    std::ranges::transform(costs, mended.begin(), [&](float cost) { return is_load(cost) ? cost : 0; });
  return mended;
}

void check_part_range(const Problem& problem, std::span<const int32_t> parts, std::string_view subject) {
  for (size_t element = 0; element < parts.size(); ++element)
    if (parts[element] < 0 || parts[element] >= std::ssize(problem.shares))
      throw Error("{} element {} in part {}, but the parts are 0 to {}", subject, problem.graph.ids[element],
                  parts[element], std::ssize(problem.shares) - 1);
}

class CheckedBalancer : public Balancer {
 public:
  using Method = std::function<Answer(const Problem&)>;

  CheckedBalancer(std::string name, Method method) : name_(std::move(name)), method_(std::move(method)) {}

  Answer partition(const Problem& problem) override {
    try {
      return checked_partition(problem);
    } catch (const Error& error) {
      throw Error("method {}: {}", printable(name_), error.what());
    }
  }

 private:
  Answer checked_partition(Problem problem) const {
    if (const std::string reason = obstacle(name_, problem.graph); !reason.empty()) throw Error("{}", reason);
    check_part_range(problem, problem.current, "the current placement has");
    if (problem.graph.size() == 0 || problem.shares.size() == 1)
      return {std::vector<int32_t>(problem.graph.size())};
    const std::vector<float> mended = mended_costs(problem.costs);
    if (!mended.empty()) problem.costs = mended;

    Answer answer = method_(problem);
    for (size_t element = 0; element < answer.parts.size(); ++element)
      if (is_pinned(problem, element)) answer.parts[element] = problem.current[element];
    check_part_range(problem, answer.parts, "it put");
    return answer;
  }

  std::string name_;
  Method method_;
};

}  // namespace

std::vector<std::string> balancer_names() {
  std::vector<std::string> names(known_methods.size());
  std::ranges::transform(known_methods, names.begin(), &KnownMethod::name);
  return names;
}

std::string obstacle(const std::string& method, const mesh::Graph& graph) {
  const KnownMethod* known = find_known_method(method);
  std::error_code ignored;
  if (known == nullptr) {
    const Path library = parse_plugin_name(method).library;
    return is_regular_file(library, ignored)
               ? ""
               : fmt::format("there is no file {}", printable(library.string()));
  }
  if (known->in_process != nullptr) return "";
  if (known->needs_positions && graph.size() > 0 && (graph.dimensions == 0 || graph.centres.empty()))
    return "it needs the positions of elements, and this mesh has none";
  if (!exists(known->library(), ignored))
    return fmt::format("this build lacks it; build rankscope from source, with {} installed", known->package);
  if (const std::string failure = load_failure(known->library()); !failure.empty())
    return fmt::format("its plug-in does not load ({}); install {}", failure, known->package);
  return "";
}

double usual_seconds(const std::string& method, const mesh::Graph& graph, int parts) {
  const KnownMethod* known = find_known_method(method);
  const Effort effort = known != nullptr ? known->effort : geometric_effort;
  return 1e-9 * static_cast<double>(graph.size()) * (effort.once + effort.on_each_level * std::log2(parts));
}

std::unique_ptr<Balancer> make_balancer(const std::string& method) {
  const KnownMethod* known = find_known_method(method);
  if (known != nullptr && known->in_process != nullptr)
    return std::make_unique<CheckedBalancer>(method, [known](const Problem& problem) {
      const double start = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
      return Answer{known->in_process(problem), cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - start};
    });
  const PluginName plugin =
      known != nullptr ? PluginName{known->library(), method} : parse_plugin_name(method);
  return std::make_unique<CheckedBalancer>(method, [plugin](const Problem& problem) {
    return partition_in_worker(plugin.library, plugin.method, problem);
  });
}

}  // namespace rankscope::balancers
