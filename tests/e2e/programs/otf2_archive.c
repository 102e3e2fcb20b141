// Writes, with libotf2 alone, an archive of two ranks with records that the public traces lack.
// Usage: otf2_archive FOLDER REPEATS. A tick is a millisecond.
#include <otf2/otf2.h>
#include <stdlib.h>

enum { MAIN, SEND, RECV, WRITE, NAMES = 6, FILE_NAME = 4, SOURCE = 5 };
enum { WORLD, INTER };
static const uint32_t NONE = OTF2_UNDEFINED_UINT32;

static OTF2_FlushType flush(void* user, OTF2_FileType type, OTF2_LocationRef at, void* caller, bool last) {
  return OTF2_FLUSH;
}

static void write_sender(OTF2_EvtWriter* events, int repeats) {
  OTF2_AttributeList* line = OTF2_AttributeList_New();
  OTF2_AttributeList_AddSourceCodeLocationRef(line, 0, 0);
  OTF2_EvtWriter_Enter(events, NULL, 0, MAIN);
  OTF2_EvtWriter_Enter(events, line, 50, SEND);
  OTF2_EvtWriter_MpiSend(events, NULL, 50, 0, INTER, 7, 64);
  OTF2_EvtWriter_Leave(events, NULL, 51, SEND);
  OTF2_EvtWriter_OmpFork(events, NULL, 52, 4);
  for (int i = 0; i < repeats; i++) {
    OTF2_EvtWriter_Enter(events, NULL, 60 + i, WRITE);
    OTF2_EvtWriter_IoOperationBegin(events, NULL, 60 + i, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 999, 1);
    OTF2_EvtWriter_IoOperationComplete(events, NULL, 61 + i, 0, 100, 1);
    OTF2_EvtWriter_Leave(events, NULL, 61 + i, WRITE);
  }
  OTF2_EvtWriter_Leave(events, NULL, 70 + repeats, MAIN);
}

/// Its clock is 1,000 ticks ahead.
static void write_receiver(OTF2_EvtWriter* events, OTF2_DefWriter* definitions) {
  OTF2_DefWriter_WriteClockOffset(definitions, 1000, -1000, 0);
  OTF2_DefWriter_WriteClockOffset(definitions, 2000, -1000, 0);
  OTF2_EvtWriter_Enter(events, NULL, 1010, RECV);
  OTF2_EvtWriter_MpiRecv(events, NULL, 1055, 0, INTER, 7, 64);
  OTF2_EvtWriter_Leave(events, NULL, 1055, RECV);
}

static void write_definitions(OTF2_GlobalDefWriter* out) {
  const char* names[NAMES] = {"main", "MPI_Send", "MPI_Recv", "write", "/data/out.bin", "app.c"};
  const uint64_t ranks[] = {0, 1};
  OTF2_GlobalDefWriter_WriteClockProperties(out, 1000, 0, 100, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < NAMES; i++) OTF2_GlobalDefWriter_WriteString(out, i, names[i]);
  for (int i = MAIN; i <= WRITE; i++) OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, 0, 0, 0, NONE, 0, 0);
  OTF2_GlobalDefWriter_WriteAttribute(out, 0, SOURCE, SOURCE, OTF2_TYPE_SOURCE_CODE_LOCATION);
  OTF2_GlobalDefWriter_WriteSourceCodeLocation(out, 0, SOURCE, 12);
  OTF2_GlobalDefWriter_WriteGroup(out, 2, MAIN, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, 2,
                                  ranks);
  for (int i = 0; i < 2; i++) {
    OTF2_GlobalDefWriter_WriteLocationGroup(out, i, MAIN, OTF2_LOCATION_GROUP_TYPE_PROCESS, NONE, NONE);
    OTF2_GlobalDefWriter_WriteLocation(out, i, MAIN, OTF2_LOCATION_TYPE_CPU_THREAD, 3, i);
    OTF2_GlobalDefWriter_WriteGroup(out, i, MAIN, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, 1,
                                    ranks + i);
  }
  OTF2_GlobalDefWriter_WriteInterComm(out, INTER, MAIN, 0, 1, NONE, 0);
  OTF2_GlobalDefWriter_WriteIoRegularFile(out, 0, FILE_NAME, NONE);
  OTF2_GlobalDefWriter_WriteIoHandle(out, 0, MAIN, 0, 0, 0, NONE, NONE);
}

int main(int argc, char** argv) {
  const OTF2_FlushCallbacks callbacks = {flush, NULL};
  OTF2_Archive* archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                            OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_Archive_OpenDefFiles(archive);
  OTF2_Archive_GetDefWriter(archive, 0);
  write_sender(OTF2_Archive_GetEvtWriter(archive, 0), atoi(argv[2]));
  write_receiver(OTF2_Archive_GetEvtWriter(archive, 1), OTF2_Archive_GetDefWriter(archive, 1));
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
  return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? 0 : 1;
}
