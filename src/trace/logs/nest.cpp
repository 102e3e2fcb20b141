#include "trace/logs/nest.hpp"

#include <unordered_map>

#include "base/runtime_libraries.hpp"
#include "trace/logs/addresses.hpp"

namespace rankscope {
namespace {

/// One of the statements that lead to a call, each of which holds or calls the next.
struct Step {
  uint32_t body = 0;      ///< the function or loop around it, by one path; numbered as they are first reached
  uint32_t loop = 0;      ///< the innermost
  uint32_t function = 0;  ///< the body of the innermost
  uint64_t call = 0;
  const Statement* statement = nullptr;  ///< none for the MPI function, which ends the route
};
using Route = std::vector<Step>;

class NestFinder {
 public:
  NestFinder(const logs::Definitions& process, const SymbolTable& symbols)
      : process_(process), symbols_(symbols), routes_(process.sites.size()), latest_(routes_.size()) {}

  /// The passage from the last known call to one from this site.
  uint32_t go_to(uint32_t site) {
    auto& [from, passage] = latest_[site];
    if (from != last_) std::tie(from, passage) = std::pair(last_, passage_to(site));
    if (passage != 0) last_ = site;
    return passage;
  }

  Nest finish(const CodeNames& names, Column<uint32_t> by_call) {
    if (nest_.loops.size() == 1) return {};
    find_fences();
    find_copies(names);
    nest_.by_call = std::move(by_call);
    return std::move(nest_);
  }

 private:
  static constexpr uint32_t start = UINT32_MAX - 1;

  uint32_t body_in(const Route& route, uint64_t caller, const std::string& name, uint64_t address) {
    const uint32_t outer = route.empty() ? 0 : route.back().body;
    return bodies_.try_emplace({outer, caller, name, address}, bodies_.size() + 1).first->second;
  }

  /// Empty if some code on the way is not known, or the path does not reach back to the program's start.
  Route route_to(const logs::Site& site) {
    std::vector<std::pair<uint64_t, const std::vector<Statement>*>> chain;
    for (uint64_t frame = site.path < process_.frames.size() ? site.path : 0; frame != 0;
         frame = process_.frames[frame].parent) {
      const logs::Address& address = process_.frames[frame].address;
      const Binary binary = logs::binary_of(process_, address);
      if (is_runtime_library(binary.path)) continue;
      const auto flows = symbols_.flows.find(binary);
      if (flows == symbols_.flows.end()) return {};
      const auto flow = flows->second.find(address.offset);
      if (flow == flows->second.end() || flow->second.empty()) return {};
      chain.emplace_back(address.offset, &flow->second);
    }
    Route route;
    uint64_t caller = 0;
    uint32_t loop = 0;
    for (auto link = chain.rbegin(); link != chain.rend(); caller = link++->first) {
      const uint32_t function = body_in(route, caller, "", link->second->front().body);
      if (route.empty() && function != 1) return {};
      for (const Statement& statement : *link->second) {
        const uint32_t body = body_in(route, caller, "", statement.body);
        if (&statement != &link->second->front()) {
          const auto [known, is_new] = loops_.try_emplace(body, nest_.loops.size());
          if (is_new) nest_.loops.push_back({loop, statement.function});
          loop = known->second;
        }
        route.push_back({body, loop, function, link->first, &statement});
      }
    }
    if (!route.empty()) route.push_back({body_in(route, caller, site.function, 0), loop});
    return route;
  }

  Nest::Passage between(const Route& from, const Route& to) const {
    const auto [left, entered] = std::ranges::mismatch(from, to, {}, &Step::body, &Step::body);
    const Step& old_step = *std::prev(left);
    const Step& new_step = *std::prev(entered);
    // If one instruction leads into two functions, the first may have ended by jumping to the second.
    const bool goes_on =
        left != from.end() && (old_step.call == new_step.call ? entered->body > left->body
                                                              : old_step.statement->leads_to(new_step.call));
    return {to.back().loop, new_step.loop, !goes_on};
  }

