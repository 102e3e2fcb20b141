// The answers of docs/viewer-api.md. Each gives the body, and throws if the request is bad.
#pragma once

#include "features/common/route.hpp"
#include "report/json.hpp"

namespace rankscope::server {

// summaries.cpp
std::string answer_trace(const Query& query);
std::string answer_command(const Query& query, const std::string& name);
std::string answer_matrix(const Query& query);
std::string answer_groups(const Query& query);
std::string answer_source(const Query& query);

// probe_lines.cpp
std::string answer_probe_lines(const Query& query);

// tracks.cpp
std::string answer_tile(const Query& query);
std::string answer_phases(const Query& query);
std::string answer_counter(const Query& query);
std::string answer_path(const Query& query);

// patterns.cpp
std::string answer_instances(const Query& query);
std::string answer_library(const Query& query);

// mesh.cpp
std::string answer_mesh(const Query& query);
std::string answer_mesh_picture(const Query& query);
std::string answer_mesh_element(const Query& query);
/// Throws unless every `method` is built in: a request must not make the server load a library.
void refuse_plug_ins(const Arguments& arguments);

// events.cpp
std::string answer_detail(const Query& query);
std::string answer_search(const Query& query);

}  // namespace rankscope::server
