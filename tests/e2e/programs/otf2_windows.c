// Writes, with libotf2 alone, an archive with one-sided records as Score-P places them. A tick is a
// millisecond. Rank 0 waits 30 for a post, and later 50 for a lock. Rank 1 waits 9 for the end of the access.
// Usage: otf2_windows FOLDER
#include "otf2_writing.h"

enum { post, wait, start, put, complete, lock, unlock, name_count };
enum { locations_group = 2, world_group };

#define VISIT(region, enter, leave, record, ...)               \
  do {                                                         \
    OTF2_EvtWriter_Enter(events, NULL, enter, region);         \
    OTF2_EvtWriter_##record(events, NULL, enter, __VA_ARGS__); \
    OTF2_EvtWriter_Leave(events, NULL, leave, region);         \
  } while (0)

static void write_origin(OTF2_EvtWriter* events) {
  VISIT(start, 0, 31, RmaGroupSync, OTF2_RMA_SYNC_LEVEL_NONE, 0, 1);
  VISIT(put, 32, 33, RmaPut, 0, 1, 640, 1);
  VISIT(complete, 40, 41, RmaGroupSync, OTF2_RMA_SYNC_LEVEL_MEMORY, 0, 1);
  VISIT(lock, 50, 101, RmaRequestLock, 0, 0, 0, OTF2_LOCK_EXCLUSIVE);
  VISIT(unlock, 102, 103, RmaReleaseLock, 0, 0, 0);
}

static void write_target(OTF2_EvtWriter* events) {
  VISIT(post, 30, 31, RmaGroupSync, OTF2_RMA_SYNC_LEVEL_NONE, 0, 0);
  VISIT(wait, 31, 42, RmaGroupSync, OTF2_RMA_SYNC_LEVEL_MEMORY, 0, 0);
  VISIT(lock, 43, 44, RmaRequestLock, 0, 0, 0, OTF2_LOCK_EXCLUSIVE);
  VISIT(unlock, 100, 101, RmaReleaseLock, 0, 0, 0);
}

static void write_definitions(OTF2_GlobalDefWriter* out) {
  const char* names[name_count] = {"MPI_Win_post",     "MPI_Win_wait", "MPI_Win_start", "MPI_Put",
                                   "MPI_Win_complete", "MPI_Win_lock", "MPI_Win_unlock"};
  const uint64_t ranks[] = {0, 1};
  OTF2_GlobalDefWriter_WriteClockProperties(out, 1000, 0, 103, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < name_count; i++) {
    OTF2_GlobalDefWriter_WriteString(out, i, names[i]);
    OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, 0, OTF2_PARADIGM_MPI, 0, undefined, 0, 0);
  }
  OTF2_GlobalDefWriter_WriteGroup(out, locations_group, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                  0, 2, ranks);
  OTF2_GlobalDefWriter_WriteGroup(out, world_group, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 2,
                                  ranks);
  for (int i = 0; i < 2; i++) {
    OTF2_GlobalDefWriter_WriteLocationGroup(out, i, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, undefined,
                                            undefined);
    OTF2_GlobalDefWriter_WriteLocation(out, i, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 15 - 3 * i, i);
    OTF2_GlobalDefWriter_WriteGroup(out, i, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 1,
                                    ranks + i);
  }
  OTF2_GlobalDefWriter_WriteComm(out, 0, 0, world_group, undefined, 0);
  OTF2_GlobalDefWriter_WriteRmaWin(out, 0, 0, 0, 0);
}

int main(int argc, char** argv) {
  OTF2_Archive* archive = open_archive(argv[1]);
  write_origin(OTF2_Archive_GetEvtWriter(archive, 0));
  write_target(OTF2_Archive_GetEvtWriter(archive, 1));
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
  return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? 0 : 1;
}
