// OpenMP and pthreads, with or without MPI. Delays are sleeps, so that they need no core of their own.
#define _GNU_SOURCE
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank;

static double clock_of(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/// The program's own clock at a moment, on standard error since it differs between runs.
static void note(const char* name) {
  const double now = clock_of(CLOCK_MONOTONIC);
  fprintf(stderr, "measured %s %d %.6f %.6f\n", name, rank, now, now);
}

/// Long enough that losing the core for a while, between reading the clock and a construct, is under 5% of
/// it.
static void delay(void) { usleep(600000); }

#define BURN(seconds)                                                    \
  for (const double end = clock_of(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
       clock_of(CLOCK_THREAD_CPUTIME_ID) < end;)                         \
    for (volatile int i = 0; i < 100000; i++) continue

__attribute__((noinline)) void even_share(void) { BURN(0.01); }
__attribute__((noinline)) void slow_share(void) { BURN(0.1); }
__attribute__((noinline)) void serial_part(void) { BURN(0.1); }

static void await_flag(_Atomic int* flag) {
  while (!*flag) usleep(100);
}

/// Thread 0 waits in each construct from "NAME_from" until "NAME_until".
static void constructs(void) {
  static _Atomic int taken[3];
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)  // @region
  {
    const int is_late = omp_get_thread_num() == 1;
    if (is_late) delay();
    note(is_late ? "barrier_until" : "barrier_from");
#pragma omp barrier  // @barrier

    if (!is_late) await_flag(&taken[0]), note("critical_from");
#pragma omp critical
    if (is_late) taken[0] = 1, delay(), note("critical_until");

    if (!is_late) await_flag(&taken[1]), note("lock_from");
    omp_set_lock(&lock);  // @lock
    if (is_late) taken[1] = 1, delay(), note("lock_until");
    omp_unset_lock(&lock);

#pragma omp for ordered schedule(static, 1) nowait
    for (int i = 0; i < 3; i++) {
      if (i == 2) note("ordered_from");
#pragma omp ordered
      if (i == 1) delay(), note("ordered_until");
    }

    // The other thread takes the task from within the barrier.
    if (!is_late) {
#pragma omp task
      taken[2] = 1, delay(), note("taskwait_until");
      await_flag(&taken[2]);
      note("taskwait_from");
#pragma omp taskwait
    }
#pragma omp barrier

    if (is_late) delay();
    note(is_late ? "end_until" : "end_from");
  }
}

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static _Atomic int is_locked, is_signalled;

static void* late_thread(void* unused) {
  delay();
  note("barrier_until");
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&first);
  is_locked = 1;
  delay();
  note("mutex_until");
  pthread_mutex_unlock(&first);
  delay();
  pthread_mutex_lock(&second);
  is_signalled = 1;
  pthread_mutex_unlock(&second);
  note("condition_until");
  pthread_cond_signal(&condition);
  delay();
  note("join_until");
  return unused;
}

static void pthreads(void) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&thread, NULL, late_thread, NULL);
  note("barrier_from");
  pthread_barrier_wait(&barrier);
  await_flag(&is_locked);
  note("mutex_from");
  pthread_mutex_lock(&first);
  pthread_mutex_unlock(&first);
  pthread_mutex_lock(&second);
  note("condition_from");
  while (!is_signalled) pthread_cond_wait(&condition, &second);
  pthread_mutex_unlock(&second);
  note("join_from");
  pthread_join(thread, NULL);  // @join
  for (int i = 0; i < 1000; i++) pthread_mutex_lock(&first), pthread_mutex_unlock(&first);
}

static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER, owned = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static sem_t semaphore;

static void* hold_all(void* unused) {
  pthread_rwlock_wrlock(&owned);
  pthread_rwlock_rdlock(&shared);
  pthread_spin_lock(&spin);
  pthread_mutex_lock(&first);
  is_locked = 1;
  delay(), note("read_until"), pthread_rwlock_unlock(&owned);
  delay(), note("write_until"), pthread_rwlock_unlock(&shared);
  delay(), note("spin_until"), pthread_spin_unlock(&spin);
  delay(), note("timed_until"), pthread_mutex_unlock(&first);
  delay(), note("semaphore_until"), sem_post(&semaphore);
  return unused;
}

static void other_locks(void) {
  pthread_t thread;
  const struct timespec past = {0}, far = {time(NULL) + 600};
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  sem_init(&semaphore, 0, 0);
  pthread_create(&thread, NULL, hold_all, NULL);
  await_flag(&is_locked);
  note("read_from"), pthread_rwlock_rdlock(&owned);
  note("write_from"), pthread_rwlock_wrlock(&shared);
  note("spin_from"), pthread_spin_lock(&spin);
  note("timed_from"), pthread_mutex_timedlock(&first, &far);
  note("semaphore_from"), sem_wait(&semaphore);
  pthread_join(thread, NULL);
  if (sem_timedwait(&semaphore, &past) != -1 || errno != ETIMEDOUT) abort();
  if (pthread_rwlock_wrlock(&shared) != EDEADLK) abort();
}

static void free_locks(void) {
  const struct timespec past = {0};
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_rwlock_wrlock(&owned), pthread_rwlock_unlock(&owned);
  pthread_spin_lock(&spin), pthread_spin_unlock(&spin);
  pthread_mutex_timedlock(&first, &past), pthread_mutex_unlock(&first);
}

static _Atomic int has_begun;

/// Its first wait comes after most of its work.
static void* work_early(void* unused) {
  await_flag(&has_begun);
  BURN(0.5);
  pthread_barrier_wait(&barrier);
  return unused;
}

