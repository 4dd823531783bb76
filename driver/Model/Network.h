//===- Network.h - A model on its way through MLIR ------------------------===//

#ifndef PQ_DRIVER_MODEL_NETWORK_H
#define PQ_DRIVER_MODEL_NETWORK_H

#include "codegen/Object/Compile.h"
#include "driver/Folder/KernelRecord.h"
#include "importer/Importer.h"
#include "quantizer/Plan/Plan.h"
#include "report/Report.h"

namespace pq::driver {

class StageFiles;

/// A fused FP32 network. It owns the MLIR context, so it must outlive all that
/// is compiled from it, and it turns that context's diagnostics into errors.
class Network {
public:
  static llvm::Expected<std::unique_ptr<Network>>
  import(const importer::OnnxModel &model, const quantizer::ModelRecord &record,
         StageFiles &stages);

  mlir::ModuleOp getModule() const { return *module; }
  Signature getSignature() const;
  const std::vector<codegen::StateLink> &getStates() const { return states; }

  /// What each kernel stores under `plan`, in order.
  std::vector<eval::Layer> getLayers(const quantizer::Plan &plan) const;

  std::vector<KernelRecord>
  describeKernels(const quantizer::Plan &plan,
                  const codegen::CompiledModel &compiled) const;

  /// The bytes of the network's constants.
  int64_t getWeightBytes() const;

  /// The multiply-adds of a call, and the elements of all that it computes.
  int64_t estimateWork() const;

  eval::Footprint getFootprint(const codegen::CompiledModel &compiled) const;

  /// Compiles a copy of the network in the formats of `plan`.
  llvm::Expected<codegen::CompiledModel> compile(const quantizer::Plan &plan,
                                                 const codegen::Target &target,
                                                 StageFiles &stages,
                                                 codegen::Extras extras = {});

  /// A build of `plan` for getStandInTarget, in memory.
  llvm::Expected<eval::Runner> linkStandIn(quantizer::Plan plan,
                                           const codegen::Target &target);

  /// The FP32 build, compiled at most once: for `target` if this machine can
  /// run that, and otherwise for this machine.
  llvm::Expected<eval::Runner &> getReference(const codegen::Target &target);

private:
  Network();

  llvm::Error takeDiagnostic(llvm::StringRef step);
  llvm::Error linkReference(const codegen::CompiledModel &compiled);

  mlir::MLIRContext context;
  /// Later errors tend to follow from the first.
  std::string firstDiagnostic;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<codegen::StateLink> states;
  std::optional<eval::Runner> reference;
};

/// Always computes in floats: `target` if it can, and otherwise this machine.
llvm::Expected<codegen::Target>
getRunnableTarget(const codegen::Target &target);

/// `target` if this machine runs it, and otherwise the host with its
/// arithmetic.
llvm::Expected<codegen::Target> getStandInTarget(const codegen::Target &target);

bool runsOnHost(const codegen::Target &target);

/// Whether getStandInTarget is another target, and yet gives the same bits.
bool hasHostTwin(const codegen::Target &target);

bool usesPosits(const quantizer::Plan &plan);

/// The pins that import a model as it was when its plan was made.
importer::ImportOptions getPins(const quantizer::ModelRecord &record);

/// Equal for two builds whose observers see the same tensors.
std::string computeChecksum(llvm::ArrayRef<eval::Layer> layers);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_NETWORK_H
