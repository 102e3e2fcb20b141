// An error of several lines, such as one that quotes a line of source and points into it.
#pragma once

#include "base/error.hpp"

namespace rankscope {

/// A terminal shows its line breaks, which it escapes in any other error. So it holds no text of a trace, and
/// a file's name only as `printable` gives it.
class QuotingError : public Error {
 public:
  explicit QuotingError(const Error& error) : Error(error) {}
};

}  // namespace rankscope
