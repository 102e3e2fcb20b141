// Zoltan's rcb, rib, hsfc and hypergraph methods, in one MPI process that asks for many parts.
#include <mpi.h>
#include <unistd.h>
#include <zoltan.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "weights.hpp"

namespace rankscope::plugins {
namespace {

/// A lone process: it joins no job that rankscope itself may run in, and has no daemon, network or files.
bool start_lone_mpi() {
  std::vector<std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    for (const char* prefix : {"OMPI_", "PMI_", "PMIX_", "SLURM_"})
      if (text.starts_with(prefix)) inherited.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : inherited) unsetenv(name.c_str());
  for (const auto& [name, value] : {std::pair{"OMPI_MCA_ess_singleton_isolated", "1"},
                                    {"OMPI_MCA_orte_create_session_dirs", "0"},
                                    {"OMPI_MCA_opal_signal", ""},
                                    {"OMPI_MCA_pml", "ob1"},
                                    {"OMPI_MCA_btl", "self"},
                                    {"OMPI_MCA_oob", "^tcp"},
                                    {"OMPI_MCA_osc", "^ucx"},
                                    {"OMPI_MCA_coll", "self,basic,libnbc"},
                                    {"UCX_TLS", "self"},
                                    {"HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio"}})
    setenv(name, value, 1);
  float version = 0;
  return MPI_Init(nullptr, nullptr) == MPI_SUCCESS && Zoltan_Initialize(0, nullptr, &version) == ZOLTAN_OK;
}

/// What the callbacks see. An element's global id is its index, and there are no local ids.
struct ZoltanInput {
  const rankscope_problem& problem;
  std::span<const float> costs;
  double cost_scale;
};

const ZoltanInput& input_of(void* data) { return *static_cast<const ZoltanInput*>(data); }

void describe_elements(Zoltan_Struct* zoltan, ZoltanInput& input) {
  Zoltan_Set_Num_Obj_Fn(zoltan, [](void* data, int*) { return input_of(data).problem.elements; }, &input);
  Zoltan_Set_Obj_List_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR ids, ZOLTAN_ID_PTR, int, float* weights, int*) {
        const ZoltanInput& in = input_of(data);
        std::iota(ids, ids + in.costs.size(), 0);
        std::ranges::transform(in.costs, weights,
                               [&](float cost) { return static_cast<float>(cost * in.cost_scale); });
      },
      &input);
}

void describe_positions(Zoltan_Struct* zoltan, ZoltanInput& input) {
  Zoltan_Set_Num_Geom_Fn(zoltan, [](void* data, int*) { return input_of(data).problem.dimensions; }, &input);
  Zoltan_Set_Geom_Multi_Fn(
      zoltan,
      [](void* data, int, int, int count, ZOLTAN_ID_PTR ids, ZOLTAN_ID_PTR, int dimensions, double* out,
         int*) {
        for (const size_t id : std::span(ids, count))
          out = std::copy_n(input_of(data).problem.exact_centres + 3 * id, dimensions, out);
      },
      &input);
}

void describe_edges(Zoltan_Struct* zoltan, ZoltanInput& input) {
  Zoltan_Set_Num_Edges_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR id, ZOLTAN_ID_PTR, int*) {
        const int64_t* first = input_of(data).problem.first_edge + *id;
        return static_cast<int>(first[1] - first[0]);
      },
      &input);
  Zoltan_Set_Edge_List_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR id, ZOLTAN_ID_PTR, ZOLTAN_ID_PTR others, int* ranks, int,
         float* weights, int*) {
        const ZoltanInput& in = input_of(data);
        for (int64_t edge = in.problem.first_edge[*id]; edge < in.problem.first_edge[*id + 1]; ++edge) {
          *others++ = in.problem.neighbours[edge];
          *ranks++ = 0;
          *weights++ = in.problem.edge_bytes[edge];
        }
      },
      &input);
}

void describe_placement(Zoltan_Struct* zoltan, ZoltanInput& input) {
  Zoltan_Set_Part_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR id, ZOLTAN_ID_PTR, int*) {
        return input_of(data).problem.current[*id];
      },
      &input);
  Zoltan_Set_Obj_Size_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR id, ZOLTAN_ID_PTR, int*) {
        return static_cast<int>(std::clamp(input_of(data).problem.migration_bytes[*id], 1.0F, 2e9F));
      },
      &input);
}

void describe_pins(Zoltan_Struct* zoltan, ZoltanInput& input) {
  Zoltan_Set_Num_Fixed_Obj_Fn(
      zoltan,
      [](void* data, int*) {
        const rankscope_problem& problem = input_of(data).problem;
        return problem.elements -
               static_cast<int>(std::count(problem.is_pinned, problem.is_pinned + problem.elements, 0));
      },
      &input);
  Zoltan_Set_Fixed_Obj_List_Fn(
      zoltan,
      [](void* data, int, int, ZOLTAN_ID_PTR ids, int* parts, int*) {
        const rankscope_problem& problem = input_of(data).problem;
        for (int32_t element = 0; element < problem.elements; ++element) {
          if (problem.is_pinned[element] == 0) continue;
          *ids++ = element;
          *parts++ = problem.current[element];
        }
      },
      &input);
}

