// Uses files in the way that its argument names. "counted PATH READ WRITTEN" gives its own totals.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
  if (!(condition)) fprintf(stderr, "line %d failed\n", __LINE__), _exit(1)

static char data[65536];
// What the compiler cannot know makes it call the fortified forms.
static volatile int reading = O_RDONLY, hundred = 100;

static int create(const char* path) { return open(path, O_CREAT | O_RDWR | O_TRUNC, 0600); }

static void posix(void) {
  const struct iovec parts[] = {{data, 30}, {data, 70}};
  int file = create("plain.dat");
  CHECK(write(file, data, 10000) == 10000);  // @write
  CHECK(writev(file, parts, 2) + pwrite(file, data, 7, 20000) + pwritev(file, parts, 2, 500) == 207);
  CHECK(fsync(file) == 0 && close(file) == 0);
  file = openat(AT_FDCWD, "./plain.dat", reading);
  CHECK(lseek(file, 40, SEEK_SET) == 40 && read(file, data, hundred) == 100 && readv(file, parts, 2) == 100);
  CHECK(pread(file, data, hundred, 19957) == 50 && preadv(file, parts, 2, 3) == 100);
  CHECK(write(file, data, 1) < 0 && errno == EBADF);  // @refused
  close(file);

  const int first = creat("shared.dat", 0600), copy = dup(first), high = fcntl(first, F_DUPFD, 100);
  const int appending = open("shared.dat", O_WRONLY | O_APPEND), apart = open("shared.dat", O_WRONLY);
  CHECK(write(first, data, 11) + write(copy, data, 12) + write(high, data, 13) == 36);
  CHECK(write(appending, data, 14) + write(apart, data, 15) + pwrite(appending, data, 16, 0) == 45);
  file = create("replaced.dat");
  CHECK(write(file, data, 5) == 5 && dup2(first, file) == file && write(file, data, 17) == 17);

  char name[] = "temporary-XXXXXX";
  struct stat about;
  file = mkstemp(name);
  CHECK(unlink(name) == 0 && write(dup(file), data, 9) == 9);
  CHECK(stat("replaced.dat", &about) == 0 && truncate("replaced.dat", 1) == 0);
  CHECK(rename("replaced.dat", "moved.dat") == 0);

  int ends[2];
  CHECK(close(file) == 0 && pipe(ends) == 0 && write(ends[1], data, 3) == 3 && read(ends[0], data, 3) == 3);
  CHECK(write(open("/dev/null", O_WRONLY), data, 3) == 3 &&
        read(open("/proc/self/stat", reading), data, 3) == 3);
  errno = EDOM;
  CHECK(write(open("plain.dat", O_WRONLY), data, 1) == 1 && errno == EDOM);
}

static int print(FILE* file, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int size = vfprintf(file, format, values);
  va_end(values);
  return size;
}

static void stdio(void) {
  FILE* file = fopen("text.dat", "w");
  long written = fprintf(file, "%d %d\n", hundred, 7);  // @fprintf
  written += print(file, "%s\n", "second line");
  written += fputs("third\n", file) >= 0 ? 6 : 0;
  written += fputc('x', file) == 'x';
  written += fwrite(data, 4, hundred, file) * 4 + fwrite_unlocked(data, 1, hundred, file);
  CHECK(fflush(file) == 0 && ftell(file) == written && freopen("text.dat", "r", file) == file);
  char text[200], *line = NULL;
  size_t room = 0;
  int a, b;
  CHECK(fscanf(file, "%d %d\n", &a, &b) == 2 && getline(&line, &room, file) > 0);
  CHECK(fgets(text, hundred, file) && fgetc(file) == 'x' && fread(text, 2, hundred, file) == 100);
  long read = ftell(file);
  CHECK(fseek(file, -10, SEEK_END) == 0);
  read += fread(text, 1, hundred, file);  // @tail
  fclose(file);
  file = fdopen(open("text.dat", O_WRONLY | O_APPEND), "a");
  written += fwrite(data, 1, hundred, file);  // @appended
  fclose(file);
  fprintf(stderr, "counted text.dat %ld %ld\n", read, written);
  CHECK(freopen("out.dat", "w", stdout));
  fprintf(stderr, "counted out.dat 0 %d\n", printf("%d\n", hundred) + (puts("four") >= 0 ? 5 : 0));
}

