#include "report/json.hpp"

namespace rankscope {
namespace {

void separate(std::string& list) {
  if (!list.empty()) list += ',';
}

}  // namespace

Object& Object::add_raw(std::string_view name, std::string_view json) {
  separate(members_);
  members_.append(1, '"').append(name).append("\":").append(json);
  return *this;
}

Object& Object::add(std::string_view name, const Cell& value) {
  append_json(add_raw(name, "").members_, value);
  return *this;
}

Object& Object::add_list(std::string_view name, const std::vector<Cell>& values) {
  std::string list;
  for (const Cell& value : values) {
    separate(list);
    append_json(list, value);
  }
  return add_raw(name, "[" + list + "]");
}

Object& Object::add_object(std::string_view name, const Object& value) { return add_raw(name, value.text()); }

Object& Object::add_objects(std::string_view name, const std::vector<Object>& values) {
  std::string list;
  for (const Object& value : values) {
    separate(list);
    list += value.text();
  }
  return add_raw(name, "[" + list + "]");
}

void Columns::add(std::initializer_list<Cell> row) {
  auto column = columns_.begin();
  for (const Cell& cell : row) {
    separate(*column);
    append_json(*column++, cell);
  }
  ++size_;
}

Object Columns::object() const {
  Object object;
  for (size_t i = 0; i < names_.size(); ++i) object.add_raw(names_[i], "[" + columns_[i] + "]");
  return object;
}

std::string with_head(const Object& head, std::string_view bytes) {
  const std::string text = head.text();
  const auto size = static_cast<uint32_t>(text.size());
  std::string body(reinterpret_cast<const char*>(&size), sizeof size);
  return std::move(body.append(text).append(bytes));
}

}  // namespace rankscope
