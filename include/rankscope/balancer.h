/* A load balancer for `rankscope balance --method ./libmine.so`: a shared library that exports
 * rankscope_balancer. It runs in a worker process, for one call at a time. */
#ifndef RANKSCOPE_BALANCER_H
#define RANKSCOPE_BALANCER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RANKSCOPE_BALANCER_VERSION 1

/* Later releases add fields only at the end. An earlier rankscope lacks those that lie past `size`. */
typedef struct {
  size_t size;        /* of this struct */
  const char* method; /* what follows the colon in --method ./libmine.so:NAME, or "" */
  int32_t elements;
  int32_t parts;
  int32_t dimensions;           /* 0 if there are no positions */
  const double* shares;         /* of the load that each part should get; they add up to 1 */
  const float* costs;           /* what each element is expected to cost */
  const float* centres;         /* three for each element, or NULL */
  const int64_t* first_edge;    /* elements + 1 indexes of the two lists below */
  const int32_t* neighbours;    /* each edge is there from both ends, once */
  const float* edge_bytes;      /* both ways together */
  const float* migration_bytes; /* of each element */
  const int32_t* current;       /* each element's part now, or NULL at the start */
  const uint8_t* is_pinned;     /* elements that keep their current part whatever is answered, or NULL */
  const uint64_t* ids;          /* the program's own, rising */
  int64_t step;                 /* the number of the step that these parts are for */
  const double* exact_centres;  /* the same as `centres`, with all their digits */
} rankscope_problem;

typedef struct {
  int32_t version; /* RANKSCOPE_BALANCER_VERSION */
  /* Gives each element a part. Returns NULL, or the reason why it could not. */
  const char* (*partition)(const rankscope_problem* problem, int32_t* parts);
} rankscope_balancer_interface;

const rankscope_balancer_interface* rankscope_balancer(void);

#ifdef __cplusplus
}
#endif

#endif
