#include "interchange/saved/saved.hpp"

#include <fstream>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "format/log.hpp"
#include "interchange/saved/coding.hpp"
#include "interchange/saved/validation.hpp"
#include "trace/link/blockers.hpp"
#include "trace/link/unseen.hpp"

namespace rankscope {
namespace {

constexpr std::string_view saved_magic = "\x89RSCOPE\n";
constexpr uint64_t saved_version = 2;

enum SavedSection : uint8_t { end_section = 0, run_section = 1, rank_section = 2 };

using SavedBytes = std::span<const uint8_t>;

SavedBytes saved_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// The seed ties a section to its kind and place, so that none can be lost or moved unnoticed.
uint64_t section_checksum(SavedBytes body, uint64_t kind, uint64_t position) {
  return XXH3_64bits_withSeed(body.data(), body.size(), (position << 16) + kind);
}

struct SavedSections {
  SavedBytes run;
  std::vector<SavedBytes> ranks;
};

SavedSections split_sections(const std::string& name, SavedBytes bytes) {
  format::ByteReader in(bytes);
  if (!std::ranges::equal(in.bytes(saved_magic.size()), saved_bytes(saved_magic)))
    throw Error("{}: not a saved trace", name);
  if (const uint64_t version = in.number(); !in.failed() && (version == 0 || version > saved_version))
    throw Error("{}: a saved trace of version {}, but this rankscope reads up to version {}; use a newer one",
                name, version, saved_version);
  SavedSections sections;
  for (uint64_t position = 0;; ++position) {
    const size_t offset = bytes.size() - in.remaining();
    const uint64_t kind = in.number();
    const SavedBytes body = in.bytes(in.number());
    const uint64_t checksum = in.fixed();
    if (in.failed()) throw Error("{}: cut off in the section at byte {}; save it again", name, offset);
    if (checksum != section_checksum(body, kind, position))
      throw Error("{}: the section at byte {} has a wrong checksum; save it again", name, offset);
    if (kind == end_section) return sections;
    if (kind == run_section) sections.run = body;
    if (kind == rank_section) sections.ranks.push_back(body);
  }
}

std::vector<Path> recognise_saved(const Path& path) {
  if (!is_regular_file(path)) return {};
  std::string start(saved_magic.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == saved_magic ? std::vector{path} : std::vector<Path>();
}

Trace read_saved(const Path& path) { return parse_saved(path.string(), MappedFile(path).bytes()); }

}  // namespace

InputFormat saved_input() {
  return {"the file that 'rankscope replay --save' writes", recognise_saved, read_saved};
}

void write_saved(const Trace& trace, const Path& path) {
  NewFile file(path);
  std::string out(saved_magic);
  saved::put_number(out, saved_version);
  uint64_t position = 0;
  const auto add = [&](SavedSection kind, const std::string& body) {
    saved::put_number(out, kind);
    saved::put_text(out, body);
    saved::put_word(out, section_checksum(saved_bytes(body), kind, position++));
    file.append(out);
    out.clear();
  };
  add(run_section, saved::encode(trace));
  for (const Rank& rank : trace.ranks) add(rank_section, saved::encode(rank));
  add(end_section, "");
  file.commit();
}

Trace parse_saved(const std::string& name, std::span<const uint8_t> bytes) {
  const SavedSections sections = split_sections(name, bytes);
  Trace trace;
  if (!saved::decode(sections.run, trace)) throw Error("{}: the section of the run is malformed", name);
  trace.ranks.resize(sections.ranks.size());
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) {
    if (!saved::decode(sections.ranks[rank], trace.ranks[rank]))
      throw Error("{}: the section of rank {} is malformed", name, rank);
  });
  saved::validate(name, trace);
  find_blockers(trace, collective_sequences(trace));
  // Version 1 holds neither of these.
  for (Function& function : trace.functions)
    if (is_mpi(function.kind) && function.role == DeviceRole::none) function.paradigm = Paradigm::mpi;
  note_unseen_waits(trace);
  return trace;
}

Trace saved_copy(const Trace& trace) {
  Trace copy;
  saved::decode(saved_bytes(saved::encode(trace)), copy);
  copy.ranks.resize(trace.ranks.size());
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) {
    saved::decode(saved_bytes(saved::encode(trace.ranks[rank])), copy.ranks[rank]);
  });
  return copy;
}

}  // namespace rankscope
