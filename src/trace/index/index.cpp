#include "trace/index/index.hpp"

#include <atomic>
#include <chrono>
#include <cstring>

#include "base/error.hpp"
#include "base/joint_file.hpp"
#include "base/loading.hpp"
#include "base/residence.hpp"
#include "base/sharing.hpp"
#include "format/log.hpp"
#include "format/trace_files.hpp"
#include "trace/model/index_place.hpp"

namespace rankscope {
namespace {

// The file is a header, the columns of each part, and a directory with all other fields.
struct Header {
  uint64_t key;
  uint64_t directory_position;
  uint64_t directory_checksum;
};

/// The ranks that one process of rankscope-mpi wrote.
struct Part {
  JointFile::Extent columns;
  size_t ranks = 0;
  std::string fields;
};

std::string pack_tables(Trace& trace) {
  std::vector<Rank> ranks = std::exchange(trace.ranks, {});
  Packer packer;
  packer(trace);
  trace.ranks = std::move(ranks);
  return std::move(packer.fields());
}

/// The file through which they came then goes, and leaves its room to the index.
void drop_others_ranks(Trace& trace) {
  const spmd::Share own = spmd::share_of(trace.ranks.size());
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    if (!own.has(rank)) trace.ranks[rank] = {};
  trace.storage = {};
}

void write_index(const Path& path, uint64_t key, Trace& trace) {
  JointFile file(path);
  const spmd::Share own = spmd::share_of(trace.ranks.size());
  Packer ranks;
  for (size_t rank = own.first; rank < own.end; ++rank) ranks(trace.ranks[rank]);
  const std::vector<Part> parts =
      from_each(Part{file.write_columns(sizeof(Header), ranks), own.size(), std::move(ranks.fields())});
  Packer directory;
  if (spmd::is_leader()) directory(pack_tables(trace), parts);
  const std::string& bytes = directory.fields();
  const Header header{key, parts.back().columns.position + parts.back().columns.size,
                      XXH3_64bits(bytes.data(), bytes.size())};
  file.write_at(header.directory_position, bytes);
  file.write_at(0, {reinterpret_cast<const char*>(&header), sizeof header});
  file.commit();
}

bool is_intact(std::span<const uint8_t> file, const std::vector<Part>& parts, size_t member, size_t members) {
  std::vector<std::pair<std::span<const uint8_t>, uint64_t>> blocks;
  for (const Part& part : parts)
    for (auto rest = file.subspan(part.columns.position, part.columns.size);
         const uint64_t checksum : part.columns.checksums) {
      blocks.emplace_back(rest.first(std::min(rest.size(), JointFile::block_size)), checksum);
      rest = rest.subspan(blocks.back().first.size());
    }
  const size_t first = blocks.size() * member / members;
  std::atomic<bool> intact = true;
  for_each_in_parallel(blocks.size() * (member + 1) / members - first, [&](size_t index) {
    const auto& [bytes, checksum] = blocks[first + index];
    if (XXH3_64bits(bytes.data(), bytes.size()) != checksum) intact = false;
  });
  return intact;
}

enum class Trust : uint8_t { check_columns, just_written };

/// The processes of rankscope-mpi each check a share of the columns.
Trace read_index(const Path& path, uint64_t key, Trust trust) {
  Trace trace;
  spmd::together([&, member = spmd::member(), members = spmd::size()] {
    const auto require = [&](bool holds) {
      if (!holds) throw Error("{}: stale or damaged", path.string());
    };
    auto file = map_in_common({&path, 1}).front();
    const auto bytes = file->bytes();
    require(bytes.size() >= sizeof(Header));
    const auto header = Unpacker(bytes.data()).next<Header>();
    require(header.key == key && header.directory_position <= bytes.size());
    const auto rest = bytes.subspan(header.directory_position);
    require(XXH3_64bits(rest.data(), rest.size()) == header.directory_checksum);
    Unpacker directory(rest.data());
    Unpacker(directory.next<std::string>().data())(trace);
    for (const auto& [name, stamp] : trace.debug_files)
      require(trust == Trust::just_written || member > 0 || file_stamp(name) == stamp);
    const auto parts = directory.next<std::vector<Part>>();
    require(trust == Trust::just_written || is_intact(bytes, parts, member, members));
    for (const Part& part : parts) {
      Unpacker ranks(part.fields.data(), bytes.data() + part.columns.position);
      for (size_t left = part.ranks; left > 0; --left) ranks(trace.ranks.emplace_back());
    }
    trace.storage = std::move(file);
  });
  return trace;
}

/// An index serves only the build that wrote it, and only these very files: a copy is indexed afresh.
uint64_t key_of(const IndexedSource& source) {
  std::string stamps = program_stamp() + source.variant;
  for (const Path& file : source.files) stamps += file.filename().string() + file_stamp(file);
  return XXH3_64bits(stamps.data(), stamps.size());
}

Path place_in_cache(const Path& source) {
  const Path cache = cache_folder();
  if (cache.empty()) return {};
  std::error_code ignored;
  const std::string name = weakly_canonical(source, ignored);
  return cache / fmt::format("{:016x}.index", XXH3_64bits(name.data(), name.size()));
}

/// Clears away what killed processes left half written, and old indexes in the cache.
void tidy(const Path& folder, bool is_cache) {
  const auto now = std::filesystem::file_time_type::clock::now();
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const bool is_part = name.ends_with(".part") &&
                         (is_cache || name.starts_with(format::index_name) || name.starts_with("exchange."));
    if (!is_part && !(is_cache && name.find(".index") != std::string::npos)) continue;
    if (entry.last_write_time(ignored) < now - std::chrono::days(is_part ? 1 : 14))
      remove(entry.path(), ignored);
  }
}

/// Gives the first result, or nothing if `work` throws for every place.
template <class Work>
std::optional<Trace> try_each(const std::vector<Path>& places, const Work& work) {
  for (const Path& place : places) {
    try {
      return work(place);
    } catch (const Error&) {
      continue;  // missing, stale, read-only or full
    }
  }
  return std::nullopt;
}

}  // namespace

