/* A plug-in that goes wrong in the way that its method names. */
#include <rankscope/balancer.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char* misbehave(const rankscope_problem* problem, int32_t* parts) {
  const char* fault = problem->method;
  const struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (strcmp(fault, "crash") == 0) raise(SIGSEGV);
  if (strcmp(fault, "exit") == 0) exit(3);
  if (strcmp(fault, "refuse") == 0) return "not today";
  if (strcmp(fault, "tell") == 0) {
    static char text[80];
    snprintf(text, sizeof text, "in step %d the last id is %d", (int)problem->step,
             (int)problem->ids[problem->elements - 1]);
    return text;
  }
  if (strcmp(fault, "print") == 0) puts("chatter");
  while (strcmp(fault, "hang") == 0) pause();
  for (int32_t element = 0; element < problem->elements; ++element) parts[element] = 0;
  if (strcmp(fault, "stray") == 0) parts[5] = problem->parts;
  return strcmp(fault, "print") == 0 ? "printed" : NULL;
}

const rankscope_balancer_interface* rankscope_balancer(void) {
  static const rankscope_balancer_interface interface = {RANKSCOPE_BALANCER_VERSION, misbehave};
  return &interface;
}
