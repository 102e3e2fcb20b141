// Wrappers of the stdio calls that read and write.
#include <cstdarg>
#include <cstring>

#include "recorder/io/streams.hpp"

namespace rankscope::recorder::io {

/// `bytes` is an expression of `result`.
#define MOVE(Result, name, shown, action, stream, bytes, arguments, ...)                   \
  RANKSCOPE_WRAP(Result, name, __VA_ARGS__) {                                              \
    return stream_transfer(                                                                \
        RANKSCOPE_CALLER(shown), IoAction::action, stream, [&] { return next arguments; }, \
        [&]([[maybe_unused]] Result result) { return static_cast<int64_t>(bytes); });      \
  }

#define BLOCKS(name, shown, action)                                                                         \
  MOVE(size_t, name, shown, action, file, result* size, (data, size, count, file), void* data, size_t size, \
       size_t count, FILE* file)
BLOCKS(fread, "fread", read)
BLOCKS(fread_unlocked, "fread", read)
BLOCKS(fwrite, "fwrite", write)
BLOCKS(fwrite_unlocked, "fwrite", write)

#define CHECKED_BLOCKS(name)                                                                         \
  MOVE(size_t, name, "fread", read, file, result* size, (data, room, size, count, file), void* data, \
       size_t room, size_t size, size_t count, FILE* file)
CHECKED_BLOCKS(__fread_chk)
CHECKED_BLOCKS(__fread_unlocked_chk)

#define PUT_LETTER(name, shown) \
  MOVE(int, name, shown, write, file, result != EOF, (letter, file), int letter, FILE* file)
PUT_LETTER(fputc, "fputc")
PUT_LETTER(fputc_unlocked, "fputc")
PUT_LETTER(putc, "putc")
PUT_LETTER(putc_unlocked, "putc")
PUT_LETTER(_IO_putc, "putc")
MOVE(int, putchar, "putchar", write, stdout, result != EOF, (letter), int letter)

#define GET_LETTER(name, shown) MOVE(int, name, shown, read, file, result != EOF, (file), FILE * file)
GET_LETTER(fgetc, "fgetc")
GET_LETTER(fgetc_unlocked, "fgetc")
GET_LETTER(getc, "getc")
GET_LETTER(getc_unlocked, "getc")
GET_LETTER(_IO_getc, "getc")
MOVE(int, getchar, "getchar", read, stdin, result != EOF, (), void)

#define PUT_TEXT(name)                                                                                      \
  MOVE(int, name, "fputs", write, file, result < 0 ? 0 : std::strlen(text), (text, file), const char* text, \
       FILE* file)
PUT_TEXT(fputs)
PUT_TEXT(fputs_unlocked)
MOVE(int, puts, "puts", write, stdout, result < 0 ? 0 : std::strlen(text) + 1, (text), const char* text)

#define GET_TEXT(name, arguments, ...) \
  MOVE(char*, name, "fgets", read, file, result != nullptr ? std::strlen(result) : 0, arguments, __VA_ARGS__)
GET_TEXT(fgets, (text, size, file), char* text, int size, FILE* file)
GET_TEXT(fgets_unlocked, (text, size, file), char* text, int size, FILE* file)
GET_TEXT(__fgets_chk, (text, room, size, file), char* text, size_t room, int size, FILE* file)
GET_TEXT(__fgets_unlocked_chk, (text, room, size, file), char* text, size_t room, int size, FILE* file)

#define GET_LINE(name, shown, arguments, ...)                                                                \
  MOVE(ssize_t, name, shown, read, file, std::max<ssize_t>(result, 0), arguments, char** line, size_t* room, \
       __VA_ARGS__)
GET_LINE(getline, "getline", (line, room, file), FILE* file)
GET_LINE(getdelim, "getdelim", (line, room, end, file), int end, FILE* file)
GET_LINE(__getdelim, "getline", (line, room, end, file), int end, FILE* file)

/// A function that takes a `va_list`, and its twin that takes the values. The parameters end with `format`.
#define FORMATTED(listed, spread, shown, action, stream, bytes, arguments, ...)               \
  MOVE(int, listed, "v" shown, action, stream, bytes, arguments, __VA_ARGS__, va_list values) \
  RANKSCOPE_WRAP(int, spread, __VA_ARGS__, ...) {                                             \
    va_list values;                                                                           \
    va_start(values, format);                                                                 \
    const int outcome = stream_transfer(                                                      \
        RANKSCOPE_CALLER(shown), IoAction::action, stream,                                    \
        [&] { return wrapper_of_##listed::next arguments; },                                  \
        [&]([[maybe_unused]] int result) { return static_cast<int64_t>(bytes); });            \
    va_end(values);                                                                           \
    return outcome;                                                                           \
  }

#define PRINT(listed, spread, shown, stream, arguments, ...) \
  FORMATTED(listed, spread, shown, write, stream, std::max(result, 0), arguments, __VA_ARGS__)
PRINT(vfprintf, fprintf, "fprintf", file, (file, format, values), FILE* file, const char* format)
PRINT(__vfprintf_chk, __fprintf_chk, "fprintf", file, (file, level, format, values), FILE* file, int level,
      const char* format)
PRINT(vprintf, printf, "printf", stdout, (format, values), const char* format)
PRINT(__vprintf_chk, __printf_chk, "printf", stdout, (level, format, values), int level, const char* format)

#define SCAN(prefix)                                                                                  \
  FORMATTED(prefix##vfscanf, prefix##fscanf, "fscanf", read, file, as_far_as_it_went,                 \
            (file, format, values), FILE* file, const char* format)                                   \
  FORMATTED(prefix##vscanf, prefix##scanf, "scanf", read, stdin, as_far_as_it_went, (format, values), \
            const char* format)
SCAN()
SCAN(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
SCAN(__isoc23_)
#endif

}  // namespace rankscope::recorder::io
