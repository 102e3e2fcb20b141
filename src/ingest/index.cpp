#include "ingest/index.hpp"

#include <atomic>
#include <chrono>
#include <cstring>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "format/log.hpp"
#include "format/varint.hpp"
#include "ingest/archive.hpp"

namespace rankscope {
namespace {

// The file is a header, the columns, a list of blocks with their checksums, and all other fields.
struct Header {
  uint64_t key;
  uint64_t columns_end;
  uint64_t block_count;
  uint64_t rest_checksum;
};

struct Block {
  uint64_t position, size, checksum;
};

constexpr size_t largest_block = size_t{4} << 20;

template <class T>
constexpr bool is_column = false;
template <class T>
constexpr bool is_column<Column<T>> = true;

template <class T>
concept Sequence = requires(T sequence) { sequence.resize(0); } && !is_column<T>;

struct Writer {
  std::string fields;
  std::vector<Block> blocks;
  std::vector<const uint8_t*> sources;
  uint64_t columns_end = sizeof(Header);

  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (is_column<T>) {
      (*this)(columns_end, value.size());
      add_blocks(reinterpret_cast<const uint8_t*>(value.begin()), value.size() * sizeof *value.begin());
    } else if constexpr (Sequence<T>) {
      write(value.size());
      for (const auto& item : value) write(item);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      fields.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      list_fields(*this, value);
    }
  }

  void add_blocks(const uint8_t* bytes, size_t size) {
    for (size_t done = 0; done < size; done += largest_block) {
      blocks.push_back({columns_end + done, std::min(largest_block, size - done)});
      sources.push_back(bytes + done);
    }
    columns_end += (size + 7) / 8 * 8;
  }
};

/// For bytes whose checksums were right.
struct Reader {
  std::span<const uint8_t> file;
  format::ByteReader fields;

  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  template <class T>
  void read(T& value) {
    if constexpr (is_column<T>) {
      using Row = std::remove_reference_t<decltype(*value.begin())>;
      const uint64_t position = fields.fixed();
      value = T::view({reinterpret_cast<const Row*>(file.data() + position), fields.fixed()});
    } else if constexpr (Sequence<T>) {
      value.resize(fields.fixed());
      for (auto& item : value) read(item);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      std::ranges::copy(fields.bytes(sizeof value), reinterpret_cast<uint8_t*>(&value));
    } else {
      list_fields(*this, value);
    }
  }
};

void write_index(const Path& path, uint64_t key, const Trace& trace) {
  NewFile file(path);
  Writer writer;
  writer.write(trace);
  Progress progress("Writing the index", writer.blocks.size());
  for_each_in_parallel(writer.blocks.size(), [&](size_t index) {
    Block& block = writer.blocks[index];
    block.checksum = XXH3_64bits(writer.sources[index], block.size);
    file.write_at(block.position, writer.sources[index], block.size);
    progress.advance(1);
  });
  std::string rest(std::as_bytes(std::span(writer.blocks)).size(), '\0');
  std::copy_n(reinterpret_cast<const char*>(writer.blocks.data()), rest.size(), rest.begin());
  rest += writer.fields;
  const Header header{key, writer.columns_end, writer.blocks.size(),
                      XXH3_64bits_withSeed(rest.data(), rest.size(), writer.blocks.size())};
  file.write_at(header.columns_end, rest.data(), rest.size());
  file.write_at(0, &header, sizeof header);
  file.commit();
}

std::optional<Trace> read_index(const Path& path, uint64_t key) {
  auto file = std::make_shared<MappedFile>(path);
  const auto bytes = file->bytes();
  Header header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.key != key || header.columns_end > bytes.size()) return std::nullopt;
  const auto rest = bytes.subspan(header.columns_end);
  if (XXH3_64bits_withSeed(rest.data(), rest.size(), header.block_count) != header.rest_checksum)
    return std::nullopt;

  const std::span blocks(reinterpret_cast<const Block*>(rest.data()), header.block_count);
  std::atomic<bool> intact = true;
  for_each_in_parallel(blocks.size(), [&](size_t index) {
    if (XXH3_64bits(bytes.data() + blocks[index].position, blocks[index].size) != blocks[index].checksum)
      intact = false;
  });
  if (!intact) return std::nullopt;
  Trace trace;
  Reader{bytes, format::ByteReader(rest.subspan(blocks.size_bytes()))}.read(trace);
  trace.storage = std::move(file);
  return trace;
}

/// An index serves only the program that wrote it, and only these very files: a copy is indexed afresh.
uint64_t key_of(const IndexedSource& source) {
  std::string stamps = file_stamp("/proc/self/exe") + source.variant;
  for (const Path& file : source.files) stamps += file.filename().string() + file_stamp(file);
  return XXH3_64bits(stamps.data(), stamps.size());
}

Path place_in_cache(const Path& source) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if ((cache == nullptr || *cache == '\0') && home == nullptr) return {};
  std::error_code ignored;
  const std::string name = weakly_canonical(source, ignored);
  return (cache != nullptr && *cache != '\0' ? Path(cache) : Path(home) / ".cache") / "rankscope" /
         fmt::format("{:016x}.index", XXH3_64bits(name.data(), name.size()));
}

void prepare_cache(const Path& folder) {
  std::error_code ignored;
  create_directories(folder, ignored);
  const auto stale = std::filesystem::file_time_type::clock::now() - std::chrono::days(14);
  for (const Path& index : files_in(folder, ".index"))
    if (last_write_time(index, ignored) < stale) remove(index, ignored);
}

}  // namespace

Trace through_index(const IndexedSource& source, const std::function<Trace()>& read) {
  const uint64_t key = key_of(source);
  const std::array places = {source.own_place, place_in_cache(source.path)};
  for (const Path& place : places) {
    try {
      if (auto trace = read_index(place, key)) return std::move(*trace);
    } catch (const Error&) {
      continue;  // there is none
    }
  }
  Trace trace = read();
  if (trace.is_running()) return trace;
  for (const Path& place : places) {
    if (place.empty()) continue;
    try {
      if (place != source.own_place) prepare_cache(place.parent_path());
      write_index(place, key, trace);
      break;
    } catch (const Error&) {
      continue;  // read-only or full; the trace itself is all that the caller needs
    }
  }
  return trace;
}

}  // namespace rankscope