  uint32_t passage_to(uint32_t site) {
    const auto [known, is_new] = passages_.try_emplace(uint64_t{last_} << 32 | site);
    if (!is_new) return known->second;
    if (routes_[site].empty()) routes_[site] = route_to(process_.sites[site]);
    const Route& route = routes_[site];
    if (route.empty()) return 0;
    nest_.passages.push_back(last_ == start ? Nest::Passage{route.back().loop}
                                            : between(routes_[last_], route));
    return known->second = nest_.passages.size() - 1;
  }

  void find_fences() {
    using enum Nest::Fence;
    // For each body: how surely each of its statements makes a call, by the body that it leads into.
    std::map<uint32_t, std::map<uint32_t, Nest::Fence>> statements;
    std::map<uint32_t, std::span<const Step>> ways_in;  // by loop
    for (const Route& route : routes_) {
      bool is_sure = true, is_likely = true;  // as far as the call, and within the function
      for (size_t at = route.size(); at-- > 1;) {
        const Step& step = route[at - 1];
        is_sure = is_sure && step.statement->is_sure;
        is_likely = step.statement->is_likely && (is_likely || route[at].function != step.function);
        Nest::Fence& fence = statements[step.body][route[at].body];
        fence = std::max(fence, is_sure ? sure : is_likely ? likely : none);
        if (route[at].loop != step.loop) ways_in[route[at].loop] = std::span(route).first(at + 1);
      }
    }
    for (const auto& [number, way] : ways_in) {
      Nest::Loop& loop = nest_.loops[number];
      for (size_t at = 1; at < way.size(); ++at)
        if (way[at - 1].loop == loop.parent)
          for (const auto& [body, fence] : statements[way[at - 1].body])
            if (body != way[at].body) loop.fence = std::max(loop.fence, fence);
    }
  }

  void find_copies(const CodeNames& names) {
    std::map<std::pair<uint32_t, std::string_view>, std::vector<const Route*>> by_lines;
    for (size_t site = 0; site < routes_.size(); ++site)
      if (!routes_[site].empty())
        by_lines[{names.frames[process_.sites[site].path], process_.sites[site].function}].push_back(
            &routes_[site]);
    for (Nest::Loop& loop : nest_.loops) loop.is_copied = true;
    for (const auto& [lines, copies] : by_lines) {
      std::map<uint64_t, std::set<uint64_t>> calls;  // by function
      for (const Route* route : copies)
        for (const Step& step : *route) calls[step.function].insert(step.call);
      for (const Route* route : copies)
        for (size_t at = 1; at < route->size(); ++at)
          if (const Step& step = (*route)[at];
              step.loop != (*route)[at - 1].loop && calls[step.function].size() == 1)
            nest_.loops[step.loop].is_copied = false;
    }
  }

  const logs::Definitions& process_;
  const SymbolTable& symbols_;
  Nest nest_{{Nest::Loop()}, {Nest::Passage()}};
  std::vector<Route> routes_;  ///< by site
  struct Latest {
    uint32_t from = UINT32_MAX, passage = 0;
  };
  std::vector<Latest> latest_;  ///< by site
  uint32_t last_ = start;
  std::unordered_map<uint64_t, uint32_t> passages_;  ///< by both sites
  std::map<std::tuple<uint32_t, uint64_t, std::string, uint64_t>, uint32_t> bodies_;
  std::map<uint32_t, uint32_t> loops_;  ///< by body
};

}  // namespace

Nest find_nest(const logs::Definitions& process, const SymbolTable& symbols, const CodeNames& names,
               Column<uint32_t> paths) {
  if (paths.empty() || symbols.flows.empty()) return {};
  NestFinder finder(process, symbols);
  for (uint32_t& path : paths)
    if (path != 0) path = finder.go_to(path - 1);
  return finder.finish(names, std::move(paths));
}

}  // namespace rankscope
