//===- MutateModel.cpp - Changes one field of a model at a time -----------===//
//
// A change to a protocol buffer's bytes seldom leaves it whole, and never makes
// a number negative, since that takes ten bytes.
//
//===----------------------------------------------------------------------===//

#include <onnx/onnx_pb.h>

#include <array>
#include <random>

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace {
class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  void mutate(onnx::ModelProto &model) {
    places.clear();
    collect(model);
    if (!places.empty())
      change(pick(places));
  }

  size_t below(size_t end) { return random() % end; }

private:
  /// One value of a field. A field that is not repeated has the index -1.
  struct Place {
    Message *owner;
    const FieldDescriptor *field;
    int index;
  };

  template <typename Range>
  Range::value_type pick(const Range &range) {
    return range[below(range.size())];
  }

  void collect(Message &message);
  void change(const Place &place);
  void changeLength(const Place &place);
  std::string changeText(std::string text);

  int64_t pickInteger() {
    static constexpr auto edges =
        std::to_array<int64_t>({INT64_MIN, INT32_MIN, 1000, 1 << 20, INT32_MAX,
                                int64_t{1} << 32, int64_t{1} << 62, INT64_MAX});
    return below(5) == 0 ? pick(edges) : static_cast<int64_t>(below(16)) - 4;
  }

  float pickReal() {
    static constexpr auto edges = std::to_array<float>(
        {0, -1, 0.5F, 3, 1e-30F, 1e30F, INFINITY, -INFINITY, NAN});
    return pick(edges);
  }

  std::minstd_rand random;
  std::vector<Place> places;
  std::vector<std::string> texts;
};
} // namespace

void Mutator::collect(Message &message) {
  const auto &reflection = *message.GetReflection();
  std::vector<const FieldDescriptor *> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor *field : fields) {
    const bool isList = field->is_repeated();
    const int end = isList ? reflection.FieldSize(message, field) : 0;
    for (int index = isList ? 0 : -1; index < end; ++index) {
      places.push_back({&message, field, index});
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE)
        collect(isList
                    ? *reflection.MutableRepeatedMessage(&message, field, index)
                    : *reflection.MutableMessage(&message, field));
      else if (field->type() == FieldDescriptor::TYPE_STRING)
        texts.push_back(
            isList ? reflection.GetRepeatedString(message, field, index)
                   : reflection.GetString(message, field));
    }
  }
}

/// Raw data may hold sizes or reals, and a name may become another one.
std::string Mutator::changeText(std::string text) {
  auto overwrite = [&](auto value) {
    std::memcpy(&text[below(text.size() / sizeof(value)) * sizeof(value)],
                &value, sizeof(value));
  };
  if (!text.empty() && text.size() % sizeof(int64_t) == 0 && below(2) == 0)
    overwrite(pickInteger());
  else if (!text.empty() && text.size() % sizeof(float) == 0 && below(2) == 0)
    overwrite(pickReal());
  else
    return texts.empty() || below(8) == 0 ? "" : pick(texts);
  return text;
}

void Mutator::changeLength(const Place &place) {
  const auto &[owner, field, index] = place;
  const auto &reflection = *owner->GetReflection();
  if (index < 0)
    return reflection.ClearField(owner, field);
  const bool grows = below(2) == 0;
  if (grows && field->cpp_type() == FieldDescriptor::CPPTYPE_INT64)
    return reflection.AddInt64(owner, field, pickInteger());
  if (grows && field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
    return reflection.AddString(owner, field, changeText(""));
  if (grows && field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE)
    return reflection.AddMessage(owner, field)
        ->CopyFrom(reflection.GetRepeatedMessage(*owner, field, index));
  reflection.SwapElements(owner, field, index,
                          reflection.FieldSize(*owner, field) - 1);
  reflection.RemoveLast(owner, field);
}

void Mutator::change(const Place &place) {
  const auto &[owner, field, index] = place;
  const auto &reflection = *owner->GetReflection();
  using Reflection = google::protobuf::Reflection;
  auto set = [&](auto setOnly, auto setAmong, const auto &value) {
    if (index < 0)
      (reflection.*setOnly)(owner, field, value);
    else
      (reflection.*setAmong)(owner, field, index, value);
  };
  if (below(4) == 0)
    return changeLength(place);
  switch (field->cpp_type()) {
  case FieldDescriptor::CPPTYPE_INT32:
    return set(&Reflection::SetInt32, &Reflection::SetRepeatedInt32,
               static_cast<int32_t>(below(18)));
  case FieldDescriptor::CPPTYPE_INT64:
    return set(&Reflection::SetInt64, &Reflection::SetRepeatedInt64,
               pickInteger());
  case FieldDescriptor::CPPTYPE_FLOAT:
    return set(&Reflection::SetFloat, &Reflection::SetRepeatedFloat,
               pickReal());
  case FieldDescriptor::CPPTYPE_STRING:
    return set(&Reflection::SetString, &Reflection::SetRepeatedString,
               changeText(index < 0 ? reflection.GetString(*owner, field)
                                    : reflection.GetRepeatedString(
                                          *owner, field, index)));
  default:
    return changeLength(place);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Mutator mutator(seed);
  onnx::ModelProto model;
  if (mutator.below(4) == 0 ||
      !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, maxSize);
  do
    mutator.mutate(model);
  while (mutator.below(3) == 0);
  return model.SerializeToArray(data, static_cast<int>(maxSize))
             ? model.ByteSizeLong()
             : size;
}
