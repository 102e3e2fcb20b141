// Writes, with libotf2 alone, an archive of two ranks with records that the public traces lack.
// Usage: otf2_archive FOLDER REPEATS. A tick is a millisecond.
#include <stdlib.h>

#include "otf2_writing.h"

enum {
  main_region,
  send_region,
  receive_region,
  write_region,
  name_count = 6,
  file_name = 4,
  source_name = 5
};
enum { world_comm, inter_comm };

static void write_sender(OTF2_EvtWriter* events, int repeats) {
  OTF2_AttributeList* line = OTF2_AttributeList_New();
  OTF2_AttributeList_AddSourceCodeLocationRef(line, 0, 0);
  OTF2_EvtWriter_Enter(events, NULL, 0, main_region);
  OTF2_EvtWriter_Enter(events, line, 50, send_region);
  OTF2_EvtWriter_MpiSend(events, NULL, 50, 0, inter_comm, 7, 64);
  OTF2_EvtWriter_Leave(events, NULL, 51, send_region);
  OTF2_EvtWriter_OmpFork(events, NULL, 52, 4);
  for (int i = 0; i < repeats; i++) {
    OTF2_EvtWriter_Enter(events, NULL, 60 + i, write_region);
    OTF2_EvtWriter_IoOperationBegin(events, NULL, 60 + i, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 999, 1);
    OTF2_EvtWriter_IoOperationComplete(events, NULL, 61 + i, 0, 100, 1);
    OTF2_EvtWriter_Leave(events, NULL, 61 + i, write_region);
  }
  OTF2_EvtWriter_Leave(events, NULL, 70 + repeats, main_region);
}

/// Its clock is 1,000 ticks ahead.
static void write_receiver(OTF2_EvtWriter* events, OTF2_DefWriter* definitions) {
  OTF2_DefWriter_WriteClockOffset(definitions, 1000, -1000, 0);
  OTF2_DefWriter_WriteClockOffset(definitions, 2000, -1000, 0);
  OTF2_EvtWriter_Enter(events, NULL, 1010, receive_region);
  OTF2_EvtWriter_MpiRecv(events, NULL, 1055, 0, inter_comm, 7, 64);
  OTF2_EvtWriter_Leave(events, NULL, 1055, receive_region);
}

static void write_definitions(OTF2_GlobalDefWriter* out) {
  const char* names[name_count] = {"main", "MPI_Send", "MPI_Recv", "write", "/data/out.bin", "app.c"};
  const uint64_t ranks[] = {0, 1};
  OTF2_GlobalDefWriter_WriteClockProperties(out, 1000, 0, 100, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < name_count; i++) OTF2_GlobalDefWriter_WriteString(out, i, names[i]);
  for (int i = main_region; i <= write_region; i++)
    OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, 0, 0, 0, undefined, 0, 0);
  OTF2_GlobalDefWriter_WriteAttribute(out, 0, source_name, source_name, OTF2_TYPE_SOURCE_CODE_LOCATION);
  OTF2_GlobalDefWriter_WriteSourceCodeLocation(out, 0, source_name, 12);
  OTF2_GlobalDefWriter_WriteGroup(out, 2, main_region, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0,
                                  2, ranks);
  for (int i = 0; i < 2; i++) {
    OTF2_GlobalDefWriter_WriteLocationGroup(out, i, main_region, OTF2_LOCATION_GROUP_TYPE_PROCESS, undefined,
                                            undefined);
    OTF2_GlobalDefWriter_WriteLocation(out, i, main_region, OTF2_LOCATION_TYPE_CPU_THREAD, 3, i);
    OTF2_GlobalDefWriter_WriteGroup(out, i, main_region, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 1,
                                    ranks + i);
  }
  OTF2_GlobalDefWriter_WriteInterComm(out, inter_comm, main_region, 0, 1, undefined, 0);
  OTF2_GlobalDefWriter_WriteIoRegularFile(out, 0, file_name, undefined);
  OTF2_GlobalDefWriter_WriteIoHandle(out, 0, main_region, 0, 0, 0, undefined, undefined);
}

int main(int argc, char** argv) {
  OTF2_Archive* archive = open_archive(argv[1]);
  OTF2_Archive_OpenDefFiles(archive);
  OTF2_Archive_GetDefWriter(archive, 0);
  write_sender(OTF2_Archive_GetEvtWriter(archive, 0), atoi(argv[2]));
  write_receiver(OTF2_Archive_GetEvtWriter(archive, 1), OTF2_Archive_GetDefWriter(archive, 1));
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
  return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? 0 : 1;
}
