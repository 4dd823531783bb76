//===- Emitter.h - Emits loops and memory accesses at symbolic indices ----===//

#ifndef PQ_CODEGEN_LOOPS_EMITTER_H
#define PQ_CODEGEN_LOOPS_EMITTER_H

#include "codegen/Loops/Index.h"
#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/Posit/Codecs/Lanes.h"

namespace pq::codegen {

/// Dense elements in memory.
struct Buffer {
  mlir::Value pointer;
  mlir::Type elementType;
  /// Of an output that the caller wants as posits. Stores encode its floats.
  mlir::Attribute coding = {};
  /// Set for a tensor whose sizes vary. Offsets then count among its bounds,
  /// though it is dense at its actual extents.
  nn::ExtentsAttr extents = {};
};

/// Calls `maker.loop` for each count, with the last innermost.
template <typename LoopMaker>
void nestLoops(LoopMaker &maker, At counts, llvm::function_ref<void(At)> body) {
  if (counts.empty())
    return body({});
  nestLoops(maker, counts.drop_back(), [&](At outer) {
    maker.loop(counts.back(), [&](const Index &inner) {
      Indices indices(outer);
      indices.push_back(inner);
      body(indices);
    });
  });
}

/// Builds the body of one kernel function.
class Emitter : public mlir::ImplicitLocOpBuilder, public IndexPool {
public:
  /// What is remembered while a scope lives is forgotten at its end.
  class Scope {
  public:
    explicit Scope(Emitter &emitter) : emitter(emitter) {
      emitter.memories.emplace_back();
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() { emitter.memories.pop_back(); }

  private:
    Emitter &emitter;
  };

  Emitter(mlir::Location loc, mlir::Block &entry, const Target &target);

  const Target &getTarget() const { return target; }
  const VectorIsa &getIsa() const { return *target.isa; }
  mlir::Type getOffsetType() { return getIntegerType(target.pointerBits); }
  mlir::Type toType(ScalarType type) {
    return type.isFloat ? mlir::Type(getF32Type()) : getIntegerType(type.bits);
  }

  Lanes wrap(mlir::Value value) { return {*this, value}; }
  Lanes constant(mlir::Type elementType, Lanes::Operand number);
  Lanes materialize(const Index &index);

  /// `locate` gives a pointer to the sizes of the call, as int64s.
  void setSizes(std::function<mlir::Value()> locate) {
    locateSizes = std::move(locate);
  }
  /// An extent that is not negative, computed once at the function's start.
  Index getLength(const Extent &extent);
  Domain getDomain(llvm::ArrayRef<Extent> extents);
  Domain getDomain(mlir::Value tensor);
  /// Of two that are not negative.
  Index multiply(const Index &left, const Index &right);
  /// Each limit has one lane, and `low` is neither negative nor above `high`.
  Index clamp(const Index &index, const Index &low, const Index &high);
  /// Turns an offset among the bounds into one among the actual extents.
  Index densify(const Index &offset, llvm::ArrayRef<Extent> extents);
  /// The indices of an offset among the actual extents.
  Indices delinearizeDense(const Index &offset, llvm::ArrayRef<Extent> extents);

  /// Calls `compute` unless a dominating call had the same key.
  Lanes remember(const void *what, const Index &where,
                 llvm::function_ref<Lanes()> compute);

  /// A scalar if `place` has one lane, and otherwise a vector.
  Lanes load(Buffer buffer, const Index &place);
  void store(Lanes value, Buffer buffer, const Index &place);
  Buffer advance(Buffer buffer, const Index &distance);

  /// A variable that starts, here, as `initial`, and that LLVM keeps in
  /// registers.
  Buffer createVariable(Lanes initial);
  Lanes read(Buffer variable) { return load(variable, 0); }
  void write(Buffer variable, Lanes value);

  /// Runs `body` for 0 <= i < count.
  void loop(const Index &count, llvm::function_ref<void(const Index &)> body);
  /// The same for begin <= i < end, which is expected to take so many passes.
  void loop(const Index &begin, const Index &end, int64_t passes,
            llvm::function_ref<void(const Index &)> body);
  void loops(const Domain &counts,
             llvm::function_ref<void(llvm::ArrayRef<Index>)> body);

  void ifElse(Lanes condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise = nullptr);
  /// Runs `then` if 0 <= index < size; `index` has one lane.
  void ifWithin(const Index &index, const Index &size,
                llvm::function_ref<void()> then,
                llvm::function_ref<void()> otherwise = nullptr);

  /// Says that the code being emitted needs the lanes to agree on whether
  /// `index` is negative. The vector loop around it then discards the code, and
  /// splits its range or takes other lanes.
  void reportDivergence(const Index &index) { divergences.push_back(index); }
  llvm::SmallVector<Index, 1> &getDivergences() { return divergences; }

private:
  mlir::Value getAddress(Buffer buffer, mlir::Value offset);
  llvm::SmallVector<mlir::Value> getLaneAddresses(Buffer buffer,
                                                  const Index &offset);
  Lanes materialize(const Atom &atom);
  Lanes materializeExtent(const Extent &extent);
  /// Returns the dense offset, and leaves `buffer` with no extents.
  Index resolve(Buffer &buffer, const Index &offset);

  mlir::Block &entry;
  const Target &target;
  std::vector<std::map<std::pair<const void *, Index::Key>, mlir::Value>>
      memories;
  llvm::SmallVector<Index, 1> divergences;
  std::function<mlir::Value()> locateSizes;
  llvm::StringMap<Index> lengths;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_EMITTER_H
