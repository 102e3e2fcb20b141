// `rankscope view` on the command line.
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

#include "app/cli/subcommands.hpp"
#include "app/commands/open_trace.hpp"
#include "app/server/server.hpp"
#include "base/error.hpp"
#include "features/common/table_options.hpp"

namespace rankscope {
namespace {

/// Other users can read a command's words, so the browser gets a private file that leads to the URL.
void open_browser(const std::string& url) {
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  std::string file =
      (runtime != nullptr ? Path(runtime) : std::filesystem::temp_directory_path()) / "rankscope-XXXXXX.html";
  const int descriptor = mkostemps(file.data(), sizeof ".html" - 1, O_CLOEXEC);
  if (descriptor < 0) return;
  dprintf(descriptor, "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", url.c_str());
  close(descriptor);
  const std::array<const char*, 5> words = {
      "sh", "-c", "xdg-open \"$0\" >/dev/null 2>&1; sleep 30; rm -f \"$0\"", file.c_str(), nullptr};
  pid_t child = 0;
  posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words.data()), environ);
}

int view(const std::vector<std::string>& names, const Arguments& arguments) {
  if (server::embedded_page().empty() && std::getenv("RANKSCOPE_UI") == nullptr)
    throw Error(
        "this rankscope was built without the viewer; install Node.js and npm and build it again, build it "
        "from the source archive, or use "
        "'report --html'");
  const auto port = static_cast<int>(arguments.integer("port", 0, UINT16_MAX).value_or(0));
  server::Session session;
  if (const Path here = std::filesystem::current_path(); here != here.root_path())
    session.sources.add_root(here);
  for (const std::string& root : arguments.all("source-root")) session.sources.add_root(root);
  for (const std::string& mapping : arguments.all("source-map")) session.sources.add_mapping(mapping);
  for (const std::string& name : names) session.traces.emplace_back(name, open_trace(name, arguments));

  std::signal(SIGPIPE, SIG_IGN);
  server::serve(session, port, [&](const std::string& url) {
    fmt::print("{}\n", url);
    std::fflush(stdout);
    const std::string bound = url.substr(url.rfind(':') + 1, url.rfind('/') - url.rfind(':') - 1);
    fmt::print(stderr,
               "rankscope: serving until Ctrl-C; from another machine, use: ssh -L {0}:127.0.0.1:{0} HOST\n",
               bound);
    const bool has_display = std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
    if (has_display && !arguments.has("no-browser")) open_browser(url);
  });
  return 0;
}

}  // namespace

Subcommand view_subcommand() {
  Subcommand subcommand{
      .name = "view",
      .help = "Show the run in a browser: timeline, source, matrices and more",
      .options = {{"port", "N", "On loopback; by default any that is free"},
                  {"no-browser", "", "Only print the URL"},
                  {"source-root", "DIR", "Show sources under this folder, besides the present one", 0, true},
                  {"source-map", "OLD=NEW", "Find sources that have moved", 0, true},
                  {"job", "N", "Which MPI job to show, if the trace holds several"}},
      .operand_name = "TRACE",
      .operand_help = "A trace, and perhaps more to compare it with or to fit scaling laws to",
      .most_operands = SIZE_MAX,
      .run = view};
  subcommand.options.insert(subcommand.options.end(), table_options().begin(), table_options().end());
  return subcommand;
}

}  // namespace rankscope
