//===- TensorData.h - Reads ONNX's types and stored tensors ---------------===//

#ifndef PQ_IMPORTER_ONNX_TENSORDATA_H
#define PQ_IMPORTER_ONNX_TENSORDATA_H

#include "importer/Onnx/ModelFile.h"
#include "importer/Tensor.h"

namespace pq::importer {

/// Reads a value of ONNX's TensorProto.DataType.
llvm::Expected<DataType> readDataType(int64_t code);

struct TensorData {
  /// In the file's own element type.
  mlir::ElementsAttr elements;
  DataType type;
};

/// Shares the file's memory wherever its layout allows.
llvm::Expected<TensorData> readTensorData(mlir::MLIRContext *context,
                                          const ModelFile &file,
                                          const onnx::TensorProto &tensor);

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_TENSORDATA_H
