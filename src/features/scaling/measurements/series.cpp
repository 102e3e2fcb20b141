#include "features/scaling/measurements/series.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::scaling {
namespace {

/// No log has it, so it lies far from the numbers of `format::Content`.
constexpr uint16_t measurements_content = 1000;

class Packer {
 public:
  explicit Packer(Column<uint8_t>& bytes) : bytes_(bytes) {}
  template <class T>
  void number(T value) {
    for (const uint8_t byte : std::bit_cast<std::array<uint8_t, sizeof value>>(value)) bytes_.push_back(byte);
  }
  void text(const std::string& text) {
    number<uint64_t>(text.size());
    for (const char letter : text) number(letter);
  }

 private:
  Column<uint8_t>& bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(const Column<uint8_t>& bytes) : rest_(bytes.begin(), bytes.end()) {}
  bool at_end() const { return rest_.empty(); }
  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  bool flag() { return number<uint8_t>() != 0; }
  std::string text() {
    const auto letters = take(number<uint64_t>());
    return {letters.begin(), letters.end()};
  }

 private:
  std::span<const uint8_t> take(size_t count) {
    if (count > rest_.size()) throw Error("the stored measurements are damaged");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::span<const uint8_t> rest_;
};

const RawStream* measurements_raw_stream(const Trace& trace) {
  if (trace.ranks.empty()) return nullptr;
  const std::vector<RawStream>& raw_streams = trace.ranks[0].raw_streams;
  const auto found = std::ranges::find(raw_streams, measurements_content, &RawStream::content);
  return found == raw_streams.end() ? nullptr : &*found;
}

}  // namespace

bool names_rank_count(std::string_view name) {
  constexpr std::array names = {"p",         "np",         "ranks", "nranks", "procs",   "nprocs",
                                "processes", "processors", "tasks", "ntasks", "mpiranks"};
  return std::ranges::find(names, lower_case(name)) != names.end();
}

Trace trace_of(const Measurements& measurements, std::string format) {
  Trace trace{.format = std::move(format)};
  trace.locations.emplace_back();
  trace.groups = {{0}};
  trace.communicators.emplace_back();
  RawStream& raw_stream = trace.ranks.emplace_back().raw_streams.emplace_back();
  raw_stream.content = measurements_content;
  Packer packer(raw_stream.bytes);
  packer.number<uint64_t>(measurements.headings.size());
  for (const auto& heading : measurements.headings) {
    packer.text(heading.title);
    packer.number(heading.is_parameter);
    packer.number(heading.in_seconds);
  }
  for (const auto& entry : measurements.entries) {
    packer.text(entry.label);
    packer.number(entry.holds_others);
    for (const double number : entry.numbers) packer.number(number);
  }
  return trace;
}

std::optional<Measurements> measurements_in(const Trace& trace) {
  const RawStream* raw_stream = measurements_raw_stream(trace);
  if (raw_stream == nullptr) return std::nullopt;
  Unpacker unpacker(raw_stream->bytes);
  Measurements measurements;
  for (auto left = unpacker.number<uint64_t>(); left > 0; --left)
    measurements.headings.push_back({unpacker.text(), unpacker.flag(), unpacker.flag()});
  while (!unpacker.at_end()) {
    measurements.entries.push_back(
        {unpacker.text(), unpacker.flag(), std::vector<double>(measurements.headings.size())});
    for (double& number : measurements.entries.back().numbers) number = unpacker.number<double>();
  }
  return measurements;
}

void expect_run(const std::string& name, const Trace& trace) {
  if (measurements_raw_stream(trace) != nullptr)
    throw Error("{}: holds measurements, not a run; use 'rankscope scaling {}'", name, shell_word(name));
}

}  // namespace rankscope::scaling
