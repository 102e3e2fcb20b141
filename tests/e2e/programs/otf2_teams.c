// Writes, with libotf2 alone, an archive of two OpenMP threads with records as Score-P places them. A tick is
// a millisecond. The master works alone for 20. In the region, the worker waits 30 for a critical section,
// and the master 35 at the barrier, besides a task of 5 that it runs there. Usage: otf2_teams FOLDER
#include "otf2_writing.h"

enum { main_region, parallel, critical, block, barrier, task, name_count };

#define AT(time, record, ...) OTF2_EvtWriter_##record(events, NULL, time, __VA_ARGS__)

static void write_critical(OTF2_EvtWriter* events, int asks, int gets, int releases, int order) {
  AT(asks, Enter, critical);
  AT(gets, ThreadAcquireLock, OTF2_PARADIGM_OPENMP, 0, order);
  AT(gets, Enter, block);
  AT(releases, Leave, block);
  AT(releases, ThreadReleaseLock, OTF2_PARADIGM_OPENMP, 0, order);
  AT(releases, Leave, critical);
}

static void write_thread(OTF2_EvtWriter* events, int is_master) {
  if (is_master) AT(0, Enter, main_region);
  if (is_master) AT(20, ThreadFork, OTF2_PARADIGM_OPENMP, 2);
  AT(20, ThreadTeamBegin, 0);
  AT(20, Enter, parallel);
  if (is_master) {
    write_critical(events, 20, 20, 60, 1);
    AT(60, Enter, barrier);
    AT(60, Enter, task);
    AT(65, Leave, task);
  } else {
    write_critical(events, 30, 60, 100, 2);
    AT(100, Enter, barrier);
  }
  AT(101, Leave, barrier);
  AT(101, Leave, parallel);
  AT(101, ThreadTeamEnd, 0);
  if (is_master) AT(101, ThreadJoin, OTF2_PARADIGM_OPENMP);
  if (is_master) AT(101, Leave, main_region);
}

static void write_definitions(OTF2_GlobalDefWriter* out) {
  const char* names[name_count] = {"main",
                                   "!$omp parallel @a.c:3",
                                   "!$omp critical @a.c:5",
                                   "!$omp critical sblock @a.c:6",
                                   "!$omp implicit barrier @a.c:9",
                                   "!$omp task @a.c:8"};
  const OTF2_RegionRole roles[name_count] = {
      OTF2_REGION_ROLE_FUNCTION,        OTF2_REGION_ROLE_PARALLEL,         OTF2_REGION_ROLE_CRITICAL,
      OTF2_REGION_ROLE_CRITICAL_SBLOCK, OTF2_REGION_ROLE_IMPLICIT_BARRIER, OTF2_REGION_ROLE_TASK};
  OTF2_GlobalDefWriter_WriteClockProperties(out, 1000, 0, 101, OTF2_UNDEFINED_TIMESTAMP);
  for (int i = 0; i < name_count; i++) {
    OTF2_GlobalDefWriter_WriteString(out, i, names[i]);
    OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, roles[i],
                                     i == main_region ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_OPENMP, 0,
                                     undefined, 0, 0);
  }
  OTF2_GlobalDefWriter_WriteLocationGroup(out, 0, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, undefined, undefined);
  for (int i = 0; i < 2; i++)
    OTF2_GlobalDefWriter_WriteLocation(out, i, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 18 - 6 * i, 0);
}

int main(int argc, char** argv) {
  OTF2_Archive* archive = open_archive(argv[1]);
  for (int i = 0; i < 2; i++) write_thread(OTF2_Archive_GetEvtWriter(archive, i), i == 0);
  write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
  return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? 0 : 1;
}
