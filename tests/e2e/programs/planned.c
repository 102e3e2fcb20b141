// Carries out the plans of harness/plans.py: the files "plan.RANK.THREAD", with an instruction on each line.
// A message's first word is its size. Each call that completes receives is followed by MPI_Rsend as a
// mark, and the program prints how many marks came before each message.
#include <pthread.h>
#include <semaphore.h>

#include "cases.h"

enum { most_requests = 32, most_comms = 8, most_threads = 4, capacity = 100000 };

struct Thread {
  int number;
  int marks;
  int count;  // of requests
  MPI_Comm comms[most_comms];
  MPI_Request requests[most_requests];
  char receives[most_requests];
  int buffers[most_requests + 1][capacity / sizeof(int)];
};

struct Instruction {
  char name[32];
  int comm, peer, tag, bytes;
};

static struct Thread threads[most_threads];
static sem_t has_started;

#define IS(word) (strcmp(in->name, word) == 0)

static void mark(struct Thread* t) {
  MPI_Rsend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
  t->marks++;
}

static void report(const struct Thread* t, int slot) {
  printf("got %d %d %d %d\n", t->buffers[slot][0], rank, t->number, t->marks);
}

static int send(struct Thread* t, const struct Instruction* in) {
  MPI_Request* request = &t->requests[t->count];
  t->buffers[t->count][0] = in->bytes;
  t->receives[t->count] = 0;
#define MESSAGE t->buffers[t->count], in->bytes, MPI_BYTE, in->peer, in->tag, t->comms[in->comm]
  if (IS("send")) return MPI_Send(MESSAGE), 1;
  if (IS("ssend")) return MPI_Ssend(MESSAGE), 1;
  if (IS("isend")) {
    MPI_Isend(MESSAGE, request);
  } else if (IS("issend")) {
    MPI_Issend(MESSAGE, request);
  } else if (IS("send_init")) {
    MPI_Send_init(MESSAGE, request);
    MPI_Start(request);
  } else {
    return 0;
  }
  return ++t->count;
}

