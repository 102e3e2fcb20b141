// Finds an archive's files. This much works without libotf2, so that an error can say what is missing.
#include "interchange/otf2/otf2.hpp"

#include <functional>

#include "base/error.hpp"

namespace rankscope {
namespace {

bool is_anchor(const Path& path) {
  if (!is_regular_file(path)) return false;
  const MappedFile file(path);
  constexpr std::string_view signature("OTF2\0", 5);
  return file.text().starts_with('\3') && file.text().size() > 2 &&
         file.text().substr(2).starts_with(signature);
}

std::vector<Path> anchors_at(const Path& path) {
  std::vector<Path> anchors = is_directory(path) ? files_in(path, ".otf2") : std::vector{path};
  std::erase_if(anchors, std::not_fn(is_anchor));
  return anchors;
}

std::vector<Path> recognise(const Path& path) {
  std::vector<Path> files = anchors_at(path);
  if (files.size() != 1) return files;
  const Path folder = Path(files.front()).replace_extension();
  files.emplace_back(folder.string() + ".def");
  if (is_directory(folder))
    for (const char* extension : {".def", ".evt"})
      std::ranges::move(files_in(folder, extension), std::back_inserter(files));
  return files;
}

Trace read(const Path& path) {
  const std::vector<Path> anchors = anchors_at(path);
  if (anchors.size() > 1)
    throw Error("{}: holds {} OTF2 archives; name one, such as {}", path.string(), anchors.size(),
                anchors.front().string());
  if (anchors.at(0).extension() != ".otf2")
    throw Error("{}: the name of an OTF2 anchor file must end in .otf2", path.string());
  return otf2::read_archive(anchors.front());
}

}  // namespace

InputFormat otf2_input() { return {"OTF2", recognise, read}; }
OutputFormat otf2_output() { return {"otf2", otf2::write_archive}; }

#ifdef RANKSCOPE_WITHOUT_OTF2
constexpr const char* library_missing =
    "this rankscope was built without OTF2; install libotf2 3.0 or later "
    "(libopen-trace-format2-dev on Debian and Ubuntu) and build it again";

Trace otf2::read_archive(const Path& anchor) { throw Error("{}: {}", anchor.string(), library_missing); }

std::vector<std::string> otf2::write_archive(const Trace&, const Selection&, const Path&) {
  throw Error("{}", library_missing);
}
#endif

}  // namespace rankscope
