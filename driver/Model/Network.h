//===- Network.h - A model on its way through MLIR ------------------------===//

#ifndef PQ_DRIVER_MODEL_NETWORK_H
#define PQ_DRIVER_MODEL_NETWORK_H

#include "codegen/Object/Compile.h"
#include "data/Subset.h"
#include "driver/Folder/Manifest.h"
#include "importer/Importer.h"
#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Plan/Plan.h"
#include "report/Report.h"

namespace pq::driver {

class StageFiles;

/// A fused FP32 network and its target. It owns the MLIR context, so it must
/// outlive all that is compiled from it, and it turns diagnostics into errors.
class Network {
public:
  static llvm::Expected<std::unique_ptr<Network>>
  import(const importer::OnnxModel &model, const quantizer::ModelRecord &record,
         const codegen::Target &target, StageFiles *stages = nullptr);

  /// A network whose outputs are the lengths that have no bound yet.
  static llvm::Expected<std::unique_ptr<Network>>
  importOpenLengths(const importer::OnnxModel &model,
                    const quantizer::ModelRecord &record,
                    const codegen::Target &target);

  /// For a decoder, this takes a whole sequence with no past.
  mlir::ModuleOp getModule() const { return *module; }
  /// What is calibrated: the same, without any selection at its end.
  mlir::ModuleOp getJudgedModule() const { return cut ? *cut : *module; }
  bool isDecoder() const { return static_cast<bool>(step); }
  const codegen::Target &getTarget() const { return target; }
  const quantizer::Inventory &getInventory();
  Signature getSignature() const;
  Signature getJudgedSignature() const;
  /// Whether it takes NaN in an input for a value that is missing.
  bool expectsMissingValues() const;
  const std::vector<codegen::StateLink> &getStates() const { return states; }

  /// Samples that are spread over `all`, or the first steps of a sequence.
  eval::Subset takeSamples(eval::SampleSource &all, int64_t count) const {
    return states.empty() ? eval::Subset::takeSpread(all, count)
                          : eval::Subset::takeFirst(all, count);
  }

  /// Has a build of this network give the tensors by which it is judged.
  void judge(eval::Runner &runner) const;
  /// Gives each sample the sizes that FP32 finds for it.
  std::unique_ptr<eval::SampleSource>
  completeSizes(std::unique_ptr<eval::SampleSource> samples);
  /// Adds the tensors of the selection, which stay fp32.
  void completePlan(quantizer::Plan &plan) const;

  /// What each kernel stores under `plan`, in order.
  std::vector<eval::Layer> getLayers(const quantizer::Plan &plan) const;

  std::vector<KernelRecord>
  describeKernels(const quantizer::Plan &plan,
                  const codegen::CompiledModel &compiled) const;

  /// The bytes of the network's constants.
  int64_t getWeightBytes() const;

  /// The multiply-adds of a call, and the elements of all that it computes.
  int64_t estimateWork() const;

  report::Footprint getFootprint(const codegen::CompiledModel &compiled) const;

  /// Compiles a copy of the network in the formats of `plan`.
  llvm::Expected<codegen::CompiledModel> compile(const quantizer::Plan &plan,
                                                 StageFiles *stages = nullptr,
                                                 codegen::Extras extras = {}) {
    return compileFor(target, plan, stages, std::move(extras));
  }
  llvm::Expected<codegen::CompiledModel>
  compileFor(const codegen::Target &machine, const quantizer::Plan &plan,
             StageFiles *stages = nullptr, codegen::Extras extras = {});

  /// Loads, in memory, code that this machine can run.
  llvm::Expected<eval::Runner>
  link(const codegen::CompiledModel &compiled,
       std::vector<quantizer::OutputRole> roles = {}) const;

  /// Builds `plan` in memory: for the target if this machine runs it, and
  /// otherwise for this machine with the target's arithmetic.
  llvm::Expected<eval::Runner> buildForHost(const quantizer::Plan &plan);

  /// The same for a target with a quire. It runs only under a QuireTrace.
  llvm::Expected<eval::Runner> buildForTrace(const quantizer::Plan &plan);

  /// By each weight's name, the bits to which its product rounds its input,
  /// where `plan` has the target do so under float arithmetic.
  llvm::Expected<llvm::StringMap<int64_t>>
  findInputBits(const quantizer::Plan &plan) const;

  /// The FP32 build for getReferenceTarget, compiled at most once.
  llvm::Expected<eval::Runner &> getReference();

private:
  explicit Network(codegen::Target target);

  llvm::Error fuse();
  llvm::Error takeDiagnostic(llvm::StringRef step);
  llvm::Error checkCausal();
  llvm::Error linkReference(const codegen::CompiledModel &compiled);

  codegen::Target target;
  mlir::MLIRContext context;
  /// Later errors tend to follow from the first.
  std::string firstDiagnostic;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// One step of a decoder, with the same kernels.
  mlir::OwningOpRef<mlir::ModuleOp> step;
  mlir::OwningOpRef<mlir::ModuleOp> cut;
  std::optional<quantizer::Inventory> inventory;
  std::vector<codegen::StateLink> states;
  std::optional<eval::Runner> reference;
};

/// `target` if this machine runs it and it computes in floats; else the host.
llvm::Expected<codegen::Target>
getReferenceTarget(const codegen::Target &target);

bool runsOnHost(const codegen::Target &target);

/// Whether `target` is another machine, whose bits a host build reproduces.
bool hasBitExactHostBuild(const codegen::Target &target);

bool usesPosits(const quantizer::Plan &plan);

/// The pins that import a model as it was when its plan was made.
importer::ImportOptions getPins(const quantizer::ModelRecord &record);

/// Equal for two builds whose observers see the same tensors.
std::string computeChecksum(llvm::ArrayRef<eval::Layer> layers);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_NETWORK_H
