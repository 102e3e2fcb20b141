#include "interchange/common/callers.hpp"

#include "interchange/table/numbers.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// PyTorch gives paths from the root of their package, so only a name tells a library from the user's code.
bool is_python_library(std::string_view file) {
  constexpr auto names = std::to_array<std::string_view>({"abc",
                                                          "accelerate",
                                                          "apex",
                                                          "ast",
                                                          "asyncio",
                                                          "collections",
                                                          "concurrent",
                                                          "contextlib",
                                                          "copy",
                                                          "dataclasses",
                                                          "datasets",
                                                          "deepspeed",
                                                          "dis",
                                                          "einops",
                                                          "enum",
                                                          "functools",
                                                          "importlib",
                                                          "inspect",
                                                          "json",
                                                          "lightning",
                                                          "lightning_fabric",
                                                          "logging",
                                                          "multiprocessing",
                                                          "numpy",
                                                          "os",
                                                          "pathlib",
                                                          "pickle",
                                                          "PIL",
                                                          "pytorch_lightning",
                                                          "queue",
                                                          "random",
                                                          "re",
                                                          "runpy",
                                                          "selectors",
                                                          "socket",
                                                          "threading",
                                                          "torch",
                                                          "torchaudio",
                                                          "torchrec",
                                                          "torchvision",
                                                          "tqdm",
                                                          "traceback",
                                                          "transformers",
                                                          "triton",
                                                          "types",
                                                          "typing",
                                                          "warnings",
                                                          "weakref",
                                                          "_weakrefset"});
  return is_installed_python(file) || std::ranges::count(names, file.substr(0, file.find_first_of("/."))) > 0;
}

std::optional<Location> users_frame_in(std::string_view name) {
  const size_t close = name.find("): ");
  const size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos ||
      is_python_library(name.substr(0, open)))
    return std::nullopt;
  const auto line = number_in<uint32_t>(name.substr(open + 1, close - open - 1));
  if (!line) return std::nullopt;
  return Location{std::string(name.substr(0, open)), *line, std::string(name.substr(close + 3))};
}

class CallerNamer {
 public:
  CallerNamer(Draft& draft, const std::vector<Origin>& origins) : draft_(draft), origins_(origins) {}

  void name(Rank& rank, int number) {
    std::vector<Context> stack;
    for (const Thread& thread : rank.threads)
      for (const Call& call : thread.is_device ? CallSpan() : rank.calls_of(thread)) {
        stack.resize(call.depth);
        const Placed& placed =
            place(draft_.trace.sites[call.site].function, stack.empty() ? Context() : stack.back());
        if (placed.site != call.site) rank.calls.set_site(call.id, placed.site);
        stack.push_back(placed.within);
      }
    for (const Flow& flow : rank.flows) {
      if (flow.to_rank != number) continue;
      const Site launch = draft_.trace.sites[rank.calls[flow.from].site];
      const FunctionId function = draft_.trace.sites[rank.calls[flow.to].site].function;
      if (origin_of(function) == Origin::other)
        rank.calls.set_site(flow.to, place(function, {launch.location, launch.through}).site);
    }
  }

 private:
  struct Context {
    LocationId place{0};
    FrameId operation;
  };
  struct Placed {
    SiteId site;
    Context within;
  };
  using Key = std::array<uint32_t, 3>;

  Origin origin_of(FunctionId function) const {
    return function < origins_.size() ? origins_[function] : Origin::other;
  }

  const Placed& place(FunctionId function, Context around) {
    const Key key{function, around.place, around.operation};
    auto& [recent_key, recent] =
        recent_[(key[0] * 2654435761U + key[1] * 40503 + key[2] * 97) % recent_.size()];
    if (recent != nullptr && recent_key == key) return *recent;
    const auto [entry, is_new] = known_.try_emplace(key);
    if (is_new) entry->second = place_anew(function, around);
    recent_key = key;
    return *(recent = &entry->second);
  }

  Placed place_anew(FunctionId function, Context around) {
    Catalogue& catalogue = draft_.catalogue;
    const std::string& name = draft_.trace.functions[function].name;
    const Origin origin = origin_of(function);
    if (const auto frame = origin == Origin::python ? users_frame_in(name) : std::nullopt)
      around = {catalogue.location(*frame)};
    const bool repeats =
        around.operation.exists() &&
        draft_.trace.locations[draft_.trace.frames[around.operation].location].caller == name;
    const SiteId site = catalogue.site(function, around.place, {}, repeats ? FrameId() : around.operation);
    if (origin == Origin::annotation && draft_.trace.locations[around.place].file.empty())
      around = {catalogue.location({.caller = name})};
    if (origin == Origin::operation && !around.operation.exists() && !name.starts_with("autograd::engine::"))
      around.operation = catalogue.frame({}, catalogue.location({.caller = name}));
    return {site, around};
  }

  Draft& draft_;
  const std::vector<Origin>& origins_;
  std::map<Key, Placed> known_;
  std::vector<std::pair<Key, const Placed*>> recent_ = decltype(recent_)(8191);
};

}  // namespace

void name_callers(Draft& draft, const std::vector<Origin>& origins) {
  CallerNamer namer(draft, origins);
  for (int number = 0; number < std::ssize(draft.trace.ranks); ++number)
    namer.name(draft.trace.ranks[number], number);
}

}  // namespace rankscope
