//===- TensorData.h - Reads ONNX's types and stored tensors ---------------===//

#ifndef PQ_IMPORTER_ONNX_TENSORDATA_H
#define PQ_IMPORTER_ONNX_TENSORDATA_H

#include "importer/Onnx/ModelFile.h"
#include "importer/Tensor.h"

namespace onnx {
class SparseTensorProto;
} // namespace onnx

namespace pq::importer {

/// Reads a value of ONNX's TensorProto.DataType.
llvm::Expected<DataType> readDataType(int64_t code);
/// The same for an input or an output.
llvm::Expected<DataType> readExternalType(int64_t code);

/// Of a float of 8 bits or fewer.
const llvm::fltSemantics &getNarrowSemantics(DataType type);

struct TensorData {
  /// In the file's own element type, or one that holds it.
  mlir::ElementsAttr elements;
  DataType type;
  /// For strings, `elements` gives only the shape.
  std::vector<llvm::StringRef> strings = {};
};

/// Shares the file's memory wherever its layout allows.
llvm::Expected<TensorData> readTensorData(mlir::MLIRContext *context,
                                          const ModelFile &file,
                                          const onnx::TensorProto &tensor);
llvm::Expected<TensorData>
readTensorData(mlir::MLIRContext *context, const ModelFile &file,
               const onnx::SparseTensorProto &tensor);

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_TENSORDATA_H
