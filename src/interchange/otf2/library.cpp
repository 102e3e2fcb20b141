#include "interchange/otf2/library.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "interchange/otf2/chunks.hpp"

namespace rankscope::otf2 {
namespace {

thread_local OTF2_ErrorCode first_problem = OTF2_SUCCESS;

OTF2_ErrorCode keep_message(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code, const char*,
                            va_list) {
  if (first_problem == OTF2_SUCCESS && code > OTF2_SUCCESS) first_problem = code;
  return code;
}

/// The library trusts an anchor's count of properties, and takes minutes over a damaged one.
void check_property_count(const Path& anchor) {
  const MappedFile file(anchor);
  const std::string_view text = file.text();
  constexpr size_t version_at = 7;
  size_t at = 46;  // of the machine's name, the creator and the description, which the count follows
  if (text.size() <= at || text[version_at] < 2) return;
  for (int string = 0; string < 3; ++string) at = std::min(text.find('\0', at), text.size() - 1) + 1;
  std::string digits(text.substr(at, 4));
  if (text[1] == 'B') std::ranges::reverse(digits);  // little-endian
  uint64_t count = 0;
  for (const char digit : digits) count = count << 8 | static_cast<uint8_t>(digit);
  if (count > text.size())
    throw Error("{}: byte {}: too short for {} properties; it is damaged", anchor.string(), at, count);
}

}  // namespace

void capture_messages() {
  static std::once_flag once;
  std::call_once(once, [] { OTF2_Error_RegisterCallback(keep_message, nullptr); });
  first_problem = OTF2_SUCCESS;
}

bool has_problem() { return first_problem != OTF2_SUCCESS; }

std::string last_problem() {
  const OTF2_ErrorCode code = std::exchange(first_problem, OTF2_SUCCESS);
  return code == OTF2_SUCCESS ? "libotf2 gives no reason" : OTF2_Error_GetDescription(code);
}

void check(OTF2_ErrorCode code, const Path& file, std::string_view action) {
  if (code != OTF2_SUCCESS) throw Error("{}: cannot {}: {}", file.string(), action, last_problem());
}

Archive::Archive(Path anchor) : anchor_(std::move(anchor)) {
  capture_messages();
  check_property_count(anchor_);
  const std::string action = fmt::format("read its {} bytes as an OTF2 anchor", file_size(anchor_));
  reader_.reset(checked(OTF2_Reader_Open(anchor_.c_str()), anchor_, action));
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader()), anchor_, action);
  check(OTF2_Reader_GetChunkSize(reader(), &event_chunk_, &definition_chunk_), anchor_, action);
  for (const uint64_t size : {event_chunk_, definition_chunk_})
    if (size < OTF2_CHUNK_SIZE_MIN || size > OTF2_CHUNK_SIZE_MAX)
      throw Error("{}: gives a chunk size of {} bytes, which OTF2 does not allow", anchor_.string(), size);
}

Path Archive::file_of(OTF2_LocationRef location, std::string_view extension) const {
  return Path(anchor_).replace_extension() / fmt::format("{}{}", location, extension);
}

std::string Archive::creator() const {
  char* text = nullptr;
  OTF2_Reader_GetCreator(reader(), &text);
  const Owned<char, std::free> owner(text);
  return text != nullptr ? text : "";
}

std::optional<uint64_t> Archive::events_before_cut(const Path& file) const {
  const Extent extent = measure_records(MappedFile(file).bytes(), event_chunk_, Records::events);
  return extent.whole ? std::nullopt : std::optional(extent.events);
}

void Archive::check_definitions(const Path& file) const {
  const Extent extent = measure_records(MappedFile(file).bytes(), definition_chunk_, Records::definitions);
  if (!extent.whole)
    throw Error("{}: byte {}: the definitions are cut or malformed, and no event can be read without them",
                file.string(), extent.end);
}

}  // namespace rankscope::otf2
