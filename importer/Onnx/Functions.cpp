//===- Functions.cpp - The functions that a model defines -----------------===//

#include "importer/Onnx/Functions.h"
#include "importer/Onnx/ModelFile.h"
#include "importer/Tensor.h"

#include <google/protobuf/unknown_field_set.h>

using namespace llvm;
using namespace pq;
using namespace pq::importer;

// The numbers of fields that are newer than some releases of ONNX's library.
static constexpr int nodeOverloadField = 8;
static constexpr int functionDefaultsField = 11;
static constexpr int functionOverloadField = 13;

/// The bytes of each value of a field, whether or not the library knows it.
static std::vector<std::string>
readField(const google::protobuf::MessageLite &message, int number) {
  google::protobuf::UnknownFieldSet fields;
  std::vector<std::string> values;
  if (!fields.ParseFromString(message.SerializeAsString()))
    return values;
  for (int index : seq(fields.field_count())) {
    const google::protobuf::UnknownField &field = fields.field(index);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

static std::string readOverload(const google::protobuf::MessageLite &message,
                                int number) {
  std::vector<std::string> values = readField(message, number);
  return values.empty() ? "" : values.back();
}

Error FunctionTable::take(onnx::ModelProto &model, const Opsets &inherited) {
  for (onnx::FunctionProto &proto : *model.mutable_functions()) {
    Function function;
    function.graph.mutable_node()->Swap(proto.mutable_node());
    for (const std::string &name : proto.input())
      function.graph.add_input()->set_name(name);
    for (const std::string &name : proto.output())
      function.graph.add_output()->set_name(name);
    function.opsets = inherited;
    for (const onnx::OperatorSetIdProto &opset : proto.opset_import())
      function.opsets[normalizeDomain(opset.domain())] = opset.version();
    for (const std::string &bytes : readField(proto, functionDefaultsField))
      if (!function.defaults.emplace_back().ParseFromString(bytes))
        return makeError("function {0} is damaged", quote(proto.name()));

    std::array<std::string, 3> key = {
        normalizeDomain(proto.domain()).str(), proto.name(),
        readOverload(proto, functionOverloadField)};
    if (!functions.try_emplace(key, std::move(function)).second)
      return makeError("function {0} is defined more than once",
                       quote(proto.name()));
  }
  return Error::success();
}

const Function *FunctionTable::find(const onnx::NodeProto &node) const {
  std::array<std::string, 3> key = {normalizeDomain(node.domain()).str(),
                                    node.op_type(), ""};
  // Reading an overload copies the node, so most nodes are ruled out first.
  auto found = functions.lower_bound(key);
  if (found == functions.end() || found->first[1] != node.op_type())
    return nullptr;
  key[2] = readOverload(node, nodeOverloadField);
  found = functions.find(key);
  return found == functions.end() ? nullptr : &found->second;
}
