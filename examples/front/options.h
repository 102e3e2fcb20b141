// The command line of the front example.
#ifndef FRONT_OPTIONS_H
#define FRONT_OPTIONS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { least_level = 3, greatest_level = 12, most_steps = 1000000 };

static const char usage[] =
    "usage: %s [--steps N] [--level L] [--rebalance K | --partition FILE] [--sleep]\n"
    "  --steps N         the steps in which the front crosses the domain\n"
    "  --level L         of the finest elements, from 3 to 12\n"
    "  --rebalance K     every K steps, by the last step's costs; 0, the default, is never\n"
    "  --partition FILE  divide the mesh as 'rankscope balance --method blocks --table partition' did\n"
    "  --sleep           sleep in place of the reaction, for more ranks than cores\n";

typedef struct {
  int steps, level, rebalance;
  bool sleep;
  const char* partition;
} Options;

static inline bool parse_number(const char* text, int least, int most, int* number) {
  if (!text) return false;
  char* end = NULL;
  long value = strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < least || value > most) return false;
  *number = (int)value;
  return true;
}

static inline bool parse_options(char** argv, Options* options) {
  for (char** word = argv + 1; *word; ++word) {
    if (strcmp(*word, "--sleep") == 0) {
      options->sleep = true;
    } else if (strcmp(*word, "--steps") == 0) {
      if (!parse_number(*++word, 1, most_steps, &options->steps)) return false;
    } else if (strcmp(*word, "--level") == 0) {
      if (!parse_number(*++word, least_level, greatest_level, &options->level)) return false;
    } else if (strcmp(*word, "--rebalance") == 0) {
      if (!parse_number(*++word, 0, most_steps, &options->rebalance)) return false;
    } else if (strcmp(*word, "--partition") == 0) {
      options->partition = *++word;
      if (!options->partition) return false;
    } else {
      return false;
    }
  }
  return !options->partition || options->rebalance == 0;
}

#endif