static int receive(struct Thread* t, const struct Instruction* in) {
  const int source = in->peer < 0 ? MPI_ANY_SOURCE : in->peer, tag = in->tag < 0 ? MPI_ANY_TAG : in->tag;
  const MPI_Comm comm = t->comms[in->comm];
  MPI_Request* request = &t->requests[t->count];
  MPI_Message message;
  MPI_Status status;
  int found = 0;
#define ROOM t->buffers[t->count], capacity, MPI_BYTE
  if (IS("irecv")) {
    MPI_Irecv(ROOM, source, tag, comm, request);
  } else if (IS("recv_init")) {
    MPI_Recv_init(ROOM, source, tag, comm, request);
    MPI_Startall(1, request);
  } else if (IS("improbe")) {
    while (!found) MPI_Improbe(source, tag, comm, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(ROOM, &message, request);
  } else {
    if (IS("recv")) {
      MPI_Recv(ROOM, source, tag, comm, MPI_STATUS_IGNORE);
    } else if (IS("mprobe")) {
      MPI_Mprobe(source, tag, comm, &message, MPI_STATUS_IGNORE);
      MPI_Mrecv(ROOM, &message, MPI_STATUS_IGNORE);
    } else if (IS("probe") || IS("iprobe")) {
      if (IS("probe")) MPI_Probe(source, tag, comm, &status);
      while (IS("iprobe") && !found) MPI_Iprobe(source, tag, comm, &found, &status);
      MPI_Recv(ROOM, status.MPI_SOURCE, status.MPI_TAG, comm, &status);
    } else {
      return 0;
    }
    report(t, t->count);
    mark(t);
    return 1;
  }
  t->receives[t->count] = 1;
  return ++t->count;
}

// Makes one call, and gives the number of requests that it completed.
static int complete_some(struct Thread* t, const struct Instruction* in, int left, int* done) {
  MPI_Status given[most_requests];
  MPI_Status* statuses = in->tag ? given : MPI_STATUSES_IGNORE;
  MPI_Status* status = in->tag ? given : MPI_STATUS_IGNORE;
  int count = 1;
  done[0] = left - 1;
  if (IS("wait")) MPI_Wait(&t->requests[left - 1], status);
  if (IS("test")) MPI_Test(&t->requests[left - 1], &count, status);
  if (IS("waitany")) MPI_Waitany(t->count, t->requests, done, status);
  if (IS("testany")) MPI_Testany(t->count, t->requests, done, &count, status);
  if (IS("waitsome")) MPI_Waitsome(t->count, t->requests, &count, done, statuses);
  if (IS("testsome")) MPI_Testsome(t->count, t->requests, &count, done, statuses);
  if (IS("waitall")) MPI_Waitall(t->count, t->requests, statuses);
  if (IS("testall")) MPI_Testall(t->count, t->requests, &count, statuses);
  if (!strstr(in->name, "all") || count == 0) return count;
  for (int i = 0; i < t->count; i++) done[i] = i;
  return t->count;
}

static int complete(struct Thread* t, const struct Instruction* in) {
  if (strncmp(in->name, "wait", 4) != 0 && strncmp(in->name, "test", 4) != 0) return 0;
  for (int left = t->count, done[most_requests]; left > 0;) {
    const int count = complete_some(t, in, left, done);
    for (int i = 0; i < count; i++)
      if (t->receives[done[i]]) report(t, done[i]);
    if (count > 0) mark(t);
    left -= count;
  }
  for (; t->count > 0; t->count--)
    if (t->requests[t->count - 1] != MPI_REQUEST_NULL) MPI_Request_free(&t->requests[t->count - 1]);
  return 1;
}

static int collective(struct Thread* t, const struct Instruction* in) {
  MPI_Comm* comm = &t->comms[in->comm];
  int *out = t->buffers[0], *result = t->buffers[1];
  if (IS("barrier")) return MPI_Barrier(*comm), 1;
  if (IS("allreduce")) return MPI_Allreduce(out, result, 3, MPI_INT, MPI_BOR, *comm), 1;
  if (IS("alltoall")) return MPI_Alltoall(out, 2, MPI_INT, result, 2, MPI_INT, *comm), 1;
  if (IS("bcast")) return MPI_Bcast(out, 5, MPI_INT, in->peer, *comm), 1;
  if (IS("reduce")) return MPI_Reduce(out, result, 4, MPI_INT, MPI_BOR, in->peer, *comm), 1;
  if (IS("split")) return MPI_Comm_split(t->comms[0], in->peer, in->tag, comm), 1;
  if (IS("join")) return MPI_Intercomm_create(comm[-1], 0, t->comms[0], in->peer, in->tag, comm), 1;
  if (IS("dup")) return MPI_Comm_dup(t->comms[in->peer], comm), 1;
  if (IS("free")) return MPI_Comm_free(comm), 1;
  if (!IS("ibarrier")) return 0;
  t->receives[t->count] = 0;
  MPI_Ibarrier(*comm, &t->requests[t->count]);
  return ++t->count;
}

static int start_next(const struct Instruction* in) {
  return IS("start_next") && sem_post(&has_started) == 0;
}

static void* follow_plan(void* thread) {
  struct Thread* t = thread;
  mark(t);
  char name[32];
  sprintf(name, "plan.%d.%d", rank, t->number);
  FILE* plan = fopen(name, "r");
  if (plan == NULL) return sem_post(&has_started), NULL;
  for (struct Instruction in;
       fscanf(plan, "%31s %d %d %d %d", in.name, &in.comm, &in.peer, &in.tag, &in.bytes) == 5;)
    CHECK(start_next(&in) || send(t, &in) || receive(t, &in) || complete(t, &in) || collective(t, &in));
  fclose(plan);
  return NULL;
}

// Threads start in turn, so that the trace numbers them as the plan does.
static void planned(void) {
  char name[32];
  sprintf(name, "received.%d", rank);
  CHECK(freopen(name, "w", stdout) != NULL);
  pthread_t handles[most_threads];
  sem_init(&has_started, 0, 0);
  for (int i = 0; i < most_threads; i++) {
    threads[i].number = i;
    MPI_Comm_dup(WORLD, &threads[i].comms[0]);
  }
  for (int i = 1; i < most_threads; i++) {
    CHECK(pthread_create(&handles[i], NULL, follow_plan, &threads[i]) == 0);
    sem_wait(&has_started);
  }
  follow_plan(&threads[0]);
  for (int i = 1; i < most_threads; i++) pthread_join(handles[i], NULL);
}

MAIN(MPI_THREAD_MULTIPLE, CASE(planned))
