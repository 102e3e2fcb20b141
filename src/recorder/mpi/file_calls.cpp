// MPI-IO. Each call is recorded as an MPI call by another behaviour, and here also as a call on its file.
#include <unistd.h>

#include <cctype>
#include <cstring>

#include "recorder/io/io_log.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/open_files.hpp"

namespace rankscope::recorder {
namespace {

using format::IoAction;
namespace io_flag = format::io_flag;

/// ROMIO takes a prefix such as "ufs:" for the kind of file system.
const char* without_prefix(const char* path) {
  const char* end = path;
  while (std::isalnum(static_cast<unsigned char>(*end)) != 0) ++end;
  return end != path && *end == ':' ? end + 1 : path;
}

/// To OMPIO a prefix is a part of the name, and only the file tells which of the two is at work.
uint32_t name_as_given(const char* path) {
  const bool may_be_ompio = mpi.kind != AbiKind::mpich;
  return may_be_ompio && path != nullptr && without_prefix(path) != path ? io::name_file(path) : io::no_file;
}

bool is_present(const char* path) {
  const KeepErrno keep;
  return access(path, F_OK) == 0;
}

uint32_t name_mpi_file(const char* path) {
  if (path == nullptr) return io::no_file;
  const uint32_t as_given = name_as_given(path);
  return as_given != io::no_file && is_present(path) ? as_given : io::name_file(without_prefix(path));
}

std::optional<OpenFile> file_of(const Call& call) {
  return find_open_file(call.arguments.get<Handle>(Role::file));
}

/// The row of the call that is under way. A call that is not in the log has none.
struct FileRow {
  FileRow(Call& call, IoAction action, uint32_t file, uint8_t flags)
      : call(call),
        row{.layer = format::IoLayer::mpiio,
            .action = action,
            .flags = flags,
            .site = call.site,
            .file = file,
            .begin = call.entered} {}

  bool is_wanted() const { return row.file != io::no_file && call.log().mode == CallLog::Mode::writing; }

  template <class Behave>
  int run(const Behave& behaviour) {
    if (is_wanted()) io::begin_call(row);
    const int code = behaviour(call);
    row.end = call.log().last_time();
    if (code == mpi_success) return code;
    row.flags |= io_flag::failed;
    row.bytes = 0;
    return code;
  }

  void write() const {
    if (is_wanted()) io::write_call(row);
  }

  int run_and_write(Behaviour behaviour) {
    const int code = run(behaviour);
    write();
    return code;
  }

