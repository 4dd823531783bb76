//===- GraphBuilder.h - Writes the nodes of an ONNX graph -------*- C++ -*-===//

#ifndef PQ_EXPORTER_GRAPHBUILDER_H
#define PQ_EXPORTER_GRAPHBUILDER_H

#include "dialect/NN/IR/Extent.h"
#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <onnx/onnx_pb.h>
#include <variant>

namespace pq::exporter {

/// That of a value in the graph.
using Name = std::string;
using Integers = std::vector<int64_t>;

struct Attribute {
  llvm::StringRef name;
  std::variant<int64_t, Integers, std::string, onnx::GraphProto> value;
};

/// Only for the types that a model's inputs and outputs may have.
onnx::TensorProto::DataType toOnnx(DataType type);
DataType fromOnnx(int type);

/// All initializers go to the main graph, where subgraphs can see them too.
class GraphBuilder {
public:
  static constexpr int64_t opset = 19;

  explicit GraphBuilder(onnx::GraphProto &main) : main(main), graph(&main) {}

  /// `wanted`, with a number after it if it is taken.
  Name claim(const llvm::Twine &wanted);
  /// Later nodes are named after this.
  void setScope(llvm::StringRef name) { scope = name; }
  int countNodes() const { return main.node_size(); }

  /// Returns the last of the node's outputs.
  Name add(llvm::StringRef op, llvm::ArrayRef<Name> inputs,
           llvm::ArrayRef<Attribute> attributes = {}, int outputs = 1);
  /// Makes `value` known as `name`, which has been claimed.
  Name rename(const Name &value, const Name &name);

  Name addInitializer(const llvm::Twine &name, DataType type,
                      llvm::ArrayRef<int64_t> shape, llvm::StringRef bytes);
  /// Equal constants share a name.
  Name getConstant(DataType type, llvm::ArrayRef<int64_t> shape,
                   llvm::StringRef bytes);
  Name getInteger(int64_t value);
  Name getIntegers(llvm::ArrayRef<int64_t> values);
  Name getReal(double value, DataType type = DataType::Float32);
  Name getFloats(llvm::ArrayRef<float> values, llvm::ArrayRef<int64_t> shape);

  /// `make` gives the size with that number, as a list of one.
  void defineSize(int64_t number, std::function<Name()> make) {
    sizes[number] = std::move(make);
  }
  Name getShape(llvm::ArrayRef<Extent> extents);

  Name cast(const Name &value, DataType type);
  Name reshape(const Name &value, llvm::ArrayRef<Extent> extents);
  Name expand(const Name &value, llvm::ArrayRef<Extent> extents);
  Name transpose(const Name &value, llvm::ArrayRef<int64_t> permutation);
  /// 0, 1 and so on, along one axis of a tensor of some rank.
  Name count(const Extent &length, int64_t axis = 0, int64_t rank = 1);

  /// Stacks the states that `step` makes of each element of `sequence` along
  /// `axis` and the state before.
  Name scan(const Name &sequence, DataType sequenceType, int64_t axis,
            const Name &initial, DataType stateType,
            llvm::function_ref<Name(const Name &, const Name &)> step);

private:
  Name getLength(const Extent &extent);
  Name getFactor(const Extent::Factor &factor);

  onnx::GraphProto &main;
  onnx::GraphProto *graph;
  std::string scope;
  /// How often each name was wanted.
  llvm::StringMap<int> claims;
  /// The output of the last node, while nothing else knows it.
  Name newest;
  std::map<std::tuple<DataType, Integers, std::string>, Name> constants;
  std::map<int64_t, std::function<Name()>> sizes;
};

template <typename T>
llvm::StringRef asBytes(llvm::ArrayRef<T> values) {
  return {reinterpret_cast<const char *>(values.data()),
          values.size() * sizeof(T)};
}

} // namespace pq::exporter

#endif // PQ_EXPORTER_GRAPHBUILDER_H
