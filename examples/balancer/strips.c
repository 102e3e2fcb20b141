/* A balancer plug-in: it sorts the elements along one axis and cuts them into strips.
 *
 *     cc -shared -fPIC -I include examples/balancer/strips.c -o libstrips.so
 *     rankscope balance run.trace --method ./libstrips.so:y,rcb
 */
#include <rankscope/balancer.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  double position;
  int32_t element;
} Entry;

static int by_position(const void* left, const void* right) {
  const Entry* a = left;
  const Entry* b = right;
  if (a->position != b->position) return a->position < b->position ? -1 : 1;
  return a->element - b->element; /* the same problem must give the same answer */
}

static const char* partition(const rankscope_problem* problem, int32_t* parts) {
  const int axis = problem->method[0] == '\0' ? 0 : problem->method[0] - 'x';
  if (axis < 0 || axis > 2 || strlen(problem->method) > 1) return "the axis must be x, y or z";
  if (problem->exact_centres == NULL) return "it needs the positions of elements";
  Entry* entries = malloc(sizeof(Entry) * problem->elements);
  if (entries == NULL) return "out of memory";

  double total = 0;
  for (int32_t element = 0; element < problem->elements; ++element) {
    entries[element] = (Entry){problem->exact_centres[3 * (size_t)element + axis], element};
    total += problem->costs[element];
  }
  qsort(entries, problem->elements, sizeof(Entry), by_position);

  int32_t part = 0;
  double room = problem->shares[0] * total;
  for (int32_t index = 0; index < problem->elements; ++index) {
    const int32_t element = entries[index].element;
    while (room < problem->costs[element] / 2 && part + 1 < problem->parts)
      room += problem->shares[++part] * total;
    parts[element] = part;
    room -= problem->costs[element];
  }
  free(entries);
  return NULL;
}

const rankscope_balancer_interface* rankscope_balancer(void) {
  static const rankscope_balancer_interface interface = {RANKSCOPE_BALANCER_VERSION, partition};
  return &interface;
}
