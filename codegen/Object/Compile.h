//===- Compile.h - Turns a network of kernels into machine code -----------===//

#ifndef PQ_CODEGEN_OBJECT_COMPILE_H
#define PQ_CODEGEN_OBJECT_COMPILE_H

#include "codegen/IR/InputCheck.h"
#include "codegen/Program/ArenaPlanner.h"
#include "codegen/Program/Extras.h"
#include "codegen/Program/StateLink.h"
#include "codegen/Target/Target.h"
#include "dialect/NN/IR/TensorSpec.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>
#include <memory>

namespace pq::codegen {

using program::InputCheck;

struct CompiledKernel {
  /// Its symbol, which gives the op, the shape and the format.
  std::string function;
  /// The most that share its work.
  int64_t threads = 1;
  /// 0 if the result is never whole, and so is not observed.
  Extent resultBytes = 0;
  /// Its part of the flash. What kernels share counts for the first of them.
  int64_t weightBytes = 0;
  int64_t codeBytes = 0;
};

/// What a call returns if a checked input holds NaN or an infinity, or a
/// guarded layer computes NaN.
inline constexpr int notFiniteStatus = 254;

/// The object defines these, and needs no symbol but `NAME_weights`:
///
///   size_t NAME_arena_bytes(void);
///   int NAME_invoke(void *arena, const void *const in[], void *const out[]);
///   int NAME_run(void *arena, each input..., each output...);
///   int NAME_trace(void *arena, const void *const in[], void *const out[],
///                  void (*observer)(void *context, int kernel, void *result),
///                  void *context);
///
/// They return 0, an nn::Fault or `unsupportedProcessorStatus`. The observer,
/// if not null, sees each kernel's stored result in the order of the nn.kernel
/// ops, and may change it.
///
/// For a threaded target it also has NAME_invoke_threaded and
/// NAME_trace_threaded, which take a pool first. Where sizes vary, each but
/// NAME_run also has a form that ends in _sized. A decoder has other functions,
/// which its header declares.
struct CompiledModel {
  std::string name;
  Target target;
  Signature signature;
  /// One for each input.
  std::vector<InputCheck> inputChecks;
  /// A relocatable ELF object.
  std::string object;
  /// For a target that is C source, the functions. `object` then only gives an
  /// estimate of their size.
  std::string source;
  /// Another with the pool, for a threaded target.
  std::string poolObject;
  /// The code and constants of NAME_invoke and NAME_run. Flash holds these and
  /// the weights.
  int64_t codeBytes = 0;
  /// What each other entry point adds if a program uses it, by its suffix.
  std::map<std::string, int64_t> optionalBytes;
  /// The most that a call can use, if that is known. NAME_trace is left out.
  std::optional<int64_t> stackBytes;
  std::optional<int64_t> selftestStackBytes;
  Extras extras;
  Checksum selftestChecksum;
  std::vector<CompiledKernel> kernels;
  /// What `NAME_weights` must hold, at an alignment of 64 bytes.
  llvm::ArrayRef<char> weights;
  std::shared_ptr<const void> weightsOwner;
  int64_t arenaBytes = 0;
  /// The most bytes that are live at once; no plan can go below it.
  int64_t arenaLowerBound = 0;
  /// Only a decoder has a state.
  int64_t stateBytes = 0;
  /// Their steps count the kernels.
  std::vector<ArenaBuffer> buffers;
  /// The part of the arena in which the caller may put the inputs.
  ArenaRange inputRoom;
  /// For the header to describe; the code itself keeps no state.
  std::vector<StateLink> states;

  bool isDecoder() const { return stateBytes != 0; }
};

/// Where to write the stages of code generation; null skips a stage.
struct StageOutputs {
  /// MLIR: loops over vectors of posits.
  llvm::raw_ostream *vector = nullptr;
  /// MLIR: the LLVM dialect alone.
  llvm::raw_ostream *lowered = nullptr;
  llvm::raw_ostream *llvmIr = nullptr;
  llvm::raw_ostream *assembly = nullptr;
};

/// Compiles a network of constants and kernels, in FP32 or with posits, and
/// leaves `module` as it was. `name` is a C identifier.
llvm::Expected<CompiledModel>
compile(mlir::ModuleOp module, llvm::StringRef name, const Target &target,
        const StageOutputs &stages = {}, Extras extras = {});

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_COMPILE_H