  Call& call;
  io::FileCall row;
};

int note_metadata(Call& call, Behaviour behaviour, IoAction action) {
  const std::optional<OpenFile> file = file_of(call);
  const uint8_t flags = behaviour == plain ? 0 : io_flag::collective;
  return FileRow(call, action, file ? file->number : io::no_file, flags).run_and_write(behaviour);
}

bool uses_shared_pointer(const Function& function) {
  return std::strstr(function.name(), "_shared") != nullptr ||
         std::strstr(function.name(), "_ordered") != nullptr;
}

/// For a read that goes on after its call, whose status comes later.
void expect_status(const Call& call, OpenFile& file, const io::FileCall& row) {
  const PendingRead read{row.begin, row.bytes};
  if (!call.arguments.has(Role::request)) {
    file.split_read = read;
    return keep_open_file(file);
  }
  const void* handle = call.arguments.get<const void*>(Role::request);
  Request* request = nullptr;
  take_requests(handle, {&request, 1});
  if (request != nullptr) request->file_read = read;
  return_requests(handle, {&request, 1});
}

template <Behaviour behaviour>
int note_transfer(Call& call, uint8_t flags) {
  const Invocation& arguments = call.arguments;
  std::optional<OpenFile> file = file_of(call);
  if (!file) return behaviour(call);
  const bool reads = arguments.has(Role::receive_type);
  const int64_t asked = call.bytes(reads ? receiving : sending);
  const bool moves_pointer = !arguments.has(Role::offset) && !uses_shared_pointer(arguments.function);
  // Any rank may move the shared pointer at any time, so it is never asked for.
  int64_t position = moves_pointer ? pointer_of(*file) : unknown_place;
  if (arguments.has(Role::offset)) position = arguments.get<int64_t>(Role::offset);

  FileRow noted(call, reads ? IoAction::read : IoAction::write, file->number, flags);
  const FileSpan span = locate(*file, position, asked);
  noted.row.offset = span.offset;
  noted.row.bytes = asked;
  if (span.is_scattered) noted.row.flags |= io_flag::scattered;
  Status spare;
  const Status* status = reads && arguments.has(Role::status) ? call.ensure_status(spare) : nullptr;
  const int code = noted.run([](Call& same) { return behaviour(same); });
  if (status != nullptr && noted.row.bytes > 0) noted.row.bytes = std::min(asked, received_bytes(*status));
  noted.write();

  if (moves_pointer && asked > 0) {
    // Without holes, ROMIO moves the pointer by what was really read, and asking for it is cheap.
    const bool is_sure = code == mpi_success && position != unknown_place && (!reads || file->view.has_holes);
    file->position = is_sure ? position + asked / file->view.element_size : unknown_place;
    keep_open_file(*file);
  }
  if (reads && status == nullptr && noted.row.bytes > 0 && noted.is_wanted())
    expect_status(call, *file, noted.row);
  return code;
}

}  // namespace

void settle_read(PendingRead& read, const Status& status) {
  // No MPI cancels a read, and OMPIO leaves garbage in that flag.
  const int64_t bytes = received_bytes(status);
  if (bytes >= 0 && bytes < read.bytes) io::correct_bytes(read.begin, bytes);
  read = {};
}

int open_file(Call& call) {
  const Invocation& arguments = call.arguments;
  const char* path = arguments.get<const char*>(Role::path);
  FileRow noted(call, IoAction::open, name_mpi_file(path), io_flag::collective);
  const int code = noted.run(duplicate);
  if (name_as_given(path) != io::no_file) noted.row.file = name_mpi_file(path);
  noted.write();
  if (code != mpi_success || noted.row.file == io::no_file) return code;
  const int mode = arguments.get<int>(Role::mode);
  keep_open_file({.handle = *arguments.get<Handle*>(Role::new_file),
                  .number = noted.row.file,
                  .is_sequential = (mode & mpi.mode_sequential) != 0,
                  .position = (mode & mpi.mode_append) != 0 ? unknown_place : 0});
  return code;
}

int close_file(Call& call) {
  const Handle* handle = call.arguments.get<Handle*>(Role::freed_file);
  const std::optional<OpenFile> file = handle != nullptr ? find_open_file(*handle) : std::nullopt;
  if (!file) return destroy(call);
  forget_open_file(file->handle);  // first, since another thread may get the same handle at once
  const int code = FileRow(call, IoAction::close, file->number, io_flag::collective).run_and_write(destroy);
  if (code != mpi_success && *handle == file->handle) keep_open_file(*file);
  return code;
}

int delete_file(Call& call) {
  const uint32_t file = name_mpi_file(call.arguments.get<const char*>(Role::path));
  return FileRow(call, IoAction::other, file, 0).run_and_write(plain);
}

int transfer(Call& call) { return note_transfer<file_access>(call, 0); }
int collective_transfer(Call& call) {
  return note_transfer<collective_file_access>(call, io_flag::collective);
}

int end_split_read(Call& call) {
  std::optional<OpenFile> file = file_of(call);
  if (!file || file->split_read.bytes == 0) return plain(call);
  Status spare;
  const Status* status = call.ensure_status(spare);
  const int code = plain(call);
  if (code == mpi_success) settle_read(file->split_read, *status);
  file->split_read = {};
  keep_open_file(*file);
  return code;
}

int set_view(Call& call) {
  const Invocation& arguments = call.arguments;
  const int code = manage_file(call);
  std::optional<OpenFile> file = file_of(call);
  if (!file || code != mpi_success) return code;
  file->view = view_of(arguments.get<int64_t>(Role::offset), handle_of(arguments, Role::element_type),
                       handle_of(arguments, Role::file_type));
  file->position = 0;
  keep_open_file(*file);
  return code;
}

int seek_file(Call& call) {
  std::optional<OpenFile> file = file_of(call);
  if (!file) return plain(call);
  FileRow noted(call, IoAction::seek, file->number, 0);
  const int code = noted.run(plain);
  if (code == mpi_success) {
    const bool is_absolute = call.arguments.get<int>(Role::mode) == mpi.seek_set;
    file->position = is_absolute ? call.arguments.get<int64_t>(Role::offset) : unknown_place;
    file->position = pointer_of(*file);
    noted.row.offset = locate(*file, file->position, 0).offset;
    keep_open_file(*file);
  }
  noted.write();
  return code;
}

int seek_shared(Call& call) { return note_metadata(call, collective_file_access, IoAction::seek); }
int sync_file(Call& call) { return note_metadata(call, collective_file_access, IoAction::sync); }
int manage_file(Call& call) { return note_metadata(call, collective_file_access, IoAction::other); }
int query_file(Call& call) { return note_metadata(call, plain, IoAction::other); }

}  // namespace rankscope::recorder
