// Writes JSON straight into text, without building a tree of values first.
#pragma once

#include <span>

#include "report/report.hpp"

namespace rankscope {

void append_json(std::string& out, const Cell& cell);

class Object {
 public:
  Object& add(std::string_view name, const Cell& value);
  Object& add_list(std::string_view name, const std::vector<Cell>& values);
  Object& add_object(std::string_view name, const Object& value);
  Object& add_objects(std::string_view name, const std::vector<Object>& values);
  /// `json` must be valid.
  Object& add_raw(std::string_view name, std::string_view json);

  std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

/// Rows of numbers, sent as an object of arrays.
class Columns {
 public:
  explicit Columns(std::vector<const char*> names) : names_(std::move(names)), columns_(names_.size()) {}

  void add(std::initializer_list<Cell> row);
  size_t size() const { return size_; }
  Object object() const;

 private:
  std::vector<const char*> names_;
  std::vector<std::string> columns_;
  size_t size_ = 0;
};

/// A binary answer: the length of `head` in 32 bits, `head`, and `bytes`.
std::string with_head(const Object& head, std::string_view bytes);

template <class Values>
std::vector<Cell> cells_of(const Values& values) {
  return std::vector<Cell>(std::begin(values), std::end(values));
}

}  // namespace rankscope
