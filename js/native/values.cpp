#include "values.h"

#include <cmath>
#include <limits>

namespace anygemm::js {
namespace {

constexpr double kMaxSafeInteger = 9007199254740991;

std::string describe(const val& value) {
  if (value.isString()) return concat("'", value.as<std::string>(), "'");
  const auto type = value.typeOf().as<std::string>();
  if (value.isArray()) return "an array";
  if (type == "object" && !value.isNull()) return "an object";
  if (type == "bigint") return "a BigInt";
  return val::global("String")(value).as<std::string>();
}

}  // namespace

void Field::expect(bool condition, std::string_view expected) const {
  if (condition) return;
  fail(Status::InvalidArgument, name_, " is ", describe(value_), "; expected ", expected);
}

double Field::whole_number(double least, double most) const {
  const double found = value_.isNumber() ? value_.as<double>() : NAN;
  expect(found == std::floor(found), "a whole number");
  expect(found >= least, concat("at least ", std::llround(least)));
  expect(found <= most, concat("at most ", std::llround(most)));
  return found;
}

void Field::read(bool& target) const {
  expect(value_.isTrue() || value_.isFalse(), "true or false");
  target = value_.isTrue();
}

void Field::read(float& target) const {
  expect(value_.isNumber(), "a number");
  target = value_.as<float>();
}

void Field::read(int32_t& target) const {
  target = static_cast<int32_t>(whole_number(INT32_MIN, INT32_MAX));
}

void Field::read(u32& target) const { target = static_cast<u32>(whole_number(0, UINT32_MAX)); }

void Field::read(u64& target) const { target = static_cast<u64>(whole_number(0, kMaxSafeInteger)); }

void Field::read(std::string& target) const {
  expect(value_.isString(), "a string");
  target = value_.as<std::string>();
}

u32 Field::read_list(std::span<u64> target) const {
  expect(value_.isArray(), "an array");
  const u32 length = value_["length"].as<u32>();
  require(length <= target.size(), name_, " has ", length, " items; the limit is ", target.size());
  for (u32 i = 0; i < length; ++i) Field(value_[i], concat(name_, "[", i, "]")).read(target[i]);
  return length;
}

u32 Field::choice(std::span<const char* const> names) const {
  const auto wanted = as<std::string>();
  std::string known;
  u32 index = 0;
  for (; index < names.size() && wanted != names[index]; ++index) {
    known += concat(index == 0 ? "" : ", ", names[index]);
  }
  expect(index < names.size(), "one of " + known);
  return index;
}

Fields::Fields(const Field& object)
    : object_(object ? object : Field(val::object(), object.name_)) {
  const val& value = object_.value_;
  object_.expect(!value.isNull() && value.typeOf().as<std::string>() == "object", "an object");
}

Field Fields::operator[](const char* key) {
  known_.insert(key);
  return {object_.value_[key], object_.name_.empty() ? key : concat(object_.name_, ".", key)};
}

void Fields::finish() const {
  const val keys = val::global("Object").call<val>("keys", object_.value_);
  for (const std::string& key : emscripten::vecFromJSArray<std::string>(keys)) {
    require(known_.contains(key), object_.name_, " has the unknown property '", key, "'");
  }
}

val object_of(std::initializer_list<std::pair<const char*, val>> properties) {
  val object = val::object();
  for (const auto& [key, value] : properties) object.set(key, value);
  return object;
}

}  // namespace anygemm::js
