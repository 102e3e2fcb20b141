// The behaviours that format/mpi_functions.txt names. Each records a call and passes it on.
#pragma once

#include "recorder/mpi/invocation.hpp"

namespace rankscope::recorder {

// lifetime.cpp
int init(Call& call);
int session_init(Call& call);
int finalize(Call& call);
int control(Call& call);
int abort_job(Call& call);

// point_to_point.cpp
int send(Call& call);
int synchronous_send(Call& call);
int buffered_send(Call& call);
int receive(Call& call);
int exchange(Call& call);
int probe(Call& call);

int matched_receive(Call& call);

// partitions.cpp
int mark_ready(Call& call);
int poll_partition(Call& call);

// completion.cpp
int start(Call& call);
int complete(Call& call);
int release(Call& call);
int cancel(Call& call);

// collectives.cpp
int barrier(Call& call);
int broadcast(Call& call);
int scatter(Call& call);
int gather(Call& call);
int reduce(Call& call);
int allreduce(Call& call);
int allgather(Call& call);
int alltoall(Call& call);
int reduce_scatter(Call& call);
int scan(Call& call);
int neighbour_allgather(Call& call);
int neighbour_alltoall(Call& call);

// management.cpp
int duplicate(Call& call);
int construct(Call& call);
int construct_in_group(Call& call);
int join_groups(Call& call);
int connect(Call& call);
int destroy(Call& call);
int name_communicator(Call& call);

// access.cpp
int remote_access(Call& call);
int file_access(Call& call);
int collective_file_access(Call& call);

// epochs.cpp
int begin_access(Call& call);
int end_access(Call& call);
int begin_exposure(Call& call);
int end_exposure(Call& call);
int lock_window(Call& call);
int unlock_window(Call& call);
int flush_window(Call& call);
int compare_and_swap(Call& call);
int sync_window(Call& call);

// file_calls.cpp
int open_file(Call& call);
int close_file(Call& call);
int delete_file(Call& call);
int transfer(Call& call);
int collective_transfer(Call& call);
int end_split_read(Call& call);
int set_view(Call& call);
int seek_file(Call& call);
int seek_shared(Call& call);
int sync_file(Call& call);
int manage_file(Call& call);
int query_file(Call& call);

// call.cpp
int plain(Call& call);

}  // namespace rankscope::recorder
