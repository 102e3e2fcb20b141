// What the programs that write OTF2 archives share.
#pragma once

#include <otf2/otf2.h>

static const uint32_t undefined = OTF2_UNDEFINED_UINT32;

static inline OTF2_FlushType flush(void* user, OTF2_FileType type, OTF2_LocationRef at, void* caller,
                                   bool last) {
  return OTF2_FLUSH;
}

/// Ready for events.
static inline OTF2_Archive* open_archive(const char* folder) {
  static const OTF2_FlushCallbacks callbacks = {flush, NULL};
  OTF2_Archive* archive = OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                            OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  return archive;
}
