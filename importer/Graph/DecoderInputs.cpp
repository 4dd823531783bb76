//===- DecoderInputs.cpp - What each of a decoder's inputs is for ---------===//

#include "importer/Graph/Decoder.h"
#include "importer/Onnx/ModelFile.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Role = DecoderInputs::Role;

/// The role that an operator gives one of its inputs.
static std::optional<Role> findRole(const onnx::NodeProto &node, int index) {
  struct Row {
    StringRef op;
    int index;
    Role role;
  };
  static constexpr auto rows = std::to_array<Row>({
      {"Attention", 4, Role::Past},
      {"Attention", 6, Role::Total},
      {"GroupQueryAttention", 3, Role::Past},
      {"GroupQueryAttention", 4, Role::Past},
      {"GroupQueryAttention", 5, Role::Last},
      {"GroupQueryAttention", 6, Role::Total},
      {"MultiHeadAttention", 6, Role::Past},
      {"MultiHeadAttention", 7, Role::Past},
      {"TensorScatter", 0, Role::Cache},
      {"TensorScatter", 2, Role::Before},
  });
  // In ONNX Runtime's form, that input is a bias.
  if (node.op_type() == "Attention" && index == 5 &&
      node.domain() != contribDomain)
    return Role::Past;
  for (const Row &row : rows)
    if (row.op == node.op_type() && row.index == index)
      return row.role;
  return std::nullopt;
}

static std::optional<Role> findRole(const DeclaredInput &input,
                                    StringRef prefix) {
  StringRef name = input.name;
  if (isFloat(input.type) && input.dims && input.dims->size() > 2 &&
      (name.contains_insensitive("past") || name.contains_insensitive("cache")))
    return Role::Past;
  if (name == "use_cache_branch")
    return Role::UsesPast;
  if (!name.consume_front(prefix) && name == "attention_mask")
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Role>>(name)
      .Case("attention_mask", Role::Ones)
      .Cases({"position_ids", "cache_position"}, Role::Positions)
      .Cases({"token_type_ids", "num_logits_to_keep", "logits_to_keep"},
             Role::Zeros)
      .Cases({"past_sequence_length", "write_indices"}, Role::Before)
      .Default(std::nullopt);
}

/// ONNX Runtime's model builder leaves the size of a cache's heads open, but
/// declares the width of attention's result.
static std::optional<int64_t> findHeadSize(const onnx::NodeProto &node,
                                           const onnx::GraphProto &graph) {
  const auto heads =
      llvm::find_if(node.attribute(), [](const onnx::AttributeProto &each) {
        return each.name() == "num_heads";
      });
  const auto result =
      llvm::find_if(graph.value_info(), [&](const onnx::ValueInfoProto &each) {
        return node.output_size() > 0 && each.name() == node.output(0);
      });
  if (heads == node.attribute().end() || heads->i() < 1 ||
      result == graph.value_info().end())
    return std::nullopt;
  const auto &dims = result->type().tensor_type().shape().dim();
  const int64_t size =
      dims.empty() ? 0 : dims.rbegin()->dim_value() / heads->i();
  return size > 0 ? std::optional(size) : std::nullopt;
}

static std::optional<DecoderInputs::Made>
classify(const DeclaredInput &input, const onnx::GraphProto &graph,
         StringRef prefix) {
  for (const onnx::NodeProto &node : graph.node())
    for (int index : llvm::seq(node.input_size())) {
      const std::optional<Role> role = node.input(index) == input.name
                                           ? findRole(node, index)
                                           : std::nullopt;
      if (!role)
        continue;
      DecoderInputs::Made made{input, *role};
      for (const onnx::AttributeProto &attribute : node.attribute())
        if (attribute.name() == "axis")
          made.axis = attribute.i();
      if (*role == Role::Past && input.dims && !input.dims->empty() &&
          !input.dims->back().size)
        made.input.dims->back().size = findHeadSize(node, graph);
      return made;
    }
  if (const std::optional<Role> role = findRole(input, prefix))
    return DecoderInputs::Made{input, *role};
  return std::nullopt;
}

llvm::Expected<DecoderInputs> DecoderInputs::find(const ModelFile &file) {
  auto isNamed = [](StringRef name) {
    return [=](const DeclaredInput &input) { return input.name == name; };
  };
  // With both, the plain names are those of an encoder.
  const std::string prefix =
      llvm::any_of(file.getInputs(), isNamed("decoder_input_ids")) ? "decoder_"
                                                                   : "";
  DecoderInputs inputs;
  for (const DeclaredInput &input : file.getInputs()) {
    if (std::optional<Made> made =
            classify(input, file.getProto().graph(), prefix))
      inputs.made.push_back(std::move(*made));
    else
      inputs.others.push_back(input);
  }

  auto tokens = llvm::find_if(inputs.others, isNamed(prefix + "input_ids"));
  if (tokens == inputs.others.end())
    tokens = llvm::find_if(inputs.others, [](const DeclaredInput &input) {
      return isSigned(input.type);
    });
  if (tokens == inputs.others.end())
    return makeError("a decoder takes the ids of tokens, but the model has no "
                     "such input");
  inputs.tokens = *tokens;
  inputs.others.erase(tokens);
  if (llvm::none_of(inputs.made, [](const Made &made) {
        return made.role == Role::Past || made.role == Role::Cache;
      }))
    return makeError("the model has no input for past keys and values; export "
                     "it with its cache, as Optimum's tasks that end in "
                     "-with-past do");
  return inputs;
}

DeclaredInput DecoderInputs::describeTokens() const {
  const bool isTaken = llvm::any_of(others, [](const DeclaredInput &input) {
    return input.name == "input_ids";
  });
  return {isTaken ? tokens.name : "input_ids",
          DataType::Int64,
          {{{1, ""}, {std::nullopt, tokensSizeName.str(), /*varies=*/true}}}};
}
