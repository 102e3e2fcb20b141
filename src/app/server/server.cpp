#include "app/server/server.hpp"

#include <httplib.h>

#include <random>
#include <sstream>

#include "app/commands/commands.hpp"
#include "app/server/command_route.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "features/common/feature.hpp"

namespace rankscope::server {
namespace {

constexpr const char* address = "127.0.0.1";
constexpr const char* json_type = "application/json";
constexpr const char* parameters_type = "application/x-rankscope-parameters";
constexpr size_t largest_text = size_t{256} << 10;
constexpr size_t largest_body = size_t{16} << 20;
constexpr size_t analyses_kept = 6;

std::string random_token() {
  std::random_device source("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// Takes as long whichever character differs.
bool is_token(const std::string& given, const std::string& token) {
  if (given.size() != token.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < token.size(); ++i) difference |= given[i] ^ token[i];
  return difference == 0;
}

/// Any port will do, since `ssh -L` may change it.
bool is_loopback(const std::string& host) {
  const size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0);
  const std::string name = host.substr(0, colon);
  const bool plain_port =
      colon == std::string::npos || host.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  return plain_port && (name == address || name == "localhost" || name == "[::1]");
}

/// Empty if the request may go on.
std::string refusal(const httplib::Request& request, const std::string& token) {
  const std::string host = request.get_header_value("Host");
  if (!is_loopback(host)) return "the viewer answers only under the name localhost";
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
    return "the viewer answers only its own page";
  if (!is_token(request.get_header_value("X-Rankscope-Token"), token) &&
      !is_token(request.get_param_value("token"), token))
    return "the token is missing or wrong; open the URL that 'rankscope view' printed";
  return "";
}

void fail(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(Object().add("error", message).text(), json_type);
}

const char* explain_status(int status) {
  constexpr int body_too_long = 413;
  constexpr int url_too_long = 414;
  if (status == body_too_long)
    return "patterns must be sent as text/plain, and be at most 256 KiB; parameters may take 16 MiB";
  if (status == url_too_long) return "the URL passes 8 KB; send the parameters by POST";
  return "there is no such route";
}

struct Parameters {
  Arguments arguments;
  std::string text;  ///< of patterns
  std::string key;   ///< the same for requests that differ only in the page that they want

  /// `request.params` drops a parameter that repeats with the same value, as a line of a recipe may.
  void read(const std::string& query) {
    std::istringstream pieces(query);
    for (std::string piece; std::getline(pieces, piece, '&');) {
      httplib::Params parameter;
      httplib::detail::parse_query_text(piece, parameter);
      for (const auto& [name, value] : parameter)
        if (name == "body")
          text = value;
        else
          arguments.add(name, value);
      if (!piece.starts_with("page.")) key += '&' + piece;
    }
  }
};

Parameters parameters_of(const httplib::Request& request) {
  Parameters parameters;
  if (const size_t mark = request.target.find('?'); mark != std::string::npos)
    parameters.read(request.target.substr(mark + 1));
  if (request.get_header_value("Content-Type") == parameters_type) {
    parameters.read(request.body);
  } else if (!request.body.empty()) {
    parameters.text = request.body;
    parameters.key += ' ' + request.body;
  }
  if (parameters.text.size() > largest_text) throw Error("patterns may be at most 256 KiB");
  return parameters;
}

/// Answers GET and POST alike. `answer` also gets the part of the path in brackets, and `Parameters::key`.
template <class Answer>
void add_route(httplib::Server& server, const Session& session, const std::string& path, const char* type,
               Answer answer) {
  const auto respond = [&session, type, answer](const httplib::Request& request,
                                                httplib::Response& response) {
    try {
      Parameters parameters = parameters_of(request);
      const std::string name = request.matches.size() > 1 ? request.matches[1].str() : "";
      if (const Command* command = find_command(name); command != nullptr && !parameters.text.empty())
        for (const Option& option : command->options)
          if (option.is_body) parameters.arguments.add(option.name, parameters.text);
      const auto read_source = [&](const Path& file) { return session.sources.read(file); };
      response.body = answer(Query{session.traces, parameters.arguments, parameters.text, read_source}, name,
                             parameters.key);
      response.set_header("Content-Type", type);
    } catch (const std::exception& problem) {
      fail(response, dynamic_cast<const Error*>(&problem) != nullptr ? 400 : 500, problem.what());
    }
  };
  server.Get(path, respond).Post(path, respond);
}

std::string page() {
  if (const char* file = std::getenv("RANKSCOPE_UI")) return std::string(MappedFile(file).text());
  return std::string(embedded_page());
}

using Analyses = Recent<std::string, Analysis>;

void add_routes(httplib::Server& server, const Session& session, const Analyses& analyses) {
  using Text = const std::string&;
  for (const Route& route : of_all_features(&Feature::routes))
    add_route(server, session, "/api/" + route.name, route.is_binary ? "application/octet-stream" : json_type,
              [answer = route.answer](const Query& query, Text, Text) { return answer(query); });
  add_route(server, session, "/api/commands", json_type,
            [](const Query&, Text, Text) { return answer_commands(); });
  add_route(server, session, "/api/command/([a-z]+)", json_type,
            [](const Query& query, Text name, Text) { return answer_command(query, name); });
  add_route(server, session, "/api/result/([a-z]+)", json_type,
            [&analyses](const Query& query, Text name, Text key) {
              return answer_result(
                  query, analyses.get(name + key, [&] { return run_analysis(query, name); })->report);
            });
  add_route(server, session, "/", "text/html; charset=utf-8",
            [](const Query&, Text, Text) { return page(); });
  server.set_error_handler([](const httplib::Request&, httplib::Response& response) {
    if (response.body.empty()) fail(response, response.status, explain_status(response.status));
  });
}

}  // namespace

void serve(const Session& session, int port, const std::function<void(const std::string&)>& ready) {
  const std::string token = random_token();
  httplib::Server server;
  const Analyses analyses(analyses_kept);
  add_routes(server, session, analyses);
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    // Compressing an answer would take far longer than sending it.
    const_cast<httplib::Request&>(request).headers.erase("Accept-Encoding");
    const std::string reason = refusal(request, token);
    if (reason.empty()) return httplib::Server::HandlerResponse::Unhandled;
    fail(response, 403, reason);
    return httplib::Server::HandlerResponse::Handled;
  });
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
  server.set_tcp_nodelay(true);
  server.set_payload_max_length(largest_body);
  server.set_keep_alive_max_count(1000);
  // Not SO_REUSEPORT, the library's default, under which two viewers would share one port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  const int bound = port == 0                            ? server.bind_to_any_port(address)
                    : server.bind_to_port(address, port) ? port
                                                         : -1;
  if (bound < 0)
    throw Error("cannot listen on port {}: {}; choose another with --port", port, std::strerror(errno));
  ready(fmt::format("http://{}:{}/?token={}", address, bound, token));
  server.listen_after_bind();
}

}  // namespace rankscope::server
