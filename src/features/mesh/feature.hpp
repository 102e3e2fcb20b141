// A mesh's cost, balance, cut and adaptation, step by step, as it was recorded.
#pragma once

#include "features/common/feature.hpp"
#include "features/mesh/balance/balance.hpp"
#include "features/mesh/history/history.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/vtk.hpp"

namespace rankscope {

Command mesh_command();

void add_mesh_stream(Decoding& decoding);
void mention_mesh(const Run& run, Summary summary, std::vector<std::string>& sentences);

namespace server {
std::string answer_mesh(const Query& query);
std::string answer_mesh_picture(const Query& query);
std::string answer_mesh_element(const Query& query);
}  // namespace server

inline Feature mesh_feature() {
  return {.commands = {mesh_command, balance_command},
          .streams = {{StreamDecoder::Stage::before_ending, add_mesh_stream}},
          .importers = {{Importer::Sign::keys, vt_input()},
                        {Importer::Sign::titles, element_table_input()},
                        {Importer::Sign::shape, metis_input()}},
          .exporters = {vtk_output()},
          .routes = {{"mesh", server::answer_mesh},
                     {.name = "mesh/picture", .answer = server::answer_mesh_picture, .is_binary = true},
                     {"mesh/element", server::answer_mesh_element}},
          .flags = {{"has_mesh", mesh::has_mesh}},
          .mention = mention_mesh};
}

}  // namespace rankscope
