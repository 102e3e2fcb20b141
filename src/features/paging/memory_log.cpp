#include "features/paging/memory_log.hpp"

#include "format/fault_records.hpp"
#include "format/varint.hpp"

namespace rankscope::paging {
namespace {

using format::FaultRecord;

class MemoryStreamReader {
 public:
  MemoryStreamReader(MemoryLog& log, const TickScale& scale) : log_(log), scale_(scale) {}

  void read(std::span<const uint8_t> bytes) {
    for (format::ByteReader stream(bytes); !stream.at_end();) {
      const auto type = static_cast<FaultRecord>(std::min<uint64_t>(stream.number(), UINT8_MAX));
      format::ByteReader in(stream.bytes(stream.number()));
      if (!stream.failed()) read_record(type, in);
    }
  }

 private:
  Time time(format::ByteReader& in) { return scale_.time(ticks_ += in.signed_number()); }

  void read_record(FaultRecord type, format::ByteReader& in) {
    if (type == FaultRecord::fault) {
      const Time begin = time(in);
      const Interval interval{begin, begin + scale_.duration(static_cast<double>(in.number()))};
      const LoggedFault fault{interval,    in.number(), address_ += in.signed_number(),
                              in.number(), in.number(), in.number()};
      if (!in.failed()) log_.faults.push_back(fault);
    } else if (type == FaultRecord::mapping || type == FaultRecord::variable) {
      LoggedMapping mapping{type == FaultRecord::mapping ? time(in) : 0, in.number(), in.number(),
                            std::string(in.text())};
      if (!in.failed())
        (type == FaultRecord::mapping ? log_.mappings.emplace_back() : log_.variables[mapping.address]) =
            mapping;
    } else if (type == FaultRecord::refused) {
      log_.refusal = in.number();
    } else if (type == FaultRecord::allocated) {
      const LoggedBlock block{time(in), in.number(), in.number(), in.number()};
      latest_[block.address] = log_.blocks.size();
      log_.blocks.push_back(block);
    } else if (type == FaultRecord::freed || type == FaultRecord::pointer) {
      const Time now = time(in);
      const auto latest = latest_.find(in.number());
      if (latest == latest_.end()) return;
      LoggedBlock& block = log_.blocks[latest->second];
      if (type == FaultRecord::freed) block.freed = std::max(now, block.allocated);
      if (type == FaultRecord::pointer && now == block.allocated) block.pointer = in.text();
    } else {
      ++log_.unknown_records;
    }
  }

  MemoryLog& log_;
  const TickScale& scale_;
  uint64_t ticks_ = 0, address_ = 0;
  std::map<uint64_t, size_t> latest_;  ///< of the blocks, by address
};

}  // namespace

MemoryLog read_memory_log(const logs::Process& process, const TickScale& scale) {
  MemoryLog log;
  for (const auto& [number, stream] : process.log.streams) {
    if (stream.content != format::Content::faults) continue;
    const RawStream raw = raw_stream_of(process, stream);
    MemoryStreamReader(log, scale).read({raw.bytes.begin(), raw.bytes.size()});
  }
  std::ranges::stable_sort(log.faults, {}, [](const LoggedFault& fault) { return fault.interval.begin; });
  std::ranges::stable_sort(log.mappings, {}, &LoggedMapping::time);
  std::ranges::stable_sort(log.blocks, {}, &LoggedBlock::allocated);
  return log;
}

}  // namespace rankscope::paging
