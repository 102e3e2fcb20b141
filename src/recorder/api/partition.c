// Reads back the table `partition` of `rankscope balance`. It needs no recorder.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <rankscope/mesh.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint64_t step, id;
  int part;
} Placing;

struct rankscope_partition {
  Placing* placings;  // by step, then id
  size_t count, capacity;
  int parts;
};

enum { step_column, id_column, part_column, parts_column, known_columns, most_columns = 64 };
static const char* const titles[known_columns] = {"step", "id", "part", "parts"};
static const char one_only[] = "it holds several partitions; give balance one --method, --policy and --parts";

typedef struct {
  char separator;
  int columns;                // 0 until the header is read
  int places[known_columns];  // -1 for a column that is absent
} Layout;

static char* stripped(char* text) {
  text += strspn(text, " \t\"");
  size_t size = strlen(text);
  while (size > 0 && strchr(" \t\r\n\"", text[size - 1])) text[--size] = '\0';
  return text;
}

// In place. Gives the number of cells, less any empty ones at the end.
static int split(char* line, char separator, char* cells[most_columns]) {
  int count = 1;
  bool is_quoted = false;
  cells[0] = line;
  for (char* letter = line; *letter && count < most_columns; ++letter) {
    if (*letter == '"') is_quoted = !is_quoted;
    if (*letter != separator || is_quoted) continue;
    *letter = '\0';
    cells[count++] = letter + 1;
  }
  for (int cell = 0; cell < count; ++cell) cells[cell] = stripped(cells[cell]);
  while (count > 0 && *cells[count - 1] == '\0') --count;
  return count;
}

// Each of these gives the reason why it failed, or NULL.
static const char* read_header(char* line, Layout* layout) {
  char* cells[most_columns];
  layout->separator = line[strcspn(line, ",;\t")];
  layout->columns = split(line, layout->separator, cells);
  for (int known = 0; known < known_columns && layout->columns > 0; ++known) {
    layout->places[known] = -1;
    for (int cell = 0; cell < layout->columns; ++cell)
      if (strcasecmp(cells[cell], titles[known]) == 0) layout->places[known] = cell;
    if (layout->places[known] < 0 && known != parts_column)
      return "it needs the columns step, id and part; write it with balance --table partition --format csv";
  }
  return NULL;
}

static bool read_number(const char* text, uint64_t most, uint64_t* number) {
  char* end = NULL;
  errno = 0;
  *number = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && *end == '\0' && errno == 0 && *number <= most;
}

static const char* read_row(char* line, const Layout* layout, rankscope_partition* partition) {
  static const uint64_t most[known_columns] = {INT64_MAX, UINT64_MAX, INT_MAX - 1, INT_MAX};
  char* cells[most_columns];
  const int count = split(line, layout->separator, cells);
  if (count == 0) return NULL;
  if (count > layout->columns) return "this row has more cells than the header";
  uint64_t numbers[known_columns] = {0};
  for (int known = 0; known < known_columns; ++known) {
    const int place = layout->places[known];
    if (place >= count || (place >= 0 && !read_number(cells[place], most[known], &numbers[known])))
      return "step, id, part and parts must be whole numbers in plain digits";
  }
  const int part = (int)numbers[part_column];
  if (layout->places[parts_column] >= 0) {
    if (partition->count > 0 && (int)numbers[parts_column] != partition->parts) return one_only;
    partition->parts = (int)numbers[parts_column];
    if (part >= partition->parts) return "parts are numbered from 0, so this one is too high";
  } else if (part >= partition->parts) {
    partition->parts = part + 1;
  }
  if (partition->count == partition->capacity) {
    partition->capacity = 2 * partition->capacity + 1024;
    Placing* grown = realloc(partition->placings, partition->capacity * sizeof(Placing));
    if (!grown) return "out of memory";
    partition->placings = grown;
  }
  partition->placings[partition->count++] = (Placing){numbers[step_column], numbers[id_column], part};
  return NULL;
}

static int compare_placings(const void* left, const void* right) {
  const Placing *a = left, *b = right;
  return a->step != b->step ? (a->step > b->step) - (a->step < b->step) : (a->id > b->id) - (a->id < b->id);
}

static bool rises(const rankscope_partition* partition) {
  for (size_t row = 1; row < partition->count; ++row)
    if (compare_placings(&partition->placings[row - 1], &partition->placings[row]) >= 0) return false;
  return true;
}

// `line_number` ends as that of a failure, or 0 if it concerns the whole file.
static const char* read_file(FILE* file, rankscope_partition* partition, long* line_number) {
  Layout layout = {0};
  char* line = NULL;
  size_t size = 0;
  const char* failure = NULL;
  while (!failure && getline(&line, &size, file) >= 0) {
    char* text = ++*line_number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
    failure = layout.columns == 0 ? read_header(text, &layout) : read_row(text, &layout, partition);
  }
  free(line);
  if (failure) return failure;
  *line_number = 0;
  if (ferror(file)) return strerror(errno);
  if (partition->count == 0) return "it holds no elements";
  if (rises(partition)) return NULL;
  qsort(partition->placings, partition->count, sizeof(Placing), compare_placings);
  return rises(partition) ? NULL : one_only;
}

rankscope_partition* rankscope_partition_read(const char* path) {
  rankscope_partition* partition = calloc(1, sizeof *partition);
  FILE* file = partition && path ? fopen(path, "re") : NULL;
  long line = 0;
  const char* failure = file ? read_file(file, partition, &line) : strerror(path ? errno : EINVAL);
  if (file) fclose(file);
  if (!failure) return partition;
  if (line > 0)
    fprintf(stderr, "rankscope: %s:%ld: %s\n", path, line, failure);
  else
    fprintf(stderr, "rankscope: %s: %s\n", path ? path : "a partition without a path", failure);
  rankscope_partition_free(partition);
  return NULL;
}

int rankscope_partition_parts(const rankscope_partition* partition) {
  return partition ? partition->parts : 0;
}

// The last placing up to that one, or NULL.
static const Placing* last_up_to(const rankscope_partition* partition, Placing wanted) {
  size_t low = 0, high = partition->count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (compare_placings(&partition->placings[middle], &wanted) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low > 0 ? &partition->placings[low - 1] : NULL;
}

int rankscope_partition_part(const rankscope_partition* partition, int64_t step, uint64_t id) {
  const Placing* latest =
      partition && step >= 0 ? last_up_to(partition, (Placing){step, UINT64_MAX, 0}) : NULL;
  const Placing* found = latest ? last_up_to(partition, (Placing){latest->step, id, 0}) : NULL;
  return found && found->step == latest->step && found->id == id ? found->part : -1;
}

void rankscope_partition_free(rankscope_partition* partition) {
  if (partition) free(partition->placings);
  free(partition);
}
