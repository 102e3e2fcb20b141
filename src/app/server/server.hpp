// Serves the viewer, on loopback and only to whoever has the token.
#pragma once

#include "app/server/page.hpp"
#include "app/server/sources.hpp"
#include "features/common/route.hpp"

namespace rankscope::server {

struct Session {
  std::deque<OpenTrace> traces;
  SourceRoots sources;
};

/// Runs until the process is ended. With port 0 it takes a free one. `ready` gets the URL.
void serve(const Session& session, int port, const std::function<void(const std::string&)>& ready);

}  // namespace rankscope::server
