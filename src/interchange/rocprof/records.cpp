#include "interchange/rocprof/records.hpp"

#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::rocprof {
namespace {

using Json = nlohmann::json;
using Keys = std::initializer_list<const char*>;

/// Null if it is not there.
const Json& member(const Json& object, Keys keys) {
  static const Json none;
  const Json* value = &object;
  for (const char* key : keys) value = value->contains(key) ? &value->at(key) : &none;
  return *value;
}

const Json& element(const Json& list, int64_t index) {
  static const Json none;
  return list.is_array() && index >= 0 && index < std::ssize(list) ? list.at(index) : none;
}

std::optional<int64_t> number(const Json& object, Keys keys) {
  const Json& value = member(object, keys);
  if (value.is_number_float() && std::abs(value.get<double>()) < 9e18)
    return std::llround(value.get<double>());
  return value.is_number_integer() ? std::optional(value.get<int64_t>()) : std::nullopt;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

class BlockBuffer : public std::streambuf {
 public:
  explicit BlockBuffer(TextInput& input) : input_(input) {}

 protected:
  int_type underflow() override {
    block_ = input_.next_block();
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

 private:
  TextInput& input_;
  std::string block_;
};

/// What a record gives by number.
struct Numbers {
  int64_t kind = 0, operation = 0, kernel = 0;
  int64_t agent = 0, destination = 0;  ///< the first is a copy's source
};

/// The tables of one process.
class Names {
 public:
  Names(const Json& process, Draft& draft)
      : kinds_(member(process, {"strings", "buffer_records"})), draft_(draft) {
    std::multimap<int64_t, int64_t> by_node;
    constexpr int64_t gpu = 2;
    for (const Json& agent : member(process, {"agents"}))
      if (number(agent, {"type"}) == gpu)
        by_node.emplace(number(agent, {"node_id"}).value_or(0), number(agent, {"id", "handle"}).value_or(0));
    for (const auto& [node, handle] : by_node) gpus_.emplace(handle, static_cast<int>(gpus_.size()));
    for (const Json& symbol : member(process, {"kernel_symbols"}))
      kernels_.emplace(number(symbol, {"kernel_id"}).value_or(-1), &symbol);
    for (const Json& entry : member(process, {"strings", "marker_api"}))
      messages_.emplace(number(entry, {"key"}).value_or(-1), text_of(member(entry, {"value"})));
  }

  /// False for work that is on no GPU.
  bool resolve(const Numbers& numbers, Record& record) {
    if (record.domain == Domain::kernel || record.domain == Domain::copy) {
      const bool from_gpu = gpus_.contains(numbers.agent), to_gpu = gpus_.contains(numbers.destination);
      if (!from_gpu && !to_gpu) return false;
      record.gpu = gpus_.at(from_gpu ? numbers.agent : numbers.destination);
      record.site = record.domain == Domain::kernel
                        ? kernel_site(numbers.kernel)
                        : draft_.site(fmt::format("Memcpy {}to{}", from_gpu ? 'D' : 'H', to_gpu ? 'D' : 'H'));
      return true;
    }
    std::string name =
        text_of(element(member(element(kinds_, numbers.kind), {"operations"}), numbers.operation));
    if (name == "roctxRangeStartA" || name == "roctxProcessRangeA") record.domain = Domain::free_range;
    if (record.domain == Domain::range || record.domain == Domain::free_range)
      if (const auto message = messages_.find(record.correlation); message != messages_.end())
        name = message->second;
    record.site = draft_.site(name.empty() ? "unnamed" : name);
    return true;
  }

 private:
  SiteId kernel_site(int64_t id) {
    const auto [entry, is_new] = sites_.try_emplace(id);
    if (!is_new) return entry->second;
    std::string name;
    if (const auto symbol = kernels_.find(id); symbol != kernels_.end())
      for (const char* key : {"formatted_kernel_name", "demangled_kernel_name", "kernel_name"})
        if (name.empty()) name = text_of(member(*symbol->second, {key}));
    // The symbol is that of the kernel's descriptor.
    for (const std::string_view ending : {" [clone .kd]", " (.kd)", ".kd"})
      if (name.ends_with(ending)) name.resize(name.size() - ending.size());
    return entry->second = draft_.site(name.empty() ? fmt::format("kernel {}", id) : name);
  }

  const Json& kinds_;
  Draft& draft_;
  std::map<int64_t, int> gpus_;  ///< by agent
  std::map<int64_t, const Json*> kernels_;
  std::map<int64_t, SiteId> sites_;          ///< of kernels
  std::map<int64_t, std::string> messages_;  ///< by correlation
};

/// Takes each record as it is parsed, so that only the tables are ever held as JSON.
class Gatherer {
 public:
  Gatherer(const Path& path, Draft& draft) : path_(path), draft_(draft) {}

  /// Whether the parser is to keep the value.
  bool visit(int depth, Json::parse_event_t event, const Json& value) {
    constexpr int of_process = 2, of_record = 5, deepest = 256;
    if (depth > deepest)
      throw Error("{}: the JSON nests more than {} deep, which is the limit", path_.string(), deepest);
    if (event == Json::parse_event_t::key && depth == of_process + 1) {
      section_ = text_of(value);
      return section_ == "metadata" || section_ == "agents" || section_ == "strings" ||
             section_ == "kernel_symbols" || section_ == "buffer_records";
    }
    if (event == Json::parse_event_t::key && depth == of_process + 2) list_ = text_of(value);
    if (event != Json::parse_event_t::object_end) return true;
    if (depth == of_process)
      end_process(value);
    else if (depth == of_record && section_ == "buffer_records")
      add_record(value);
    else
      return true;
    return false;
  }

  std::vector<Process> processes;

 private:
  static constexpr Time latest = 3'000'000'000'000'000'000;

  void add_record(const Json& json) {
    static const std::map<std::string, Domain> domains = {
        {"hip_api", Domain::runtime},  {"hsa_api", Domain::runtime},        {"rccl_api", Domain::rccl},
        {"marker_api", Domain::range}, {"kernel_dispatch", Domain::kernel}, {"memory_copy", Domain::copy}};
    const auto domain = domains.find(list_);
    if (domain == domains.end()) return draft_.skipped.add(fmt::format("records of '{}'", excerpt(list_)));
    const auto field = [&](Keys keys) { return number(json, keys).value_or(-1); };
    const Interval interval{field({"start_timestamp"}), field({"end_timestamp"})};
    if (interval.begin <= 0 || interval.end < interval.begin || interval.end > latest)
      return draft_.skipped.add("records without an end, or with impossible times");
    records_.push_back({.domain = domain->second,
                        .interval = interval,
                        .thread = field({"thread_id"}),
                        .correlation = field({"correlation_id", "internal"}),
                        .stream = number(json, {"stream_id", "handle"}),
                        .queue = number(json, {"dispatch_info", "queue_id", "handle"})});
    numbers_.push_back({field({"kind"}), field({"operation"}), field({"dispatch_info", "kernel_id"}),
                        domain->second == Domain::kernel ? field({"dispatch_info", "agent_id", "handle"})
                                                         : field({"src_agent_id", "handle"}),
                        field({"dst_agent_id", "handle"})});
  }

  void end_process(const Json& json) {
    const auto time_of = [&](const char* key) {
      const auto time = number(json, {"metadata", key});
      return time > 0 && time <= latest ? time : std::nullopt;
    };
    Process process{path_,
                    text_of(member(json, {"metadata", "node", "hostname"})),
                    static_cast<uint64_t>(number(json, {"metadata", "pid"}).value_or(0)),
                    {time_of("init_time").value_or(latest), time_of("fini_time").value_or(0)},
                    std::exchange(records_, {})};
    Names names(json, draft_);
    size_t kept = 0;
    for (size_t index = 0; index < numbers_.size(); ++index) {
      Record record = process.records[index];
      if (!names.resolve(numbers_[index], record)) {
        draft_.skipped.add("kernels and copies that are on no GPU");
        continue;
      }
      process.records[kept++] = record;
      process.life = {std::min(process.life.begin, record.interval.begin),
                      std::max(process.life.end, record.interval.end)};
    }
    numbers_.clear();
    process.records.resize(kept);
    if (kept > 0) processes.push_back(std::move(process));
  }

  const Path& path_;
  Draft& draft_;
  std::string section_, list_;
  std::vector<Record> records_;
  std::vector<Numbers> numbers_;  ///< by record
};

}  // namespace

std::vector<Process> read_processes(const Path& path, Draft& draft) {
  TextInput input(path);
  BlockBuffer buffer(input);
  std::istream stream(&buffer);
  Gatherer gatherer(path, draft);
  const auto visit = [&](int depth, Json::parse_event_t event, const Json& value) {
    return gatherer.visit(depth, event, value);
  };
  try {
    std::ignore = Json::parse(stream, visit);
  } catch (const Json::parse_error& error) {
    throw Error("{}: byte {}: {}", path.string(), error.byte,
                !input.damage().empty() ? input.damage()
                : stream.eof()          ? "the file ends within the JSON"
                                        : "this is not JSON");
  } catch (const Json::out_of_range&) {
    throw Error("{}: a number is too large", path.string());
  }
  return std::move(gatherer.processes);
}

}  // namespace rankscope::rocprof