/// Nearly all of its time goes into asking the runtime for the next chunk.
static void chunks(void) {
  for (const double end = clock_of(CLOCK_THREAD_CPUTIME_ID) + 0.5; clock_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
#pragma omp parallel for schedule(monotonic : dynamic, 1) num_threads(1)
    for (int i = 0; i < 1000000; i++) __asm__ volatile("");
  }
}

static void* work(void* unused) { return even_share(), unused; }
static void* listen(void* unused) { return pause(), unused; }

/// Never more than two at a time beside the main thread, and one that only sleeps.
static void relays(void) {
  pthread_t threads[2];
  pthread_create(threads, NULL, listen, NULL);
  for (int step = 0; step < 10; step++) {
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  }
}

/// With one thread they are short even on a busy machine.
static void tiny(void) {
  long sum = 0;
  for (int i = 0; i < 20000; i++) {
#pragma omp parallel reduction(+ : sum)  // @tiny
    sum += i;
    if (i % 4 == 0) {
#pragma omp parallel reduction(+ : sum)  // @rarer
      {
        sum++;
#pragma omp barrier
      }
    }
  }
  printf("%ld\n", sum);
}

static long fibonacci(int n) {
  if (n < 2) return n;
  long a, b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

/// Constructs whose arguments pass through the recorder. The results must not change.
static void results(void) {
  long sum = 0, tasks = 0, nested = 0, sections = 0, copied = 0;
#pragma omp parallel for schedule(dynamic, 3) num_threads(2)
  for (int i = 0; i < 100; i++) __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(runtime) num_threads(2)
  for (int i = 0; i < 100; i += 7) __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel sections num_threads(2) reduction(+ : sections)
  {
    sections += 1;
#pragma omp section
    sections += 2;
  }
#pragma omp parallel num_threads(2) reduction(task, + : tasks)
#pragma omp task in_reduction(+ : tasks)
  tasks += 5;
#pragma omp parallel num_threads(2) reduction(+ : copied)
  {
    long value;
#pragma omp single copyprivate(value)
    {
      value = fibonacci(15);
#pragma omp taskloop grainsize(10)
      for (int i = 0; i < 100; i++) __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
    }
    copied += value;
  }
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)  // @nested
  {
    usleep(20000);
#pragma omp critical(named)
    nested++;
  }
  printf("%ld %ld %ld %ld %ld\n", sum, sections, tasks, copied, nested);
  fflush(stdout);
  if (fork() == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    _exit(pthread_join(thread, NULL));
  }
  wait(NULL);
}

static pthread_t pool;

static void* await_signal(void* unused) {
  pthread_mutex_lock(&first);
  is_locked = 1;
  while (!is_signalled) pthread_cond_wait(&condition, &first);
  pthread_mutex_unlock(&first);
  return unused;
}

static void end_pool(void) {
  if (!is_locked) return;
  pthread_mutex_lock(&first);
  is_signalled = 1;
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&first);
  pthread_join(pool, NULL);
}

/// As OpenBLAS does, it ends its threads in a handler that is older than the recorder's.
static void fork_with_pool(void) {
  pthread_create(&pool, NULL, await_signal, NULL);
  await_flag(&is_locked);
  if (fork() == 0) _exit(0);
  wait(NULL);
}

static void allreduce(void) {
#ifdef WITH_MPI
  int value = 0;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#endif
}

/// Only thread 1 of the last rank is slow.
static void slow(int last_rank, int caller) {
  for (int step = 0; step < 5; step++) {
#pragma omp parallel num_threads(2)  // @slow
    {
      if (rank == last_rank && omp_get_thread_num() == 1) slow_share();
      even_share();
      if (caller == 1 && omp_get_thread_num() == 1) allreduce();
    }
    if (caller == 0) allreduce();
  }
}

static void serial(void) {
  for (int step = 0; step < 5; step++) {
    serial_part();
#pragma omp parallel num_threads(2)
    even_share();
  }
}

static void* take_both(void* unused) {
  pthread_mutex_lock(&second);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&first);  // @inverted
  return unused;
}

static void inverted_locks(void) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_mutex_lock(&first);
  pthread_create(&thread, NULL, take_both, NULL);
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&second);
}

/// On each rank, the thread that would send waits for the critical section of the one that receives.
static void receive_in_critical(void) {
#ifdef WITH_MPI
#pragma omp parallel num_threads(3)
  {
    int value = 0;
    if (omp_get_thread_num() == 2) await_flag(&is_locked);
    if (omp_get_thread_num() > 0) {
#pragma omp critical
      if (omp_get_thread_num() == 1)
        is_locked = 1, MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      else
        MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    }
  }
#endif
}

int main(int argc, char** argv) {
  int size = 1;
  const char* name = argv[argc - 1];
  pthread_t old_thread;
  pthread_atfork(end_pool, NULL, NULL);
  if (strcmp(name, "old_thread") == 0) pthread_create(&old_thread, NULL, work_early, NULL);
#ifdef WITH_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
  if (strcmp(name, "old_thread") == 0) {
    pthread_barrier_init(&barrier, NULL, 2);
    has_begun = 1;
    pthread_barrier_wait(&barrier);
    pthread_join(old_thread, NULL);
  }
#define CASE(function, ...) \
  if (strcmp(name, #function) == 0) function(__VA_ARGS__)
  CASE(constructs);
  CASE(pthreads);
  CASE(other_locks);
  CASE(free_locks);
  CASE(chunks);
  CASE(relays);
  CASE(tiny);
  CASE(results);
  CASE(slow, size - 1, 0);
  CASE(serial);
  CASE(fork_with_pool);
  CASE(inverted_locks);
  CASE(receive_in_critical);
  if (strcmp(name, "slow_off_main") == 0) slow(size - 1, 1);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