void choose_hypergraph(Zoltan_Struct* zoltan, ZoltanInput& input) {
  const bool has_parts = input.problem.current != nullptr;
  Zoltan_Set_Param(zoltan, "LB_APPROACH", has_parts ? "REPARTITION" : "PARTITION");
  Zoltan_Set_Param(zoltan, "PHG_REPART_MULTIPLIER", std::to_string(steps_between_partitions).c_str());
  Zoltan_Set_Param(zoltan, "PHG_EDGE_SIZE_THRESHOLD", "1");  // or it drops the edges of small meshes
  Zoltan_Set_Param(zoltan, "EDGE_WEIGHT_DIM", "1");
  Zoltan_Set_Param(zoltan, "IMBALANCE_TOL", "1.03");  // as for METIS and Scotch
  describe_edges(zoltan, input);
  if (has_parts) describe_placement(zoltan, input);
  if (input.problem.is_pinned != nullptr) describe_pins(zoltan, input);
}

void set_parts(Zoltan_Struct* zoltan, const std::vector<double>& shares) {
  Zoltan_Set_Param(zoltan, "NUM_GLOBAL_PARTS", std::to_string(shares.size()).c_str());
  if (all_equal(shares)) return;
  std::vector<float> sizes(shares.begin(), shares.end());
  std::vector<int> parts(shares.size());
  std::vector<int> weight_indexes(shares.size());
  std::iota(parts.begin(), parts.end(), 0);
  Zoltan_LB_Set_Part_Sizes(zoltan, 1, static_cast<int>(parts.size()), parts.data(), weight_indexes.data(),
                           sizes.data());
}

struct ZoltanList {
  int count = 0;
  ZOLTAN_ID_PTR ids = nullptr;
  ZOLTAN_ID_PTR local_ids = nullptr;
  int* ranks = nullptr;
  int* parts = nullptr;
};

bool run_zoltan(Zoltan_Struct* zoltan, std::vector<int>& indexes) {
  int changes = 0;
  int id_size = 0;
  int local_id_size = 0;
  ZoltanList in;
  ZoltanList out;
  const int status =
      Zoltan_LB_Partition(zoltan, &changes, &id_size, &local_id_size, &in.count, &in.ids, &in.local_ids,
                          &in.ranks, &in.parts, &out.count, &out.ids, &out.local_ids, &out.ranks, &out.parts);
  const bool has_answer = status == ZOLTAN_OK || status == ZOLTAN_WARN;  // it warns of a missed tolerance
  for (int entry = 0; has_answer && entry < out.count; ++entry) indexes[out.ids[entry]] = out.parts[entry];
  for (ZoltanList* list : {&in, &out})
    Zoltan_LB_Free_Part(&list->ids, &list->local_ids, &list->ranks, &list->parts);
  return has_answer;
}

/// hsfc can fail where single elements weigh about as much as a part's share. It is then tried again with
/// costs that are halfway to their mean.
constexpr int hsfc_retries = 8;

void flatten(std::vector<float>& costs) {
  const auto mean = static_cast<float>(sum_of(costs) / static_cast<double>(costs.size()));
  for (float& cost : costs) cost = std::midpoint(cost, mean);
}

const char* partition_with_zoltan(const rankscope_problem* problem, int32_t* answer) {
  const std::string_view method = problem->method;
  const bool is_geometric = method == "rcb" || method == "rib" || method == "hsfc";
  if (!is_geometric && method != "hypergraph") return "Zoltan's methods are rcb, rib, hsfc and hypergraph";
  if (is_geometric && problem->centres == nullptr) return "it needs the positions of elements";
  FreeLoad load = free_load(*problem);
  if (answer_if_trivial(*problem, load, answer)) return nullptr;
  if (!is_geometric) {  // it knows pins itself
    load.costs.assign(problem->costs, problem->costs + problem->elements);
    load.shares.assign(problem->shares, problem->shares + problem->parts);
    load.parts.resize(problem->parts);
    std::iota(load.parts.begin(), load.parts.end(), 0);
  }

  const auto destroy = [](Zoltan_Struct* zoltan) { Zoltan_Destroy(&zoltan); };
  const std::unique_ptr<Zoltan_Struct, decltype(destroy)> zoltan(Zoltan_Create(MPI_COMM_SELF));
  if (!zoltan) return "Zoltan could not start";
  for (const auto& [name, value] : {std::pair{"DEBUG_LEVEL", "0"},
                                    {"LB_METHOD", problem->method},
                                    {"NUM_LID_ENTRIES", "0"},
                                    {"OBJ_WEIGHT_DIM", "1"},
                                    {"RETURN_LISTS", "PARTS"},
                                    {"REMAP", "0"},
                                    {"SEED", "123456789"}})  // or the last call would affect this one
    Zoltan_Set_Param(zoltan.get(), name, value);
  ZoltanInput input{*problem, load.costs, problem->elements / sum_of(load.costs)};
  describe_elements(zoltan.get(), input);
  set_parts(zoltan.get(), load.shares);
  if (is_geometric)
    describe_positions(zoltan.get(), input);
  else
    choose_hypergraph(zoltan.get(), input);

  std::vector<int> indexes(problem->elements);
  for (int retries = method == "hsfc" ? hsfc_retries : 0; !run_zoltan(zoltan.get(), indexes); --retries) {
    if (retries == 0) return "Zoltan could not partition the mesh";
    flatten(load.costs);
  }
  load.write_answer(indexes, answer);
  return nullptr;
}

}  // namespace
}  // namespace rankscope::plugins

// MPI starts here, so that its time is not counted as partitioning.
const rankscope_balancer_interface* rankscope_balancer() {
  static const rankscope_balancer_interface interface{
      RANKSCOPE_BALANCER_VERSION,
      rankscope::plugins::start_lone_mpi()
          ? rankscope::plugins::partition_with_zoltan
          : +[](const rankscope_problem*, int32_t*) { return "MPI could not start"; }};
  return &interface;
}
