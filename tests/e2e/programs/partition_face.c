// Reads the partition that its argument names, and prints some of it.
#include <rankscope/mesh.h>
#include <stdio.h>

int main(int argc, char** argv) {
  rankscope_partition* partition = rankscope_partition_read(argv[argc - 1]);
  printf("%d\n", rankscope_partition_parts(partition));
  for (int step = 0; step <= 3; ++step) printf("%d\n", rankscope_partition_part(partition, step, 7));
  for (int step = 0; step <= 2; step += 2)
    printf("%d\n", rankscope_partition_part(partition, step, INT64_MAX));
  rankscope_partition_free(partition);
}
