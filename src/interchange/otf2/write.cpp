// Writes an archive, one location at a time.
#include <fmt/core.h>

#include "base/progress.hpp"
#include "base/text.hpp"
#include "interchange/otf2/otf2.hpp"
#include "interchange/otf2/writer.hpp"

namespace rankscope::otf2 {
namespace {

constexpr OTF2_FlushCallbacks always_flush = {
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
    nullptr};

/// Readers expect a file for each location, even if it defines nothing.
void write_local_definitions(const Output& output) {
  Output::check(OTF2_Archive_OpenDefFiles(output.archive));
  for (size_t location = 0; location < output.streams.size(); ++location)
    Output::check(OTF2_Archive_CloseDefWriter(
        output.archive, Output::checked(OTF2_Archive_GetDefWriter(output.archive, location))));
  Output::check(OTF2_Archive_CloseDefFiles(output.archive));
}

std::vector<std::string> losses(const Output& output) {
  const Trace& trace = output.trace;
  std::vector<std::string> warnings;
  if (output.excerpt.severed > 0)
    warnings.push_back(fmt::format("left out {} with a partner outside the selection; the calls remain",
                                   show_count(static_cast<int64_t>(output.excerpt.severed), "operation")));
  if (output.selection.ranks().size() < trace.ranks.size())
    warnings.emplace_back("the other ranks are there but empty, so the archive shows no wait for them");
  std::vector<std::string> kinds;
  const auto note = [&](const char* name, auto column) {
    if (std::ranges::any_of(trace.ranks, [&](const Rank& rank) { return !(rank.*column).empty(); }))
      kinds.emplace_back(name);
  };
  if (std::ranges::any_of(trace.sites,
                          [](const Site& site) { return site.callers.exists() || site.through.exists(); }))
    kinds.emplace_back("call paths");
  note("samples", &Rank::samples);
  note("phases", &Rank::phases);
  note("flows", &Rank::flows);
  note("states", &Rank::running);
  if (!kinds.empty()) warnings.push_back("the archive does not hold the trace's " + show_list(kinds));
  return warnings;
}

}  // namespace

std::vector<std::string> write_archive(const Trace& trace, const Selection& selection, const Path& folder) {
  capture_messages();
  // A group of all ranks must fit into one chunk of definitions.
  const uint64_t definition_chunk =
      std::clamp<uint64_t>(16 * trace.ranks.size(), OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  Owned<OTF2_Archive, OTF2_Archive_Close> archive(Output::checked(
      OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                        definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)));
  Output::check(OTF2_Archive_SetFlushCallbacks(archive.get(), &always_flush, nullptr));
  Output::check(OTF2_Archive_SetSerialCollectiveCallbacks(archive.get()));
  Output::check(OTF2_Archive_SetCreator(archive.get(), own_creator));

  Output output{trace, selection, choose_operations(trace, selection), archive.get()};
  Progress progress("Writing events", trace.ranks.size());
  Output::check(OTF2_Archive_OpenEvtFiles(archive.get()));
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank) {
    write_events(output, rank);
    progress.advance(1);
  }
  Output::check(OTF2_Archive_CloseEvtFiles(archive.get()));
  write_local_definitions(output);
  write_definitions(output);
  Output::check(OTF2_Archive_Close(archive.release()));
  // The library reports some failures, such as a full disk when it closes a file, only in a message.
  Output::check(has_problem() ? OTF2_ERROR_INVALID : OTF2_SUCCESS);
  return losses(output);
}

}  // namespace rankscope::otf2
