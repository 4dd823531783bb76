//===- EntryBuilder.h - Builds the functions of the C interface -----------===//

#ifndef PQ_CODEGEN_PROGRAM_ENTRYBUILDER_H
#define PQ_CODEGEN_PROGRAM_ENTRYBUILDER_H

#include "codegen/IR/ProgramOps.h"
#include "codegen/Target/Target.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Signature.h"

namespace pq::codegen {

/// The first parameters of NAME_invoke: the arena, and two lists of pointers.
struct Frame {
  mlir::Value arena;
  mlir::Value inputs = {};
  mlir::Value outputs = {};
};

/// Which of how many parts of a threaded dispatch to run.
struct ThreadPart {
  mlir::Value number;
  mlir::Value count;
};

class EntryBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Emits a dispatch, given its number, and returns its status.
  using Caller = llvm::function_ref<mlir::Value(program::DispatchOp, int64_t)>;

  EntryBuilder(mlir::ModuleOp module, llvm::StringRef prefix,
               const Target &target, mlir::LLVM::GlobalOp weights);

  /// Starts NAME_`suffix`.
  mlir::func::FuncOp beginEntry(llvm::StringRef suffix,
                                mlir::TypeRange parameters,
                                mlir::TypeRange results);
  /// The same for one that takes only pointers, and returns a status.
  mlir::func::FuncOp beginEntry(llvm::StringRef suffix, size_t pointers) {
    return beginEntry(
        suffix, llvm::SmallVector<mlir::Type>(pointers, pointerType), intType);
  }
  /// Starts a function that only this module calls.
  mlir::func::FuncOp beginHelper(const llvm::Twine &name,
                                 mlir::TypeRange parameters,
                                 mlir::TypeRange results);
  /// The same for one that returns nothing and is called through a pointer.
  mlir::LLVM::LLVMFuncOp beginCallback(const llvm::Twine &name,
                                       llvm::ArrayRef<mlir::Type> parameters);
  llvm::StringRef getSuffix(mlir::func::FuncOp function) const {
    return function.getName().drop_front(prefix.size() + 1);
  }
  void returnCall(mlir::func::FuncOp callee, mlir::ValueRange operands);
  /// Makes an entry point a function that only this module calls, and so frees
  /// its name.
  void hide(mlir::func::FuncOp function);
  void returnIf(mlir::Value condition, nn::Fault fault);
  /// `then` ends its own block.
  void emitIf(mlir::Value condition,
              llvm::function_ref<void(mlir::Block *next)> then);

  mlir::Value constant(mlir::Type type, int64_t value);
  mlir::Value differs(mlir::Value status, int64_t other);
  /// Each word is as wide as a pointer, whatever it holds.
  mlir::Value allocateWords(int64_t count);
  mlir::Value locateWord(mlir::Value words, int64_t number);
  mlir::Value loadWord(mlir::Type type, mlir::Value words, int64_t number);
  void storeWord(mlir::Value value, mlir::Value words, int64_t number);

  /// The place of a size in the arena, or of the pointer that follows them.
  mlir::Value locateSize(mlir::Value arena, int64_t number) {
    return advance(arena, getI64Type(), number);
  }
  void storeSizes(mlir::Value arena, llvm::ArrayRef<int64_t> sizes);
  /// The address of an operand of a dispatch.
  mlir::Value locate(mlir::Value operand, const Frame &frame,
                     mlir::Value part = {});
  /// Returns the status. With no `part`, the call does all the work.
  mlir::Value call(program::DispatchOp dispatch, const Frame &frame,
                   std::optional<ThreadPart> part = std::nullopt);
  /// Runs the dispatches of `entry`, and gives the status of them all.
  /// `observe` follows each whose whole result is in memory.
  mlir::Value
  callAll(mlir::func::FuncOp entry, const Frame &frame, Caller call,
          llvm::function_ref<void(program::DispatchOp, int64_t)> observe);
  /// The body of a function for callers: it checks the inputs, runs `entry`
  /// and returns. `trace` is empty, or has an observer and its context.
  void emitBody(mlir::func::FuncOp entry, const Frame &frame,
                mlir::ValueRange trace, Caller call);

  mlir::ModuleOp module;
  const Target &target;
  mlir::LLVM::GlobalOp weights;
  const mlir::Type pointerType;
  const mlir::Type intType;
  /// Whether calls run the dispatches that start a decoder, or the others.
  bool isStarting = false;

private:
  mlir::Value advance(mlir::Value pointer, mlir::Type element, int64_t count);
  void callPatches(program::PatchesOp patches,
                   llvm::function_ref<void(program::DispatchOp)> call);
  mlir::Value chooseObserver(mlir::Value given);

  llvm::StringRef prefix;
  mlir::LLVM::LLVMFuncOp idleObserver;
  mlir::FlatSymbolRefAttr schedule;
  /// Its row for the call that is being emitted.
  mlir::Value patchRecord;
};

/// An i1: whether an input of `entry` holds what it refuses. Null if none
/// refuses anything.
mlir::Value searchInputs(EntryBuilder &b, mlir::func::FuncOp entry,
                         const Frame &frame);

/// Fills each output of floats or posits with NaN or NaR.
void fillOutputsWithNan(EntryBuilder &b, mlir::func::FuncOp entry,
                        const Frame &frame);

/// Adds NAME_trace_threaded and NAME_invoke_threaded. With no pool they call
/// `trace`. Returns the two.
std::array<mlir::func::FuncOp, 2>
emitThreadedEntries(EntryBuilder &b, mlir::func::FuncOp network,
                    mlir::func::FuncOp trace);

/// Puts a size that a dispatch has found, at `address`, among the call's.
/// Returns an i1 that says whether it breaks a rule, or null if it has none.
mlir::Value keepFoundSize(EntryBuilder &b, const Signature &signature,
                          int64_t size, mlir::Value address, mlir::Value arena);

/// An extent at the sizes in the arena, as wide as a pointer.
mlir::Value computeLength(EntryBuilder &b, const Extent &extent,
                          mlir::Value arena);

/// Has each of `functions` run with every size at its bound, and adds a form of
/// it that takes the sizes.
void emitSizedEntries(EntryBuilder &b, mlir::func::FuncOp network,
                      llvm::ArrayRef<mlir::func::FuncOp> functions);

/// Makes the functions of a decoder. `start` is null if it needs none. Each of
/// `steps` is like NAME_invoke or NAME_invoke_threaded.
void emitDecoderEntries(EntryBuilder &b, mlir::func::FuncOp network,
                        mlir::func::FuncOp start,
                        llvm::ArrayRef<mlir::func::FuncOp> steps);

/// Adds the function for an entry that has samples.
void emitSelftest(EntryBuilder &b, mlir::func::FuncOp entry);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_ENTRYBUILDER_H
