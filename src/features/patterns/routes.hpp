// Which instance of a pattern each event of a detail answer belongs to.
#pragma once

#include "features/common/route.hpp"
#include "report/json.hpp"

namespace rankscope::server {

struct ShownEvents {
  struct Operation {
    OpRef op;
    int64_t post = -1, done = -1;  ///< rows of the answer's calls
  };

  size_t calls = 0;
  std::vector<Operation> operations;
  std::vector<OpRef> messages;     ///< the send of each row
  std::vector<OpRef> collectives;  ///< of each row
};

Object describe_owners(const Query& query, const ShownEvents& shown);

}  // namespace rankscope::server