static void flood(void) {
  FILE* file = fopen("flood.dat", "w");
  for (int i = 0; i < 100000; ++i) {
    fprintf(file, "%05d", i);
    fputc('\n', file);
  }
  fclose(file);
}

/// The kernel ends the process within its last call.
static void killed(void) {
  const int file = create("killed.dat");
  const struct rlimit size = {1 << 30, 1 << 30}, none = {0, 0};
  CHECK(setrlimit(RLIMIT_FSIZE, &size) == 0 && setrlimit(RLIMIT_CORE, &none) == 0);
  for (int i = 0; i < 1000; ++i) CHECK(write(file, data, 8) == 8);
  CHECK(pwrite(file, data, 8, 1 << 30) == 0);  // @fatal
}

static int alarms;
// NOLINTNEXTLINE(bugprone-signal-handler): it prints only on the way out
static void on_alarm(int number) { CHECK(write(alarms, &number, 1) == 1); }

static void* write_for_ever(void* file) {
  for (;;) CHECK(pwrite(*(int*)file, data, 1, 0) == 1);
}

static void disturbed(void) {
  int file = create("cancelled.dat");
  for (int i = 0; i < 20; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, write_for_ever, &file);
    usleep(500);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
  }
  file = create("parent.dat");
  const int other = create("child.dat");
  if (fork() == 0) _exit(write(other, data, 5) != 5);
  // NOLINTNEXTLINE(bugprone-unsafe-functions): programs use it, so the recorder must bear it
  if (vfork() == 0) _exit(dup2(other, file) < 0 || write(file, data, 5) != 5);
  while (wait(NULL) > 0) continue;
  alarms = create("alarms.dat");
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (int i = 0; i < 20000; ++i) CHECK(write(file, data, 2) == 2);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  MPI_Pcontrol(0);
  CHECK(write(file, data, 3) == 3);
  MPI_Pcontrol(1);
  CHECK(write(file, data, 4) == 4);  // @resumed
}

/// More calls than the recorder has room for, and none that follows the last.
static void scatter(void) {
  const int file = create("early.dat");
  for (int i = 0; i < 20000; ++i) CHECK(pwrite(file, data, 2, 4 * i) == 2);  // @early
}

static void after_main(void) { CHECK(write(create("late.dat"), data, 6) == 6); }

// Changes what a descriptor or a name means, just after the recorder has learnt it.
static void changes(void) {
  const int file = create("turned.dat"), twin = dup(file);
  CHECK(pwrite(file, data, 5000, 0) == 5000 && fcntl(twin, F_SETFL, O_APPEND) == 0);
  CHECK(pwrite(file, data, 6000, 0) == 6000);
  CHECK(symlink("target.dat", "link.dat") == 0 && symlink("/dev/null", "nothing.dat") == 0);
  const char* names[] = {"first.dat", "second.dat", "link.dat", "nothing.dat"};
  for (int i = 0; i < 4; ++i) CHECK(write(create(names[i]), data, 1 + i) == 1 + i);
}

int main(int argc, char** argv) {
  const char* name = argv[1];
  if (strcmp(name, "outside") == 0) scatter(), atexit(after_main);
  MPI_Init(&argc, &argv);
  if (strcmp(name, "posix") == 0) posix();
  if (strcmp(name, "changes") == 0) changes();
  if (strcmp(name, "stdio") == 0) stdio();
  if (strcmp(name, "flood") == 0) flood();
  if (strcmp(name, "killed") == 0) killed();
  if (strcmp(name, "disturbed") == 0) disturbed();
  return MPI_Finalize();
}