Trace through_index(const IndexedSource& source, const std::function<Trace()>& read) {
  const uint64_t key = from_leader([&] { return key_of(source); });
  std::vector<Path> places =
      from_leader([&] { return std::vector{source.own_place, place_in_cache(source.path)}; });
  std::erase(places, Path());
  std::vector<Path> folders;
  std::ranges::transform(places, std::back_inserter(folders), &Path::parent_path);
  spmd::use_folders(folders);
  if (spmd::is_leader() && !source.own_place.empty()) tidy(source.own_place.parent_path(), false);
  const auto placed = [&](const Path& place, Trace trace) {
    set_index_place(trace, place, std::to_string(key) + file_stamp(place));
    return trace;
  };
  const auto open = [&](const Path& place) {
    return placed(place, read_index(place, key, Trust::check_columns));
  };
  if (auto found = try_each(places, open)) return std::move(*found);

  Trace trace = read();
  const auto keep = [&](const Path& place) {
    if (std::error_code ignored; spmd::is_leader() && place != source.own_place) {
      create_directories(place.parent_path(), ignored);
      tidy(place.parent_path(), true);
    }
    // The trace gives its memory back for the analysis to use, and every process gets all ranks.
    write_index(place, key, trace);
    return placed(place, read_index(place, key, Trust::just_written));
  };
  const bool is_running = trace.is_running();
  if (spmd::size() > 1) drop_others_ranks(trace);
  if (auto kept = is_running ? std::nullopt : try_each(places, keep)) return std::move(*kept);
  if (spmd::size() > 1) trace.storage = exchange_shares(trace.ranks);
  return trace;
}

}  // namespace rankscope
