#include "features/mesh/loads/vt_file.hpp"

#ifndef RANKSCOPE_WITHOUT_BROTLI
#include <brotli/decode.h>
#endif

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/loads/mesh_draft.hpp"
#include "interchange/table/tally.hpp"

namespace rankscope::loads {
namespace {

/// Brotli has no signature, so only decoding tells it from text.
struct Unpacked {
  std::string text;
  bool is_whole = false;
};

#ifdef RANKSCOPE_WITHOUT_BROTLI
Unpacked unpack_brotli(const Path& path, std::span<const uint8_t>, size_t) {
  if (path.extension() != ".br") return {};
  throw Error(
      "{}: this rankscope was built without Brotli; unpack the files with 'brotli -d', or install "
      "libbrotli-dev "
      "and build it again",
      path.string());
}
#else
Unpacked unpack_brotli(const Path&, std::span<const uint8_t> bytes, size_t enough) {
  const std::unique_ptr<BrotliDecoderState, void (*)(BrotliDecoderState*)> decoder(
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
  if (!decoder) throw std::bad_alloc();
  Unpacked unpacked;
  const uint8_t* next = bytes.data();
  size_t left = bytes.size();
  for (bool goes_on = true; goes_on && unpacked.text.size() < enough;) {
    size_t room = 0;
    const auto result = BrotliDecoderDecompressStream(decoder.get(), &left, &next, &room, nullptr, nullptr);
    size_t size = 0;
    const auto* output = reinterpret_cast<const char*>(BrotliDecoderTakeOutput(decoder.get(), &size));
    if (size > 0) unpacked.text.append(output, size);
    unpacked.is_whole = result == BROTLI_DECODER_RESULT_SUCCESS;
    goes_on = size > 0;
  }
  return unpacked;
}
#endif

constexpr size_t vt_head_size = 64 << 10;

bool begins_like_loads(std::string_view text) {
  std::string head(text.substr(0, vt_head_size));
  std::erase_if(head, [](unsigned char c) { return c <= ' ' || c > '~'; });
  const auto has = [&](std::string_view part) { return head.find(part) != std::string::npos; };
  return head.starts_with('{') &&
         (has("\"LBDatafile\"") ||
          (has("\"phases\":[") && (has("\"tasks\":") || has("\"communications\":"))));
}

nlohmann::json parse_loads(const Path& path) {
  constexpr size_t largest = size_t{1} << 30;
  const MappedFile file(path);
  Unpacked unpacked;
  if (!begins_like_loads(file.text())) {
    unpacked = unpack_brotli(path, file.bytes(), largest);
    if (unpacked.text.size() >= largest)
      throw Error("{}: unpacks to more than 1 GiB, which is the limit for one rank", path.string());
    if (!unpacked.is_whole || !begins_like_loads(unpacked.text))
      throw Error("{}: not a whole vt load file; it is empty, cut short or damaged", path.string());
  }
  try {
    return nlohmann::json::parse(unpacked.is_whole ? std::string_view(unpacked.text) : file.text());
  } catch (const nlohmann::json::exception& problem) {
    const std::string_view text = problem.what();
    throw Error("{}: {}", path.string(), excerpt(text.substr(text.find(' ') + 1), 200));
  }
}

/// A JSON value that knows its way from the root, for messages. It may not outlive its parent.
class VtValue {
 public:
  VtValue(const nlohmann::json& root, const std::string& file) : value_(&root), key_(file) {}

  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }

  VtValue operator[](const char* key) const {
    if (*this && !value_->is_object()) refuse("an object");
    return {*this && value_->contains(key) ? &value_->at(key) : nullptr, this, key, 0};
  }

  /// A missing list is an empty one.
  std::vector<VtValue> items() const {
    std::vector<VtValue> items;
    if (!*this) return items;
    if (!value_->is_array()) refuse("a list");
    for (const auto& item : *value_) items.push_back({&item, this, {}, items.size()});
    return items;
  }

  uint64_t whole(uint64_t most = UINT64_MAX) const {
    if (!*this || !value_->is_number_unsigned() || value_->get<uint64_t>() > most)
      refuse(fmt::format("a whole number from 0 to {}", most));
    return value_->get<uint64_t>();
  }

  double real(double least = 0) const {
    if (!*this || !value_->is_number() || value_->get<double>() < least ||
        value_->get<double>() > largest_amount)
      refuse(fmt::format("a number from {:g} to {:g}", least, largest_amount));
    return value_->get<double>();
  }

  bool truth() const {
    if (!*this || !value_->is_boolean()) refuse("true or false");
    return value_->get<bool>();
  }

  bool is(const char* text) const { return *this && *value_ == text; }

  [[noreturn]] void refuse(std::string_view wanted) const {
    std::string found = "missing";
    if (*this)
      found = value_->is_primitive() ? excerpt(value_->dump()) : std::string("this ") + value_->type_name();
    throw Error("{} is {}, but must be {}", way(), found, wanted);
  }

 private:
  VtValue(const nlohmann::json* value, const VtValue* parent, std::string_view key, size_t index)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  std::string way() const {
    if (parent_ == nullptr) return fmt::format("{}: ", key_);
    return parent_->way() + (key_.empty() ? fmt::format("[{}]", index_) : fmt::format(".{}", key_));
  }

  const nlohmann::json* value_;
  const VtValue* parent_ = nullptr;
  std::string_view key_;
  size_t index_ = 0;
};

VtName vt_name_of(const VtValue& entity) {
  if (entity["id"] || !entity["seq_id"]) return {entity["id"].whole()};
  return {entity["seq_id"].whole(), entity["collection_id"] ? entity["collection_id"].whole() : UINT64_MAX};
}

VtTask vt_task_of(const VtValue& value) {
  const VtValue entity = value["entity"];
  const VtValue index = entity["index"];
  const VtValue extras = value["user_defined"];
  VtTask task{vt_name_of(entity), !entity["migratable"] || entity["migratable"].truth(),
              value["time"].real()};
  for (const VtValue& number : index.items())
    task.index.push_back(static_cast<float>(number.real(-largest_amount)));
  for (const char* key : {"task_serialized_bytes", "task_footprint_bytes", "shared_bytes"})
    if (task.bytes == 0 && extras[key]) task.bytes = extras[key].real();
  return task;
}

VtPhase vt_phase_of(const VtValue& value) {
  const auto end_of = [](const VtValue& end) {
    return end["type"].is("node") ? std::nullopt : std::optional(vt_name_of(end));
  };
  const VtValue tasks = value["tasks"];
  const VtValue messages = value["communications"];
  VtPhase phase;
  for (const VtValue& task : tasks.items()) phase.tasks.push_back(vt_task_of(task));
  for (const VtValue& message : messages.items())
    phase.messages.push_back({end_of(message["from"]), end_of(message["to"]), message["bytes"].real()});
  return phase;
}

/// vt may leave out a phase that equals the one before it, and only list its number.
void add_repeated_phases(const VtValue& repeats, VtFile& file) {
  constexpr size_t most_phases = 100'000;
  const auto repeat = [&](uint64_t first, uint64_t last) {
    if (last - first + file.phases.size() > most_phases)
      repeats.refuse(fmt::format("rising ranges of at most {} phases in all", most_phases));
    const auto after = file.phases.upper_bound(static_cast<int64_t>(first));
    if (after == file.phases.begin()) repeats.refuse("phases that come after one in the file");
    auto phase = std::prev(after)->second;
    for (uint64_t id = first; id <= last; ++id)
      phase = file.phases.emplace(static_cast<int64_t>(id), phase).first->second;
  };
  const VtValue list = repeats["list"];
  const VtValue ranges = repeats["range"];
  for (const VtValue& id : list.items()) repeat(id.whole(INT32_MAX), id.whole());
  for (const VtValue& range : ranges.items()) {
    const auto ends = range.items();
    if (ends.size() != 2 || ends[0].whole() > ends[1].whole(INT32_MAX))
      range.refuse("a first and a last phase");
    repeat(ends[0].whole(), ends[1].whole());
  }
}

}  // namespace

bool is_vt_file(const Path& path) {
  std::error_code problem;
  if (!is_regular_file(path, problem)) return false;
  const MappedFile file(path);
  return begins_like_loads(file.text()) ||
         begins_like_loads(unpack_brotli(path, file.bytes(), vt_head_size).text);
}

VtFile read_vt_file(const Path& path) {
  const nlohmann::json json = parse_loads(path);
  const VtValue root(json, path.native());
  const VtValue metadata = root["metadata"];
  const VtValue phases = root["phases"];
  if (!phases) phases.refuse("a list");
  VtFile file;
  if (metadata["rank"]) file.rank = metadata["rank"].whole(INT32_MAX);
  for (const VtValue& phase : phases.items()) {
    const auto id = static_cast<int64_t>(phase["id"].whole(INT64_MAX));
    if (!file.phases.emplace(id, std::make_shared<VtPhase>(vt_phase_of(phase))).second)
      phase["id"].refuse("unlike that of every other phase");
  }
  add_repeated_phases(metadata["phases"]["identical_to_previous"], file);
  return file;
}

}  // namespace rankscope::loads
