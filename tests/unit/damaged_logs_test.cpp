// A real recording, cut and corrupted at every byte: the intact part and a warning, or a clear error.
#include <cstring>

#include "features/common/feature.hpp"
#include "format/trace_files.hpp"
#include "support/answer.hpp"
#include "support/damage.hpp"
#include "support/scratch.hpp"
#include "trace/logs/native.hpp"
#include "trace/logs/recording.hpp"

namespace rankscope::test {
namespace {

std::vector<std::string> functions_of(const Trace& trace, int rank) {
  std::vector<std::string> names;
  for (const Call& call : trace.ranks.at(rank).calls) names.push_back(trace.function_of(call.site).name);
  return names;
}

std::string flipped(std::string bytes, size_t at, int bits) {
  bytes[at] = static_cast<char>(bytes[at] ^ bits);
  return bytes;
}

/// Rank 0's files are damaged; rank 1's stay whole.
class DamagedLogs : public testing::Test {
 protected:
  DamagedLogs() {
    copy(fixture("v1/trace"), folder.path());
    process = logs::scan_recording(folder.path()).jobs.at(0).ranks.at(0).log;
    log = read_if_possible(process.file);
    whole = read_native(folder.path(), std::nullopt, of_all_features(&Feature::streams));
  }

  Trace open_with(const Path& file, const std::string& bytes) const {
    replace_file(file, bytes);
    return read_native(folder.path(), std::nullopt, of_all_features(&Feature::streams));
  }

  /// Gives the number of rank 0's rows that are left.
  size_t expect_intact_part(const Trace& trace) const {
    EXPECT_FALSE(trace.warnings.empty());
    EXPECT_EQ(functions_of(trace, 1), functions_of(whole, 1));
    const auto kept = functions_of(trace, 0);
    auto expected = functions_of(whole, 0);
    if (kept.size() < expected.size()) {
      EXPECT_FALSE(trace.complete);
    }
    expected.resize(kept.size());
    EXPECT_EQ(kept, expected);
    return kept.size();
  }

  /// Makes rank 0 look killed, with its calls only in a ring. Gives the ring, without its unused end.
  std::string move_calls_to_ring() {
    std::string kept = log.substr(0, sizeof(format::FileHeader));
    std::string calls;
    format::SlotHeader slot{.process = process.id, .content = format::Content::calls};
    format::ChunkHeader chunk;
    for (size_t at = kept.size(); at < log.size(); at += sizeof chunk + chunk.size) {
      std::memcpy(&chunk, log.data() + at, sizeof chunk);
      const bool is_last = at + sizeof chunk + chunk.size == log.size();  // it holds the exit
      if (chunk.content == format::Content::calls && chunk.kind == format::ChunkKind::data) {
        calls += log.substr(at + sizeof chunk, chunk.size);
        slot.stream = chunk.stream;
      } else if (chunk.content != format::Content::calls && !is_last) {
        kept += log.substr(at, sizeof chunk + chunk.size);
      }
    }
    write_file(process.file, kept);
    const auto size = static_cast<uint32_t>(calls.size());
    slot.extent = std::bit_cast<uint64_t>(format::Extent{size, size});
    return std::string(reinterpret_cast<const char*>(&slot), sizeof slot) + calls;
  }

  Scratch folder;
  logs::ProcessLog process;
  std::string log;
  Trace whole;
};

TEST_F(DamagedLogs, ALongerPartOfALogNeverGivesLess) {
  size_t before = 0;
  for (size_t size = 0; size < log.size() && !HasFailure(); ++size) {
    SCOPED_TRACE(size);
    const size_t kept = expect_intact_part(open_with(process.file, log.substr(0, size)));
    EXPECT_GE(kept, std::exchange(before, kept));
  }
  EXPECT_EQ(before, whole.ranks[0].calls.size());
}

TEST_F(DamagedLogs, EveryCorruptByteIsNoticed) {
  for (size_t at = 0; at < log.size() && !HasFailure(); ++at) {
    SCOPED_TRACE(at);
    const Trace trace = open_with(process.file, flipped(log, at, 0xff));
    expect_intact_part(trace);
    EXPECT_PRED2(contains, trace.warnings.at(0), process.file.string());
  }
}

TEST_F(DamagedLogs, ANewerVersionIsRefused) {
  log[offsetof(format::FileHeader, version)] = format::version + 1;
  EXPECT_PRED2(contains, error_of([&] { open_with(process.file, log); }),
               "is newer than this rankscope reads");
}

TEST_F(DamagedLogs, NonsenseUnderValidChecksumsIsSurvived) {
  ASSERT_EQ(resealed(log), log);
  // Only the calls, to keep this quick. The fuzzer tries the definitions as well.
  for (const auto& [id, stream] : process.streams) {
    if (stream.content != format::Content::calls) continue;
    for (const logs::Piece& piece : stream.pieces)
      for (size_t at = piece.position; at < piece.position + piece.size; ++at)
        for (const int bits : {0x01, 0x80})
          ASSERT_GT(run_every_command(open_with(process.file, resealed(flipped(log, at, bits)))), 0U) << at;
  }
}

TEST_F(DamagedLogs, ARingIsReadWholeCutOrCorrupt) {
  const std::string ring = move_calls_to_ring();
  const Path file = Path(process.file).replace_extension(format::ring_extension);
  ASSERT_EQ(functions_of(open_with(file, ring), 0), functions_of(whole, 0));
  for (size_t at = 0; at < ring.size() && !HasFailure(); ++at) {
    SCOPED_TRACE(at);
    expect_intact_part(open_with(file, ring.substr(0, at)));
    // A ring has no checksums, since it changes with every call.
    const Trace trace = open_with(file, flipped(ring, at, 0xff));
    EXPECT_EQ(functions_of(trace, 1), functions_of(whole, 1));
    EXPECT_GT(run_every_command(trace), 0U);
  }
}

}  // namespace
}  // namespace rankscope::test
