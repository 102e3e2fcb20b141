// What the names and arguments of PyTorch's events mean.
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.hpp"
#include "interchange/chrome/pytorch.hpp"
#include "interchange/table/numbers.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::chrome {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

/// Of "Float", "c10::BFloat16" or "long int"; 0 if it is no type of a tensor.
int64_t element_size(std::string_view type) {
  constexpr auto sizes = std::to_array<std::pair<std::string_view, int64_t>>({{"complexdouble", 16},
                                                                              {"complex<double", 16},
                                                                              {"complex", 8},
                                                                              {"float8", 1},
                                                                              {"bfloat16", 2},
                                                                              {"half", 2},
                                                                              {"short", 2},
                                                                              {"double", 8},
                                                                              {"long", 8},
                                                                              {"float", 4},
                                                                              {"int", 4},
                                                                              {"char", 1},
                                                                              {"byte", 1},
                                                                              {"bool", 1}});
  const std::string name = lower_case(type);
  for (const auto& [word, size] : sizes)
    if (name.find(word) != std::string::npos) return size;
  return 0;
}

constexpr int64_t most_elements = int64_t{1} << 44;

int64_t count_in(std::string_view text) {
  return std::clamp<int64_t>(number_in<int64_t>(trimmed(text)).value_or(0), 0, most_elements);
}

/// Of the first tensor, if the profile has shapes.
int64_t input_bytes(const Event& event) {
  std::string_view shape = event.argument("Input Dims");
  shape = shape.substr(0, shape.find(']'));
  double elements = 1;
  for (const std::string_view extent : split(shape.substr(shape.rfind('[') + 1), ','))
    if (!trimmed(extent).empty()) elements *= static_cast<double>(count_in(extent));
  const std::string_view types = event.argument("Input type");
  return elements < most_elements
             ? static_cast<int64_t>(elements) * element_size(types.substr(0, types.find(',')))
             : 0;
}

}  // namespace

Sort sort_of(const Event& event) {
  const std::string_view name = event.name, category = event.category;
  if (is_one_of(category, {"cuda_runtime", "cuda_driver", "Runtime"})) return Sort::runtime_call;
  if (is_one_of(category, {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"}))
    return role_on_stream(name) == DeviceRole::communication ? Sort::nccl_kernel : Sort::stream_work;
  if (!is_one_of(category, {"cpu_op", "user_annotation", "Operator"})) return Sort::plain;
  if (name.starts_with("ProfilerStep#")) return Sort::step;
  if (name.starts_with("nccl:") || name == "record_param_comms") return Sort::nccl_note;
  if (name.starts_with("gloo:")) return Sort::gloo_work;
  if (name.starts_with("c10d::")) return Sort::gloo_launch;
  return name.starts_with("autograd::engine::evaluate_function") ? Sort::backward : Sort::plain;
}

Origin origin_of(const Event& event, Sort sort) {
  if (sort == Sort::step || sort == Sort::nccl_note || sort == Sort::gloo_work) return Origin::other;
  if (event.category == "user_annotation") return Origin::annotation;
  if (event.category == "python_function") return Origin::python;
  return is_one_of(event.category, {"cpu_op", "Operator"}) ? Origin::operation : Origin::other;
}

std::string steady_name(std::string_view name, Sort sort) {
  if (sort == Sort::step) return step_name;
  if (!name.starts_with("<built-in method ")) return std::string(name);
  const std::string_view owned = name.substr(0, name.find(" object at 0x"));
  const std::string_view plain = owned.substr(0, owned.find(" of pybind11_builtins"));
  return std::string(plain) + (plain.size() < name.size() ? ">" : "");
}

bool is_profilers_own(const Event& event) {
  if (event.category.empty())
    return event.name == "Record Window End" || event.name == "Iteration Start: PyTorch Profiler";
  return event.category == "gpu_user_annotation" ||
         (event.category == "Trace" && event.name.starts_with("PyTorch Profiler"));
}

Job::Job(std::string_view json) {
  using Json = nlohmann::json;
  const Json info = Json::parse(valid_utf8(json), nullptr, false);
  const auto member = [](const Json& object, const char* name) {
    return object.is_object() ? object.value(name, Json()) : Json();
  };
  const auto text = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  rank = number_in<int>(text(member(info, "rank")));
  size = number_in<int>(text(member(info, "world_size")));
  if (size < 1 || size > static_cast<int>(Draft::most_ranks)) size.reset();
  for (const Json& entry : member(info, "pg_config")) {
    Group& group = groups[text(member(entry, "pg_name"))];
    group.backends = text(member(entry, "backend_config"));
    for (const Json& one : member(entry, "ranks"))
      group.ranks.push_back(number_in<int>(text(one)).value_or(-1));
    // No list stands for all ranks.
    if (group.ranks.empty()) {
      group.ranks.resize(size.value_or(0));
      std::iota(group.ranks.begin(), group.ranks.end(), 0);
    }
  }
}

Exchange::Exchange(const Event& event)
    : action(event.argument("Collective name")),
      group(event.argument("Process Group Name")),
      members(event.argument("Process Group Ranks")),
      group_size(number_in<int>(event.argument("Group size"))) {
  const int64_t size = element_size(event.argument("dtype"));
  bytes = size > 0 ? size * count_in(event.argument("In msg nelems")) : input_bytes(event);
  received = size * count_in(event.argument("Out msg nelems"));
  for (const char* name : {"Dst Rank", "Src Rank"})
    if (const auto rank = number_in<int>(event.argument(name)); rank >= 0) peer = rank;
  const std::string_view name = event.name;
  if (name.starts_with("nccl:") || name.starts_with("gloo:")) {  // "nccl:send 0->1"
    action = name.substr(5, name.find(' ') - 5);
    if (const size_t arrow = name.find_last_of(">-"); arrow != std::string_view::npos)
      peer = number_in<int>(name.substr(arrow + 1));
  }
  if (name == "c10d::send" || name == "c10d::recv_")
    if (const auto inputs = split(event.argument("Concrete Inputs"), '"'); inputs.size() > 5)
      peer = number_in<int>(inputs[5]);
}

void Exchange::complete_from(const Exchange& other) {
  for (const auto text : {&Exchange::action, &Exchange::group, &Exchange::members})
    if ((this->*text).empty()) this->*text = other.*text;
  if (bytes == 0) std::tie(bytes, received) = std::tie(other.bytes, other.received);
  if (!group_size) group_size = other.group_size;
  if (!peer) peer = other.peer;
}

}  // namespace rankscope::chrome
