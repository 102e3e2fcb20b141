// Planted sequences of states, in a program with no MPI. The argument names the case.
#include <pthread.h>
#include <rankscope/rankscope.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void cycle(int rounds) {
  char name[8];  // one buffer for every name
  for (int step = 0; step < 3 * rounds; step++) {
    snprintf(name, sizeof name, "%c", "abc"[step % 3]);
    rankscope_state("job", name);
  }
}

static void* work(void* name) {
  if (name) rankscope_entity(name);
  cycle(2);
  rankscope_entity_state("queue", "job", name ? name : "nameless");
  return NULL;
}

// One after the other, so that the order of the queue's states is known.
static void threads(void) {
  rankscope_phase_begin("all");
  rankscope_state("job", "lead");
  char* names[] = {"worker 10", "worker 2", NULL};
  for (int index = 0; index < 3; index++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, names[index]);
    pthread_join(thread, NULL);
  }
  rankscope_state("job", NULL);
  rankscope_state("job", "tidy");
  rankscope_phase_end("all");
}

static void paused(void) {
  rankscope_state("job", "before");
  rankscope_pause();
  cycle(100000);
  rankscope_resume();
  usleep(1000);
  rankscope_state("job", "after");
}

static void forks(void) {
  cycle(1);
  if (fork() == 0) {
    cycle(5);
    _exit(0);
  }
  wait(NULL);
  cycle(1);
}

int main(int argc, char** argv) {
  const char* name = argc > 1 ? argv[1] : "threads";
  if (strcmp(name, "threads") == 0) threads();
  if (strcmp(name, "paused") == 0) paused();
  if (strcmp(name, "forks") == 0) forks();
  if (strcmp(name, "phases") == 0) rankscope_phase_begin("all");
  if (strcmp(name, "killed") == 0) {
    cycle(50000);  // several times what the ring holds
    raise(SIGKILL);
  }
  return 0;
}
