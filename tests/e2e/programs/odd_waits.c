// Uses of `syscall`, semaphores and locks that their wrappers could change. It prints what each one gives.
// With -DLIBRARY it is the plug-in that ODD_PLUG_IN names, and with -DEARLY a library that opens that.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static sem_t semaphore;

#if defined(LIBRARY)

void nap(void) {
  int word = 0;
  syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, 100000});
  __asm__ volatile("");
}

static void* post(void* unused) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&lock);
  pthread_rwlock_unlock(&lock);
  sem_post(&semaphore);
  return unused;
}

/// It waits for a thread while `dlopen` holds the loader's lock.
__attribute__((constructor)) static void start_pool(void) {
  pthread_t thread;
  sem_init(&semaphore, 0, 0);
  pthread_create(&thread, NULL, post, NULL);
  sem_wait(&semaphore);
  pthread_join(thread, NULL);
}

#elif defined(EARLY)

/// This comes before the recorder's own constructors.
__attribute__((constructor)) static void open_early(void) {
  dlclose(dlopen(getenv("ODD_PLUG_IN"), RTLD_NOW));
  const long result = syscall(SYS_close, -1);
  printf("early %ld %d %d\n", result, errno, syscall(SYS_getpid) == getpid());
}

#else

#define SHOW(call)                                \
  do {                                            \
    errno = 0;                                    \
    const long result = (call);                   \
    printf("%s: %ld %d\n", #call, result, errno); \
  } while (0)

static void in_thread(void* (*routine)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, NULL);
  pthread_join(thread, NULL);
}

static const struct timespec past, invalid = {0, -1};

static char* volatile interrupted_at;

static void note_stack(int number, siginfo_t* info, void* context) {
#ifdef __x86_64__
  interrupted_at = (char*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
  interrupted_at = (char*)((ucontext_t*)context)->uc_mcontext.sp;
#endif
  sem_post(&semaphore);
}

/// The kernel must see the caller's own stack, or vfork, clone and rt_sigreturn go wrong.
static void system_calls(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_stack, .sa_flags = SA_SIGINFO}, NULL);
  syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGUSR1);
  SHOW(interrupted_at != NULL ? (char*)__builtin_frame_address(0) - interrupted_at : 0);
  SHOW(sem_wait(&semaphore));
  SHOW(syscall(SYS_mmap, NULL, 4096L, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 1L));
  int word = 0;
  SHOW(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, &past, NULL, 0));
  SHOW(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, &past, NULL, 1));
}

static void deadlines(void) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  sem_post(&semaphore);
  SHOW(sem_timedwait(&semaphore, &invalid));
  SHOW(sem_clockwait(&semaphore, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(sem_timedwait(&semaphore, &past));
  SHOW(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past));
  SHOW(pthread_rwlock_timedrdlock(&lock, &invalid));
  SHOW(pthread_rwlock_clockwrlock(&lock, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(pthread_rwlock_wrlock(&lock));
  SHOW(pthread_rwlock_unlock(&lock));
}

static int steps;

static void* be_cancelled(void* unused) {
  int word = 0;
  pthread_cancel(pthread_self());
  syscall(SYS_futex, &word, FUTEX_WAIT, 0, &past);
  steps++;
  sem_post(&semaphore);
  sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past);
  steps++;
  sem_post(&semaphore);
  sem_wait(&semaphore);
  steps++;
  return unused;
}

static pthread_mutex_t robust;
static void* die_holding(void* unused) { return pthread_mutex_lock(&robust), unused; }

static void lost_owner(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&robust, &attributes);
  in_thread(die_holding);
  SHOW(pthread_mutex_timedlock(&robust, &past));
  SHOW(pthread_mutex_unlock(&robust));
  for (int i = 0; i < 2; i++) SHOW(pthread_mutex_timedlock(&robust, &past));
}

/// Its waits are not the parent's.
static void bare_child(void) {
  int word = 0;
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
    for (int i = 0; i < 200; i++) syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, 100000});
    _exit(0);
  }
  wait(NULL);
}

void* __libc_malloc(size_t size);  // NOLINT(readability-identifier-naming)
static __thread void (*volatile while_locked)(void);
static __thread volatile int is_locked;

void* malloc(size_t size) {
  if (is_locked) abort();
  is_locked = 1;
  if (while_locked != NULL) while_locked();
  is_locked = 0;
  return __libc_malloc(size);
}

/// As if the allocator's lock were in a library of its own.
static void in_allocator(void) {
  while_locked = (void (*)(void))dlsym(dlopen(getenv("ODD_PLUG_IN"), RTLD_NOW), "nap");
  void* volatile memory = malloc(1);
  while_locked = NULL;
  free(memory);
}

int main(void) {
  sem_init(&semaphore, 0, 0);
  system_calls();
  deadlines();
  in_thread(be_cancelled);
  SHOW(steps);
  lost_owner();
  fflush(stdout);
  bare_child();
  in_allocator();
  return 0;
}

#endif
